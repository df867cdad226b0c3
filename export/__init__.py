"""ONNX graphs in three precisions, the checks that they must pass, and engines. Imports no torch."""

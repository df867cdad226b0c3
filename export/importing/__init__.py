"""Turns a user's ONNX file into a bundle's FP32 graph, and proves that the two give the same answers."""

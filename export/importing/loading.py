"""Reads an ONNX file and its external weights, within limits, and from its own folder alone."""

from itertools import islice
from pathlib import Path

import onnx
from onnx import TensorProto

from edgebear.errors import EdgebearError
from edgebear.export.graphs import parts_of

MOST_BYTES = 256_000_000
MOST_NODES = 20_000
MOST_PARTS = 20 * MOST_NODES
OLDEST_OPSET = 11


def check_file(path: Path) -> None:
    if not path.is_file():
        raise EdgebearError(f"There is no file {path}. Give an .onnx or .pt2 file.")
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(path)


def load_onnx(path: Path) -> onnx.ModelProto:
    """Returns the model with all its weights inside it."""
    check_file(path)
    model = onnx.load_from_string(path.read_bytes())
    parts = list(islice(parts_of(model), MOST_PARTS))
    if len(parts) == MOST_PARTS:
        raise too_many_nodes()
    left_bytes = MOST_BYTES - path.stat().st_size
    for tensor in parts:
        if isinstance(tensor, TensorProto) and tensor.data_location == TensorProto.EXTERNAL:
            left_bytes -= _embed(tensor, path, left_bytes)
    return model


def check_onnx(model: onnx.ModelProto) -> None:
    onnx.checker.check_model(model)
    if (opset := opset_of(model)) < OLDEST_OPSET:
        raise EdgebearError(f"The graph has opset {opset}. Export it again with opset_version={OLDEST_OPSET} or later.")


def opset_of(model: onnx.ModelProto) -> int:
    return next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)


def too_many_nodes() -> EdgebearError:
    return EdgebearError(f"The graph has over {MOST_NODES:,} nodes, or calls itself. Import a smaller network.")


def _embed(tensor: TensorProto, path: Path, left_bytes: int) -> int:
    """Moves external weights into their tensor, and returns their size in bytes."""
    entries, folder = {each.key: each.value for each in tensor.external_data}, path.parent.resolve()
    location = entries.get("location", "")
    source = (folder / location).resolve()
    if not source.is_relative_to(folder):
        raise EdgebearError(f"{path} keeps weights outside its folder, in {location!r}. Save it with them beside it.")
    if not source.is_file():
        raise EdgebearError(f"{path} keeps its weights in {location!r}, which is missing. Copy that file beside it.")
    offset, size_bytes = int(entries.get("offset", 0)), source.stat().st_size
    length = int(entries.get("length", size_bytes - offset))
    if length > left_bytes:
        raise _too_large(path)
    if not 0 <= offset <= offset + length <= size_bytes:
        raise EdgebearError(f"{source} is cut off, or belongs to another network. Copy it again.")
    with source.open("rb") as file:
        file.seek(offset)
        tensor.raw_data = file.read(length)
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")
    return length


def _too_large(path: Path) -> EdgebearError:
    return EdgebearError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB. Import a smaller network.")

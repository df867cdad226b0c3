"""Real TensorRT engines, built on the CPU by TensorRT-RTX, and the names that other versions must have."""

import ast
import csv
import inspect
import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import edgebear
from edgebear import EdgebearError
from edgebear.config.models import shipped_models
from edgebear.inference.backends import engines
from edgebear.inference.backends.engine_cache import CachedEngine
from edgebear.inference.bundle import PRECISIONS, Bundle
from edgebear.system import hardware

NAMES = Path(__file__).parents[3] / "support" / "tensorrt_names.csv"
# The TensorRT class behind each variable name that the source uses.
CLASSES = {
    "builder": "Builder",
    "network": "INetworkDefinition",
    "parser": "OnnxParser",
    "config": "IBuilderConfig",
    "profile": "IOptimizationProfile",
    "runtime": "Runtime",
    "engine": "ICudaEngine",
    "self._engine": "ICudaEngine",
    "context": "IExecutionContext",
    "network.get_input(0)": "ITensor",
}
VERBOSE_BUILD = """
import sys
from edgebear.inference.backends import engines

class Printer(engines.tensorrt().ILogger):
    def log(self, severity, message):
        print(message)

assert engines.build_engine(sys.stdin.buffer.read(), Printer())
"""


@pytest.fixture
def trt(need):
    need(hardware.tensorrt_module() == "tensorrt_rtx", "the package tensorrt-rtx-cu13, as the only TensorRT")
    return engines.tensorrt()


@pytest.fixture
def builds(trt, monkeypatch):
    built, build = [], engines.build_engine
    monkeypatch.setattr(engines, "build_engine", lambda graph: built.append(build(graph)) or built[-1])
    return built


def names_used(function):
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if owner in CLASSES:
                yield f"{CLASSES[owner]}.{node.attr}"
            elif re.fullmatch(r"trt(\.\w+)?", owner):
                yield f"{owner}.{node.attr}".removeprefix("trt.")


def test_every_tensorrt_name_exists_in_all_four_versions():
    with NAMES.open() as file:
        versions = {
            row.pop("name"): {key for key, found in row.items() if found == "yes"} for row in csv.DictReader(file)
        }
    folder = Path(inspect.getfile(engines)).parent
    trees = [ast.parse((folder / name).read_text()) for name in ("engines.py", "tensorrt_gpu.py")]
    functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    used = {(name, "rtx" in function.name) for function in functions for name in names_used(function)}
    assert {"IExecutionContext.execute_async_v3", "Builder.create_network"} <= {name for name, _ in used}
    # The list lacks this one, so a later test looks it up in TensorRT-RTX itself.
    for name, rtx_only in [each for each in used if not each[0].startswith("DynamicShapesKernel")]:
        assert versions[name] >= ({"rtx-1.7"} if rtx_only else {"10.3", "10.16", "11.4", "rtx-1.7"}), name
    assert all("rtx-1.7" in versions[f"ComputeCapability.{name}"] for name in [*engines.RTX_CAPABILITIES, "CURRENT"])


def test_a_rejected_graph_gets_one_line(trt):
    model = onnx.load_from_string(Bundle.open("mtl-cnn-lite").graph("fp32"))
    model.graph.node[1].op_type = "Nonsense"
    with pytest.raises(EdgebearError, match=r"^TensorRT rejects the graph: [^\n]+$"):
        engines.build_engine(model.SerializeToString())


def test_an_engine_is_built_once_for_each_graph(builds):
    bundle = Bundle.open("mtl-cnn-lite")
    plans = [CachedEngine(bundle.graph(precision), "").get() for precision in ("fp16", "int8", "fp16")]
    assert plans == [*builds, builds[0]]


@pytest.mark.parametrize("harm", ["cut off", "emptied", "foreign", "stale"])
def test_an_untrustworthy_engine_is_rebuilt(harm, builds, monkeypatch, trt):
    bundle = Bundle.open("mtl-cnn-lite")
    cached, other = (CachedEngine(bundle.graph(precision), "") for precision in ("fp16", "fp32"))
    cached.get(), other.get()
    if harm == "stale":
        monkeypatch.setattr(trt, "__version__", "99.0")
    else:
        contents = {"cut off": cached.path.read_bytes()[:-1], "emptied": b"", "foreign": other.path.read_bytes()}
        cached.path.write_bytes(contents[harm])
    for _ in range(2):
        assert CachedEngine(bundle.graph("fp16"), "").get() == builds[-1]
        assert len(builds) == 3


def test_an_unwritable_cache_costs_only_time(builds, engine_cache, caplog):
    engine_cache.parent.write_text("a file in the folder's way")
    assert CachedEngine(Bundle.open("mtl-cnn-lite").graph("fp16"), "").get() == builds[0]
    assert "EDGEBEAR_CACHE" in caplog.text


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", shipped_models())
def test_layers_take_the_graphs_precision(name, precision, trt):
    """TensorRT keeps its first logger, so the listening build has a process to itself."""
    graph = Bundle.open(name).graph(precision)
    log = subprocess.run([sys.executable, "-c", VERBOSE_BUILD], input=graph, capture_output=True, check=True).stdout
    layers = re.findall(r"^Name: \S+, LayerType: \w+, Inputs: .*?Datatype: (\w+).*Metadata: (.*)$", log.decode(), re.M)

    nodes = onnx.load_from_string(graph).graph.node
    dequantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    weighted = [node for node in nodes if node.op_type in ("Conv", "Gemm")]
    if precision == "int8":
        left_in_float = [node for node in weighted if node.input[1] not in dequantised]
        assert len(left_in_float) == len(Bundle.open(name).manifest.heads)
        weighted = [node for node in weighted if node not in left_in_float]
    for node in weighted:
        input_types = {input_type for input_type, origin in layers if f"[ONNX Layer: {node.name}]" in origin}
        assert {"fp32": "Float", "fp16": "Half", "int8": "Int8"}[precision] in input_types, node.name


def test_tensorrts_errors_stay_off_standard_output(trt, capfd, caplog):
    engines.shared_logger().log(trt.ILogger.INTERNAL_ERROR, "broken")
    assert (capfd.readouterr().out, caplog.messages) == ("", ["TensorRT: broken"])
    assert hasattr(trt.IRuntimeConfig, "dynamic_shapes_kernel_specialization_strategy")
    assert hasattr(trt.DynamicShapesKernelSpecializationStrategy, "EAGER")


def test_each_power_mode_and_board_has_its_own_engine(stand_in_gpu, monkeypatch, tmp_path, engine_cache, caplog):
    monkeypatch.setattr(hardware, "is_jetson", lambda: True)
    monkeypatch.setattr(hardware, "BOARD_MODEL", tmp_path / "model")
    counts = []
    for board, multiprocessors in (("AGX Orin", 8), ("AGX Orin", 16), ("Orin NX", 8), ("AGX Orin", 8)):
        hardware.BOARD_MODEL.write_text(f"NVIDIA Jetson {board}\0")
        monkeypatch.setenv("STAND_IN_MULTIPROCESSORS", str(multiprocessors))
        hardware.find_gpu.cache_clear()
        edgebear.load("mtl-cnn-lite", "tensorrt")
        counts.append(len(list(engine_cache.iterdir())))
    assert counts == [1, 2, 3, 3]
    assert "TensorRT:" not in caplog.text


def test_tensorrts_warnings_are_shown(stand_in_gpu, monkeypatch, caplog):
    edgebear.load("mtl-cnn-lite", "tensorrt")
    monkeypatch.setenv("STAND_IN_MULTIPROCESSORS", "16")  # after the driver has been asked, so the cache cannot know
    edgebear.load("mtl-cnn-lite", "tensorrt")
    shown = [(record.levelname, record.message) for record in caplog.records if "TensorRT:" in record.message]
    assert shown == [("WARNING", "TensorRT: This engine was built for another model of device.")]

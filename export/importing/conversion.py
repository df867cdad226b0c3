"""Goes from a user's ONNX model to an FP32 graph with a bundle's input and heads."""

import logging
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import TensorProto

from edgebear.arrays import Floats, Outputs
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError
from edgebear.export import graphs, parity
from edgebear.export.graphs import GraphBuilder
from edgebear.export.importing import loading, outputs
from edgebear.export.importing.batching import with_free_batch
from edgebear.export.importing.folding import SOURCE, FlatGraph, flatten
from edgebear.export.importing.inputs import NetworkInput, read_input
from edgebear.export.importing.original import Interface, OriginalSession
from edgebear.export.importing.outputs import NetworkOutput
from edgebear.export.importing.planar import planar
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import INPUT_NAME
from edgebear.inference.manifest import Head
from edgebear.inference.selfcheck import deviation

log = logging.getLogger(__name__)

TOLERANCE = 1e-4  # from the source: see `selfcheck.deviation`
PROBE_LEVELS_G = (0.05, 0.15, 0.5)
MOST_FIXED_BATCH = 1024
LAST_ACTIVATIONS = ("Softmax", "LogSoftmax", "Sigmoid")
REARRANGING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose")


@dataclass(frozen=True)
class NetworkOptions:
    """These are the facts about a network that its graph may not hold."""

    features: str | Features | None = None
    window: int | None = None
    input_scale: float = 1.0
    outputs: Sequence[str] = ()
    labels: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Converted:
    fp32: bytes
    original: bytes
    """This is the user's graph, with its weights inside it and without its exporter's metadata."""
    interface: Interface
    features: Features
    heads: list[Head]
    parameters: int
    takes_batches: bool
    probes_g: Floats
    """The two graphs were compared on these synthetic windows."""


def convert(model: onnx.ModelProto, options: NetworkOptions) -> Converted:
    loading.check_onnx(model)
    source = read_input(model.graph, options.features, options.window)
    if source.batch > MOST_FIXED_BATCH:
        raise EdgebearError(f"The network takes batches of {source.batch:,} windows. Export it with a batch of 1.")
    stated = outputs.parse_outputs([each.name for each in model.graph.output], options.outputs)
    _keep_only(model.graph, stated)
    flat = flatten(model, source.name, source.shape, list(stated))
    if not stated:
        raise _no_output()
    graphs.strip_metadata(model)
    original, features = model.SerializeToString(), source.features

    probes_g = np.concatenate(
        [parity.check_signals(features.window_samples, g, is_imported=True) for g in PROBE_LEVELS_G]
    )
    interface = Interface(source.shape, source.batch, options.input_scale, [])
    session = OriginalSession(original)
    results = interface.rows(session, list(stated), features(probes_g) * np.float32(options.input_scale))
    tensors = dict(zip(stated, flat.outputs, strict=True))
    interface.outputs.extend(_read_outputs(flat, stated, results, source, options.labels))
    expected = interface.answers(session, features(probes_g))
    heads = with_scales([head for each in interface.outputs for head in each.heads], expected)
    for each in interface.outputs:
        if (last := _last_node(flat, tensors[each.source])).op_type in LAST_ACTIVATIONS:
            last.name = graphs.ANSWER + last.name

    def build(body: GraphBuilder | FlatGraph, takes_batches: bool) -> Converted:
        graph = GraphBuilder(graphs.ANSWER)
        inputs = INPUT_NAME if options.input_scale == 1 else graph.add("Mul", INPUT_NAME, float(options.input_scale))
        graph.add("Reshape", inputs, [-1, *source.shape[1:]] if takes_batches else source.shape, output=SOURCE)
        graph.nodes += body.nodes
        graph.constants += [*flat.constants.values(), *(body.constants if isinstance(body, GraphBuilder) else ())]
        for each in interface.outputs:
            each.add_nodes(graph, tensors[each.source], inputs)
        fp32 = planar(graph.finish(features.shape, heads, "batch" if takes_batches else 1))
        require_parity(heads, GraphRunner(fp32, features).run(probes_g), expected, "the ONNX file")
        return Converted(fp32, original, interface, features, heads, _parameters(flat), takes_batches, probes_g)

    with suppress(Exception):  # a wrong guess at the batch axis may fail in any library, or only in its answers
        return build(with_free_batch(flat), takes_batches=True)
    if source.batch > 1:
        raise EdgebearError(f"The network works only on batches of {source.batch}. Export it with a batch of 1.")
    return build(flat, takes_batches=False)


def with_scales(heads: Sequence[Head], answers: Outputs, share: float = 0.5) -> list[Head]:
    """Gives each value, as its usual size, the one that this share of the answers stay within."""
    sizes = {name: float(np.quantile(np.abs(each), share)) for name, each in answers.items()}
    return [head if head.labels else replace(head, scale=sizes[head.name] or 1.0) for head in heads]


def require_parity(heads: Sequence[Head], actual: Outputs, expected: Outputs, source: str) -> float:
    """Returns the worst deviation from the source's answers, which is within the tolerance."""
    errors = {head.name: deviation(actual[head.name], expected[head.name], head.scale) for head in heads}
    for name, error in errors.items():
        if not error <= TOLERANCE:
            raise EdgebearError(
                f"The imported graph's {name} differs from {source}'s by {error:.3g}, over {TOLERANCE:g}. "
                "Export the network in FP32 and in eval mode, and if that does not help, report it."
            )
    return max(errors.values())


def _keep_only(graph: onnx.GraphProto, wanted: Collection[str]) -> None:
    """Drops the other outputs and the nodes that lead to none of these, so that nothing runs unchecked."""
    nodes, kept = graphs.needed_nodes(graph.node, wanted)[0], [each for each in graph.output if each.name in wanted]
    graph.ClearField("node")
    graph.ClearField("output")
    graph.node.extend(nodes)
    graph.output.extend(kept)


def _read_outputs(
    flat: FlatGraph,
    stated: dict[str, tuple[str, str]],
    results: Sequence[Floats],
    source: NetworkInput,
    labels: Sequence[Sequence[str]],
) -> list[NetworkOutput]:
    found, as_classes, input_size = [], {}, math.prod(source.features.shape)
    for (output, (name, kind)), tensor, rows in zip(stated.items(), flat.outputs, results, strict=True):
        is_computed = tensor != SOURCE and tensor not in flat.constants
        if not is_computed or flat.types[tensor].tensor_type.elem_type != TensorProto.FLOAT:
            log.warning("The output %r is left out, as it is not a computed FP32 value.", output)
            continue
        if not np.isfinite(rows).all():
            raise EdgebearError(f"The output {output!r} is NaN or infinite for some test signals. Check the weights.")
        ends_in_sigmoid = _last_node(flat, tensor).op_type == "Sigmoid"
        guess = outputs.guess_kind(rows, input_size, ends_in_sigmoid)
        if kind and not (
            guess == kind
            if kind == outputs.RECONSTRUCTION or guess == outputs.SKIP
            else kind != outputs.PROBABILITIES or outputs.are_probabilities(rows)
        ):
            raise EdgebearError(f"The output {output!r}, of {rows.shape[1]:,} values, is not {kind}. Change --outputs.")
        if guess == outputs.SKIP:
            log.warning("The output %r is left out, as its %d values are too many for classes.", output, rows.shape[1])
            continue
        found.append(NetworkOutput(output, kind or guess, rows.shape[1], [name] * bool(name)))
        as_classes[output] = outputs.PROBABILITIES if ends_in_sigmoid else outputs.LOGITS
    if not found:
        raise _no_output()
    for each in labels:
        named = outputs.give_labels(found, each)
        if named.kind == outputs.VALUES and named.width < len(each):
            named.kind = as_classes[named.source]
    outputs.name_heads(found)
    return found


def _no_output() -> EdgebearError:
    return EdgebearError(
        f"The network has no output to use. It must give up to {outputs.MOST_LABELS} logits, probabilities or "
        "values, or a reconstruction of its input."
    )


def _last_node(flat: FlatGraph, tensor: str) -> onnx.NodeProto:
    """Returns the last node that changes the values of a tensor, and does not only move them."""
    last = next(node for node in flat.nodes if tensor in node.output)
    return _last_node(flat, last.input[0]) if last.op_type in REARRANGING and last.input[0] != SOURCE else last


def _parameters(flat: FlatGraph) -> int:
    used = (flat.constants[name] for name in {name for node in flat.nodes for name in node.input} & {*flat.constants})
    return sum(math.prod(each.dims) for each in used if each.data_type == TensorProto.FLOAT)

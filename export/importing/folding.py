"""Rewrites a graph, for one shape of input, as a plain list of the nodes that depend on the signal.

Functions and branches are written out, and all that is constant is computed, the arithmetic on shapes included. Each
node's size is known before it runs, so a huge or endless graph is refused with no harm done.
"""

import math
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper

from edgebear.errors import EdgebearError, first_line
from edgebear.export import graphs, operators
from edgebear.export.importing import loading, shapes
from edgebear.inference.backends.onnxruntime_cpu import open_session

MOST_VALUES = 1 << 24  # in one tensor that is computed
MOST_CONSTANT_VALUES = 1 << 26
MOST_OPERATIONS = 10**10
DEEPEST_CALL = 32
SOURCE = "net/input"
QUANTISED = ("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul")

Scope: TypeAlias = MutableMapping[str, str]
"""It gives the name that each tensor of a graph or a function has in the result."""


@dataclass
class FlatGraph:
    opset: int
    nodes: list[NodeProto] = field(default_factory=list)
    constants: dict[str, TensorProto] = field(default_factory=dict)
    types: dict[str, TypeProto] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)

    def shape(self, name: str) -> shapes.Shape:
        return shapes.shape_of(self.types[name])

    def model(self, nodes: Sequence[NodeProto], outputs: Sequence[str]) -> onnx.ModelProto:
        read = {*outputs, *(name for node in nodes for name in node.input)}
        ends = (read & {SOURCE}, dict.fromkeys(outputs))
        inputs, results = ([helper.make_value_info(name, self.types[name]) for name in each] for each in ends)
        graph = helper.make_graph(nodes, "flat", inputs, results, [self.constants[n] for n in read & {*self.constants}])
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=graphs.IR_VERSION)


def flatten(model: onnx.ModelProto, input_name: str, input_shape: shapes.Shape, outputs: Sequence[str]) -> FlatGraph:
    """Returns what leads to these outputs, in the opset of a bundle's graphs."""
    flat = _Folder(model).fold(input_name, input_shape, outputs)
    if flat.opset < graphs.OPSET:
        newer = onnx.version_converter.convert_version(flat.model(flat.nodes, flat.outputs), graphs.OPSET)
        return _Folder(newer).fold(SOURCE, input_shape, flat.outputs)
    # Later opsets gave these operators new types, and attributes for those or for what TensorRT lacks anyway.
    for node in flat.nodes:
        known = onnx.defs.get_schema(node.op_type, graphs.OPSET).attributes
        _set_attributes(node, [each for each in node.attribute if each.name in known])
    flat.opset = graphs.OPSET
    return flat


class _Folder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._graph, self._flat = model.graph, FlatGraph(loading.opset_of(model))
        self._functions: dict[tuple[str, str, str], FunctionProto] = {
            (each.domain, each.name, each.overload): each for each in model.functions
        }
        self._visits = self._operations = self._constant_values = self._tensors = 0
        self._layer_names: set[str] = set()

    def fold(self, input_name: str, input_shape: shapes.Shape, outputs: Sequence[str]) -> FlatGraph:
        self._flat.types[SOURCE] = helper.make_tensor_type_proto(TensorProto.FLOAT, input_shape)
        scope = {each.name: self._keep(each) for each in self._graph.initializer} | {input_name: SOURCE}
        self._walk(self._graph.node, scope, {}, 0)
        self._flat.outputs = [scope[name] for name in outputs]
        self._flat.nodes = graphs.needed_nodes(self._flat.nodes, self._flat.outputs)[0]
        return self._flat

    def _walk(self, nodes: Iterable[NodeProto], scope: Scope, given: Mapping[str, AttributeProto], depth: int) -> None:
        """Visits the nodes of a graph, or of a function that was `given` these attributes."""
        for written in nodes:
            self._visits += 1
            if self._visits > loading.MOST_NODES or depth > DEEPEST_CALL:
                raise loading.too_many_nodes()
            node = NodeProto()
            node.CopyFrom(written)
            node.name, node.domain = written.name or written.output[0], written.domain.removeprefix("ai.onnx")
            node.input[:] = [name and scope[name] for name in written.input]
            node.output[:] = [name and self._new_name() for name in written.output]
            _set_attributes(node, _bound(written.attribute, given))
            try:
                results = self._visit(node, scope, given, depth)
            except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
                raise _refusal(node, f"its inputs do not fit it ({first_line(error)})") from error
            scope.update(zip(written.output, results, strict=False))

    def _visit(self, node: NodeProto, scope: Scope, given: Mapping[str, AttributeProto], depth: int) -> Sequence[str]:
        """Returns the names of the node's results."""
        flat, kind = self._flat, node.op_type
        if function := self._function(node):
            inner = dict(zip(function.input, [*node.input, *[""] * len(function.input)], strict=False))
            attributes = {each.name: each for each in (*function.attribute_proto, *node.attribute)}
            self._walk(function.node, inner, attributes, depth + 1)
            return [inner[name] for name in function.output[: len(node.output)]]
        if kind == "If" and node.input[0] in flat.constants:
            branch = operators.attribute(node, "then_branch" if self._value(node.input[0]) else "else_branch")
            nested = ChainMap({each.name: self._keep(each) for each in branch.initializer}, scope)
            self._walk(branch.node, nested, given, depth + 1)
            return [nested[each.name] for each in branch.output]
        if kind == "Identity" or (kind == "Dropout" and not any(self._value(name) for name in node.input[2:] if name)):
            return [node.input[0]]
        if kind == "Constant" and (tensor := operators.attribute(node, "value")) is not None:
            return [self._keep(tensor)]
        if kind in ("Shape", "Size"):
            shape = flat.shape(node.input[0])[operators.attribute(node, "start", 0) : operators.attribute(node, "end")]
            return [self._keep(numpy_helper.from_array(np.int64(shape if kind == "Shape" else math.prod(shape))))]  # type: ignore[arg-type]
        if kind == "Cast" and operators.attribute(node, "to") == TensorProto.DOUBLE:
            _set_attributes(node, [helper.make_attribute("to", TensorProto.FLOAT)])
        return self._compute(node)

    def _compute(self, node: NodeProto) -> Sequence[str]:
        flat = self._flat
        is_constant = all(name in flat.constants for name in node.input if name)
        if node.op_type in QUANTISED:
            raise _refusal(node, "the network is quantised already", "Import the FP32 one, with --data.")
        if (reason := operators.why_unsupported(node)) and not (is_constant and node.op_type == "EyeLike"):
            raise _refusal(node, reason, *operators.REMEDIES.get(node.op_type, ()))
        outputs, found = (
            [name for name in node.output if name],
            shapes.infer(node, flat.opset, flat.types, flat.constants),
        )
        if not all(shapes.is_known(found.get(name)) for name in outputs):
            raise _refusal(node, "the size of its output depends on the signal")
        flat.types |= found
        size = sum(math.prod(flat.shape(name)) for name in outputs)
        self._operations += shapes.operations(node, flat.types)
        self._constant_values += size * is_constant
        if size > MOST_VALUES or self._constant_values > MOST_CONSTANT_VALUES:
            raise _refusal(node, f"it makes {size:,} values, which is too many", "Import a smaller network.")
        if self._operations > MOST_OPERATIONS:
            raise _refusal(node, f"it passes the limit of {MOST_OPERATIONS:,} operations", "Import a smaller network.")
        if is_constant:
            values = open_session(flat.model([node], outputs).SerializeToString(), 1).run(outputs, {})
            kept = {name: self._keep(numpy_helper.from_array(each)) for name, each in zip(outputs, values, strict=True)}
            return [kept.get(name, "") for name in node.output]
        if node.name in self._layer_names:
            node.name += f"#{len(flat.nodes)}"
        self._layer_names.add(node.name)
        flat.nodes.append(node)
        return list(node.output)

    def _function(self, node: NodeProto) -> FunctionProto | None:
        """Returns the body of a call, or of a standard operator that TensorRT knows only by its parts."""
        if (key := (node.domain, node.op_type, node.overload)) in self._functions:
            return self._functions[key]
        if node.domain:
            raise _refusal(node, f"TensorRT 10.3 lacks the operators of {node.domain}")
        if node.op_type in operators.SUPPORTED or node.op_type in (*operators.WHY_NOT, *QUANTISED):
            return None
        schema = onnx.defs.get_schema(node.op_type, self._flat.opset)
        function: FunctionProto | None = schema.function_body if schema.has_function else None  # type: ignore[attr-defined]
        if schema.has_context_dependent_function:  # type: ignore[attr-defined]
            types = [self._flat.types.get(name, TypeProto()).SerializeToString() for name in node.input]
            body = schema.get_context_dependent_function(node.SerializeToString(), types)  # type: ignore[attr-defined]
            function = FunctionProto.FromString(body)
        if function:
            function.attribute_proto.extend(each.default_value for each in schema.attributes.values())
        return function

    def _keep(self, tensor: TensorProto) -> str:
        kept = TensorProto()
        is_double = tensor.data_type == TensorProto.DOUBLE
        kept.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype("f4")) if is_double else tensor)
        kept.name = self._new_name()
        self._flat.constants[kept.name], self._flat.types[kept.name] = kept, shapes.type_of(kept)
        return kept.name

    def _new_name(self) -> str:
        self._tensors += 1
        return f"net/{self._tensors}"

    def _value(self, name: str) -> bool:
        return name not in self._flat.constants or bool(numpy_helper.to_array(self._flat.constants[name]).any())


def _bound(attributes: Iterable[AttributeProto], given: Mapping[str, AttributeProto]) -> list[AttributeProto]:
    """Returns copies, in which a reference to a function's own attribute has that one's value."""
    bound = []
    for each in attributes:
        if not each.ref_attr_name or each.ref_attr_name in given:
            bound.append(AttributeProto())
            bound[-1].CopyFrom(given[each.ref_attr_name] if each.ref_attr_name else each)
            bound[-1].name = each.name
    return bound


def _set_attributes(node: NodeProto, attributes: Sequence[AttributeProto]) -> None:
    node.ClearField("attribute")
    node.attribute.extend(attributes)


def _refusal(node: NodeProto, reason: str, remedy: str = "Change that layer, and export again.") -> EdgebearError:
    return EdgebearError(f"Cannot import {operators.describe(node)}: {reason}. {remedy}")

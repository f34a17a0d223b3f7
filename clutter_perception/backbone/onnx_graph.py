"""Building ONNX graphs from arrays of weights, and running them on the CPU."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"
"""Of the operators that ONNX Runtime adds to the standard's."""


class Graph:
    """A graph under construction. A value is known by the name that `op` returns for it."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Adds a node whose inputs are values or constant arrays, and returns its output."""
        names = []
        for value in inputs:
            if isinstance(value, str):
                names.append(value)
            else:
                names.append(next(self._names))
                self._constants.append(numpy_helper.from_array(value, names[-1]))
        output = next(self._names)
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialise(self, inputs: Mapping[str, Sequence[int | str]], outputs: Sequence[str]) -> bytes:
        """The model, given each float32 input's shape, in which a string is a size that varies."""
        graph = helper.make_graph(
            self._nodes,
            "setdown",
            [_tensor(name, shape) for name, shape in inputs.items()],
            [_tensor(name, None) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()


def open_session(model: bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """Its idle threads sleep, since the next node needs the cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _tensor(name: str, shape: Sequence[int | str] | None) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

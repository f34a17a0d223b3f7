"""Sixteen float32 values that a kernel keeps in vector registers, on any processor that LLVM knows.

Numba vectorises only a loop's innermost level, which leaves a convolution waiting on memory.
Indices are into flat, contiguous arrays, and are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, float32, types
from numba.extending import models, register_model

intrinsic: Callable[[Any], Any] = extending.intrinsic
"""Numba's own annotation counts the first argument, which callers do not give."""
WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _Lanes()(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any, least: Any) -> Any:
    """Values below `least` are raised to it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floor = _repeat(builder, args[3])
        raised = builder.select(builder.fcmp_ordered(">", args[2], floor), args[2], floor)
        builder.store(raised, _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, lanes, float32), build


@intrinsic
def add_scaled(_: Any, array: Any, index: Any, lanes: Any, total: Any) -> Any:
    """`array[index] * lanes + total`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor = builder.bitcast(
            _address(context, builder, signature, args), ir.FloatType().as_pointer()
        )
        product = builder.fmul(_repeat(builder, builder.load(factor)), args[2], flags=["contract"])
        return builder.fadd(product, args[3], flags=["contract"])

    return _Lanes()(array, types.intp, lanes, total), build


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

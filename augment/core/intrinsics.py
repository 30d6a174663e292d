"""The few machine operations that kernels need and Numba lacks. None of them checks its bounds.

LLVM vectorises a loop over neighbouring values by itself, but not one that looks each pixel up. There a `Pixel`
holds red, green, blue and a spare value in one register, and adds or multiplies all four at once.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

_FOUR_FLOATS = ir.VectorType(ir.FloatType(), 4)
_Operation = Callable[..., Any]


class _PixelType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Pixel")


_PIXEL = _PixelType()
extending.register_model(_PixelType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FOUR_FLOATS))


def _intrinsic(declare: _Operation) -> _Operation:
    """`declare` takes the arguments' types, and returns the signature and the function that writes the code."""
    operation: _Operation = extending.intrinsic(declare)
    return operation


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, to: Any) -> Any:
    """To the element at this index of a flat array, taken for another type."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


@_intrinsic
def load_pixel(_: Any, values: Any, index: Any) -> Any:
    """The four floats from this index on."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, values, *arguments, _FOUR_FLOATS), align=4)

    return _PIXEL(values, types.intp), write


@_intrinsic
def store_pixel(_: Any, values: Any, index: Any, pixel: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, values, *arguments[:2], _FOUR_FLOATS), align=4)

    return types.void(values, types.intp, _PIXEL), write


def _define(symbol: _Operation, instruction: str, other: Any) -> None:
    """The operator between a pixel and another, or one number for all four of its values."""

    @extending.type_callable(symbol)  # type: ignore[untyped-decorator]
    def result_type(_: Any) -> _Operation:
        return lambda left, right: _PIXEL if (left, right) == (_PIXEL, other) else None

    @extending.lower_builtin(symbol, _PIXEL, other)  # type: ignore[untyped-decorator]
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if other != _PIXEL:
            number, right = right, _FOUR_FLOATS(None)
            for lane in range(4):
                right = builder.insert_element(right, number, cgutils.int32_t(lane))
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd", _PIXEL)
_define(operator.sub, "fsub", _PIXEL)
_define(operator.mul, "fmul", types.float32)


@_intrinsic
def copy_eight_bytes(_: Any, target: Any, target_index: Any, source: Any, source_index: Any) -> Any:
    """Two floats, or two packed pixels and a little more. Each index counts its own array's elements."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        eight = builder.load(_pointer(context, builder, source, *arguments[2:], ir.IntType(64)), align=1)
        builder.store(eight, _pointer(context, builder, target, *arguments[:2], ir.IntType(64)), align=1)

    return types.void(target, types.intp, source, types.intp), write


@_intrinsic
def as_contiguous(_: Any, row: Any) -> Any:
    """Vouches that a row of a crop has no gaps, without which a loop over it is not vectorised."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, row, arguments[0])
        return arguments[0]

    return row.copy(layout="C")(row), write


@_intrinsic
def call_color_kernel(_: Any, address: Any, planes: Any, numbers: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(context.get_value_type(types.void), [value.type for value in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.void(types.intp, planes, numbers), write

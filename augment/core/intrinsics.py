"""The few machine operations that kernels need and Numba lacks. None of them checks its bounds.

LLVM vectorises a loop over neighbouring values by itself, but not one that looks each pixel up. Such a loop works
on vectors of `LANES` floats, which have `+`, `-` and `*`. LLVM maps them to whatever registers the processor has.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_Operation = Callable[..., Any]


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("augment.Vector")


_VECTOR = _VectorType()
extending.register_model(_VectorType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS))


def _define(symbol: _Operation, instruction: str) -> None:
    extending.type_callable(symbol)(lambda _: lambda left, right: _VECTOR if left == right == _VECTOR else None)
    extending.lower_builtin(symbol, _VECTOR, _VECTOR)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _intrinsic(declare: _Operation) -> _Operation:
    """`declare` takes the arguments' types, and returns the signature and the function that writes the code."""
    operation: _Operation = extending.intrinsic(declare)
    return operation


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, to: Any) -> Any:
    """To the element at this index of a flat array, taken for another type."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


def _shuffled(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    """The values at these places of the two vectors, counted through."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, cgutils.int32_t(0))
    return _shuffled(builder, first, first, [0] * LANES)


@_intrinsic
def vector_of(_: Any, value: Any) -> Any:
    return _VECTOR(types.float32), lambda context, builder, signature, arguments: _repeated(builder, arguments[0])


@_intrinsic
def whole_part(_: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.fptosi(arguments[0], _WORDS), _FLOATS)

    return _VECTOR(_VECTOR), write


@_intrinsic
def load_vector(_: Any, values: Any, index: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, values, arguments[0], arguments[1], _FLOATS), align=4)

    return _VECTOR(values, types.intp), write


@_intrinsic
def store_vector(_: Any, values: Any, index: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, values, arguments[0], arguments[1], _FLOATS), align=4)

    return types.void(values, types.intp, _VECTOR), write


@_intrinsic
def gather_rgb(_: Any, line: Any, starts: Any, index: Any) -> Any:
    """Vectors of the reds, the greens and the blues of the pixels at `starts[index : index + LANES]`.

    `line` has RGB floats, and one more after the last pixel.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pixel(lane: int) -> Any:
            place = builder.add(arguments[2], cgutils.intp_t(lane))
            start = builder.load(_pointer(context, builder, starts, arguments[1], place, cgutils.intp_t))
            return builder.load(_pointer(context, builder, line, arguments[0], start, four_floats), align=4)

        # Each half of these is a row of a 4×4 matrix, which is then transposed.
        four_floats = ir.VectorType(ir.FloatType(), 4)
        a, b, c, d = (_shuffled(builder, pixel(lane), pixel(lane + 4), range(8)) for lane in range(4))
        red_green = [_shuffled(builder, *pair, (0, 8, 1, 9, 4, 12, 5, 13)) for pair in ((a, b), (c, d))]
        blue = [_shuffled(builder, *pair, (2, 10, 3, 11, 6, 14, 7, 15)) for pair in ((a, b), (c, d))]
        firsts, seconds = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
        chosen = (red_green, firsts), (red_green, seconds), (blue, firsts)
        vectors = [_shuffled(builder, first, second, order) for (first, second), order in chosen]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(_VECTOR, 3)(line, starts, types.intp), write


@_intrinsic
def pack_rgb(_: Any, target: Any, target_index: Any, words: Any, index: Any) -> Any:
    """Copies the first three bytes of four 32-bit words."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        four = builder.load(
            _pointer(context, builder, words, arguments[2], arguments[3], ir.VectorType(ir.IntType(8), 16)), align=4
        )
        packed = _shuffled(builder, four, four, [place for place in range(16) if place % 4 < 3])
        builder.store(packed, _pointer(context, builder, target, arguments[0], arguments[1], packed.type), align=1)

    return types.void(target, types.intp, words, types.intp), write


@_intrinsic
def gather_pairs(_: Any, source: Any, starts: Any, index: Any, offset: Any) -> Any:
    """Eight bytes from `offset` elements past each of `starts[index : index + LANES]`, which are 32-bit.

    It gives a vector of the first four of each, and one of the last four: two floats, or bytes for `byte_of`.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def four_pairs(*lanes: int) -> Any:
            pairs = ir.VectorType(ir.DoubleType(), 4)(None)
            for number, lane in enumerate(lanes):
                place = builder.add(arguments[2], cgutils.intp_t(lane))
                start = builder.load(_pointer(context, builder, starts, arguments[1], place, cgutils.int32_t))
                start = builder.add(builder.zext(start, cgutils.intp_t), arguments[3])
                pair = builder.load(_pointer(context, builder, source, arguments[0], start, ir.DoubleType()), align=1)
                pairs = builder.insert_element(pairs, pair, cgutils.int32_t(number))
            return builder.bitcast(pairs, _FLOATS)

        # In this order, no value has to cross between the halves of a register, which is slow.
        halves = four_pairs(0, 1, 4, 5), four_pairs(2, 3, 6, 7)
        orders = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
        return context.make_tuple(builder, signature.return_type, [_shuffled(builder, *halves, o) for o in orders])

    return types.UniTuple(_VECTOR, 2)(source, starts, types.intp, types.intp), write


@_intrinsic
def byte_of(_: Any, vector: Any, number: Any) -> Any:
    """From each lane, its first, second, third or fourth byte, as a float."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.mul(builder.trunc(arguments[1], cgutils.int32_t), cgutils.int32_t(8))
        shifted = builder.lshr(builder.bitcast(arguments[0], _WORDS), _repeated(builder, bits))
        return builder.sitofp(builder.and_(shifted, _WORDS([0xFF] * LANES)), _FLOATS)

    return _VECTOR(_VECTOR, types.intp), write


@_intrinsic
def as_contiguous(_: Any, row: Any) -> Any:
    """Vouches that a row of a crop has no gaps, without which a loop over it is not vectorised."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if context.enable_nrt:
            context.nrt.incref(builder, row, arguments[0])
        return arguments[0]

    return row.copy(layout="C")(row), write


@_intrinsic
def call_color_kernel(_: Any, address: Any, planes: Any, numbers: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(context.get_value_type(types.void), [value.type for value in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.void(types.intp, planes, numbers), write

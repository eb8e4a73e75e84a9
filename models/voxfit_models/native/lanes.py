"""A numba type for one vector register of float32.

Mixtures multiply matrices so small that BLAS spends its time packing them, and numba's own vectoriser keeps no
tile of sums in registers. With this type the kernels in `blocks` do; LLVM maps it to any processor.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from voxfit_models.native.compiled import FEATURES

LANES = 16 if "+avx512f" in FEATURES else 8
READS_FLOAT16 = "+f16c" in FEATURES or platform.machine().lower() in ("arm64", "aarch64")

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127

intrinsic: Callable[..., Any] = extending.intrinsic  # Its stubs count the typing context among the arguments.


class Lanes(types.Type):
    """LANES numbers, with + - * and / lane by lane."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any, vector: Any = _FLOATS) -> Any:
    pointer = cgutils.get_item_pointer(
        context, builder, kind, context.make_array(kind)(context, builder, array), [row, column]
    )
    return builder.bitcast(pointer, vector.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    vector = ir.VectorType(value.type, LANES)
    return builder.shuffle_vector(builder.insert_element(vector(None), value, _INT(0)), vector(None), _INTS(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _lanes(array, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, array, *arguments[:3]), align=4)

    return types.void(array, types.intp, types.intp, _lanes), generate


@intrinsic
def load_centred(typing: Any, frames: Any, row: Any, column: Any, centre: Any) -> Any:
    """Like `load`, less row 0 of `centre`, reading nothing past the row's end.

    Frames are float32, float16 viewed as uint16, or float64, which is centred before it is rounded.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at_row, at_column, middle = arguments
        element, suffix = {16: (ir.HalfType(), "f16"), 32: (ir.FloatType(), "f32"), 64: (ir.DoubleType(), "f64")}[
            frames.dtype.bitwidth
        ]
        stored, wide = ir.VectorType(element, LANES), ir.VectorType(context.get_value_type(centre.dtype), LANES)
        width = builder.extract_value(context.make_array(frames)(context, builder, array).shape, 1)
        left = builder.trunc(builder.sub(width, at_column), _INT)
        inside = builder.icmp_signed("<", _INTS(list(range(LANES))), _repeat(builder, left))
        address = _address(context, builder, frames, array, at_row, at_column, stored)
        values = _call(builder, f"llvm.masked.load.v{LANES}{suffix}.p0", stored, address, _INT(1), inside, stored(None))
        offsets = builder.load(_address(context, builder, centre, middle, at_row.type(0), at_column, wide), align=4)
        return builder.fptrunc(builder.fsub(builder.fpext(values, wide), offsets), _FLOATS)

    return _lanes(frames, types.intp, types.intp, centre), generate


@intrinsic
def transpose_square(typing: Any, source: Any, row: Any, column: Any, target: Any) -> Any:
    """Copy the LANES x LANES square at source[row, column] to target[column, row], transposed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def line(kind: Any, array: Any, top: Any, left: Any, step: int) -> Any:
            return _address(context, builder, kind, array, builder.add(top, top.type(step)), left)

        array, top, left, out = arguments
        lines = [builder.load(line(source, array, top, left, step), align=4) for step in range(LANES)]
        half = LANES // 2
        zips = [_INTS([start + lane // 2 + lane % 2 * LANES for lane in range(LANES)]) for start in (0, half)]
        for _ in range(LANES.bit_length() - 1):
            lines = [builder.shuffle_vector(lines[i], lines[i + half], order) for i in range(half) for order in zips]
        for step, values in enumerate(lines):
            builder.store(values, line(target, out, left, top, step), align=4)

    return types.void(source, types.intp, types.intp, target), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float32), lambda context, builder, signature, arguments: _repeat(builder, *arguments)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def nearest_integer(typing: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.rint.v{LANES}f32", _FLOATS, *arguments)

    return _lanes(_lanes), generate


@intrinsic
def power_of_two(typing: Any, n: Any) -> Any:
    """2 ** n, for whole n within float32's range."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(*arguments, _INTS), _INTS(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _INTS(_MANTISSA_BITS)), _FLOATS)

    return _lanes(_lanes), generate


@intrinsic
def exponent(typing: Any, x: Any) -> Any:
    """floor(log2(x)), for positive x."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.lshr(builder.bitcast(*arguments, _INTS), _INTS(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INTS(_EXPONENT_BIAS)), _FLOATS)

    return _lanes(_lanes), generate


def _define(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda typing: lambda a, b: _lanes if a == b == _lanes else None)

    @lower_builtin(operation, Lanes, Lanes)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

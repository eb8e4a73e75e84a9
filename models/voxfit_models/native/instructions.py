"""Processor instructions that numba has no name for. They are portable LLVM, and callable only from kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # its own annotation counts the typing context among the arguments

U = np.uint64
"""numba turns a mix of signed and unsigned numbers into floats, and checks a signed index for being negative."""

VECTOR_BYTES = 64
"""Bytes that `bytes_equal` and `bytes_below` read at once. Buffers end with this much padding."""

_I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))
_VECTOR = ir.VectorType(_I8, VECTOR_BYTES)


def address(context: Any, builder: Any, signature: Any, arguments: Any, kind: ir.Type) -> Any:
    """A pointer to `array.flat[index]`, from the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def everywhere(builder: Any, value: Any, kind: ir.VectorType) -> Any:
    first = builder.insert_element(kind(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))


def _lane_comparison(operator: str) -> Any:
    @intrinsic
    def compare(typing: Any, data: Any, at: Any, byte: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes = builder.load(address(context, builder, signature, arguments, _VECTOR), align=1)
            byte = everywhere(builder, builder.trunc(arguments[2], _I8), _VECTOR)
            return builder.bitcast(builder.icmp_unsigned(operator, lanes, byte), _I64)

        return types.uint64(data, types.int64, types.int64), generate

    return compare


bytes_equal = _lane_comparison("==")
"""`bytes_equal(data, at, byte)`: a mask whose bit i says that `data[at + i] == byte`."""

bytes_below = _lane_comparison("<")


@intrinsic
def numbers_equal(typing: Any, numbers: Any, at: Any, number: Any) -> Any:
    """For 64-bit numbers: a mask whose bit i, of eight, says that `numbers[at + i] == number`."""
    kind = ir.VectorType(_I64, VECTOR_BYTES // 8)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(address(context, builder, signature, arguments, kind), align=8)
        equal = builder.icmp_unsigned("==", lanes, everywhere(builder, arguments[2], kind))
        return builder.zext(builder.bitcast(equal, _I8), _I64)

    return types.uint64(numbers, types.uint64, types.uint64), generate


@intrinsic
def eight_bytes(typing: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as a little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments, _I64), align=1)

    return types.uint64(data, types.int64), generate


def _lane_copy(lowers_ascii: bool) -> Any:
    @intrinsic
    def copy(typing: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            reading = types.void(*signature.args[2:])
            lanes = builder.load(address(context, builder, reading, arguments[2:], _VECTOR), align=1)
            if lowers_ascii:
                is_capital = builder.icmp_unsigned("<", builder.sub(lanes, _VECTOR(ord("A"))), _VECTOR(26))
                lanes = builder.select(is_capital, builder.add(lanes, _VECTOR(ord("a") - ord("A"))), lanes)
            builder.store(lanes, address(context, builder, signature, arguments, _VECTOR), align=1)

        return types.void(target, types.int64, source, types.int64), generate

    return copy


copy_lanes = _lane_copy(lowers_ascii=False)
"""`copy_lanes(target, to, source, at)`: `target[to:to + VECTOR_BYTES] = source[at:at + VECTOR_BYTES]`."""

copy_lanes_in_lower_case = _lane_copy(lowers_ascii=True)


@intrinsic
def copy_from(typing: Any, target: Any, to: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from the address `source` to `target[to:]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into = address(context, builder, signature, arguments, _I8)
        cgutils.raw_memcpy(builder, into, builder.inttoptr(arguments[2], into.type), arguments[3], 1)

    return types.void(target, types.int64, types.int64, types.int64), generate


@intrinsic
def byte_at(typing: Any, source: Any) -> Any:
    """The byte at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], _I8.as_pointer()))

    return types.uint8(types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = address(context, builder, signature, arguments, _I8)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The place of the lowest set bit, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


@intrinsic
def bit_count(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def without_lowest_bit(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], _I64(1)))

    return types.uint64(types.uint64), generate


@intrinsic
def low_bits(typing: Any, count: Any) -> Any:
    """A mask of the lowest `count` bits, with `count` clipped to 0..64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = builder.select(builder.icmp_signed("<", arguments[0], _I64(0)), _I64(0), arguments[0])
        partial = builder.not_(builder.shl(_I64(-1), count))
        return builder.select(builder.icmp_signed(">", count, _I64(63)), _I64(-1), partial)

    return types.uint64(types.int64), generate


@intrinsic
def folded_product(typing: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, exclusive-ored."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.mul(*(builder.zext(argument, _I128) for argument in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)

    return types.uint64(types.uint64, types.uint64), generate

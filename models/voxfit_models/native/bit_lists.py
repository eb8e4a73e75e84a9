"""From a mask to the list of its set bits, which is how the scanners note where things stand."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from voxfit_models.native.compiled import FEATURES, inlined
from voxfit_models.native.instructions import (
    VECTOR_BYTES,
    address,
    bit_count,
    everywhere,
    intrinsic,
    lowest_bit,
    without_lowest_bit,
)

SPARE_PLACES = 16
"""How far past its last bit a list may be overwritten."""
_BITS_A_TURN = 6
"""Most masks then take one turn of the loop, which the processor can predict."""


@inlined
def list_bits(mask: np.uint64, first: int, places: np.ndarray, to: np.uint64) -> np.uint64:
    """Write `first` plus the place of each set bit to `places[to:]`, and return where they end."""
    end = to + np.uint64(bit_count(mask))
    if _CAN_COMPRESS and end - to <= SPARE_PLACES:
        _list_at_once(places, to, mask, first)
        return end
    while to < end:
        for _ in range(_BITS_A_TURN):
            places[to] = first + lowest_bit(mask)
            to, mask = to + np.uint64(1), without_lowest_bit(mask)
    return end


_CAN_COMPRESS = "+avx512vbmi2" in FEATURES
"""Elsewhere LLVM would go through all 64 bits."""


@intrinsic
def _list_at_once(typing: Any, places: Any, to: Any, mask: Any, first: Any) -> Any:
    """For the lowest `SPARE_PLACES` set bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        all_places = ir.VectorType(ir.IntType(8), VECTOR_BYTES)(list(range(VECTOR_BYTES)))
        kind, flags = all_places.type, ir.VectorType(ir.IntType(1), VECTOR_BYTES)
        compress = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind, flags, kind]), "llvm.experimental.vector.compress.v64i8"
        )
        packed = builder.call(compress, [all_places, builder.bitcast(arguments[2], flags), all_places])
        lowest = ir.VectorType(ir.IntType(32), SPARE_PLACES)(list(range(SPARE_PLACES)))
        wide = ir.VectorType(context.get_data_type(places.dtype), SPARE_PLACES)
        offsets = everywhere(builder, builder.trunc(arguments[3], wide.element), wide)
        listed = builder.add(builder.zext(builder.shuffle_vector(packed, packed, lowest), wide), offsets)
        builder.store(listed, address(context, builder, signature, arguments, wide), align=1)

    return types.void(places, types.uint64, types.uint64, types.int64), generate

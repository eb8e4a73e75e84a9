import contextlib
import struct

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.log import as_bytes
from voxfit_streams.kafka.runtime.wire import unpack

FIELD = st.none() | st.binary(max_size=200)
RECORDS = st.lists(st.tuples(st.integers(1, 3), FIELD, FIELD, st.booleans()), min_size=1, max_size=5)


def build(base, records, codec=0, producer=-1, control=False):
    """A batch from aiokafka's encoder. Each record is (step in offset, key, value, has a header)."""
    builder, offsets = DefaultRecordBatchBuilder(2, codec, producer >= 0, producer, 0, 0, 1 << 20), [base - 1]
    for step, key, value, header in records:
        offsets.append(offsets[-1] + step)
        builder.append(offsets[-1] - base, 1000 * len(offsets), key, value, [("name", b"value")] * header)
    batch = bytearray(builder.build())
    batch[22] |= 0x20 * control
    struct.pack_into(">q", batch, 0, base)
    return signed(batch), offsets[1:]


def signed(batch):
    struct.pack_into(">I", batch, 17, calc_crc32c(bytes(batch[21:])))
    return bytes(batch)


@given(
    st.lists(st.tuples(RECORDS, st.integers(0, 4)), max_size=4),
    st.integers(0, 4),
    st.integers(1, 40),
    st.integers(0, 70),
)
def test_records_come_back_as_they_were_encoded(batches, start, length, cut):
    fetched, expected = b"", []
    for records, codec in batches:
        batch, offsets = build(expected[-1][0] + 1 if expected else 0, records, codec)
        fetched += batch
        expected += [(offset, r[1] or b"", r[2] or b"") for offset, r in zip(offsets, records, strict=True)]
    unfinished = build(1000, [(1, None, bytes(100), False)])[0][:cut]
    found = unpack(fetched + unfinished, start, start + length, [])
    assert list(zip(found.offsets, as_bytes(found.keys), as_bytes(found.values), strict=True)) == [
        record for record in expected if start <= record[0] < start + length
    ]
    assert found.end == min(max(expected[-1][0] + 1 if expected else 0, start), start + length)


def test_only_the_aborted_transaction_of_a_producer_is_left_out():
    batches = [(7, b"a", False), (8, b"b", False), (7, b"", True), (7, b"c", False), (7, b"", True), (7, b"d", False)]
    fetched = b"".join(
        build(offset, [(1, None, value, False)], producer=producer, control=control)[0]
        for offset, (producer, value, control) in enumerate(batches)
    )
    assert as_bytes(unpack(fetched, 0, None, [(7, 3)]).values) == [b"a", b"b", b"d"]
    assert as_bytes(unpack(fetched, 0, None, [(7, 5), (7, 0)]).values) == [b"b", b"c"]


@given(RECORDS, st.integers(0, 4), st.lists(st.tuples(st.integers(21, 10**4), st.integers(0, 255)), min_size=1))
def test_damage_behind_a_valid_checksum_is_refused_or_stays_in_bounds(records, codec, changes):
    batch = bytearray(build(0, records, codec)[0])
    for place, byte in changes:
        batch[21 + place % (len(batch) - 21)] = byte
    with contextlib.suppress(VoxfitError):
        values = unpack(signed(batch), 0, None, []).values
        assert ((values.starts >= 0) & (values.starts <= values.ends) & (values.ends < len(values.data))).all()


def test_a_wrong_checksum_is_refused():
    with pytest.raises(VoxfitError, match="offset 5 on are damaged"):
        unpack(build(5, [(1, None, b"query", False)])[0].replace(b"query", b"quarry"[:5]), 5, None, [])


def test_a_small_fetch_that_holds_gigabytes_is_unpacked_in_parts():
    batch = bytearray(build(0, [(1, None, b"a " * 500_000, False)], codec=4)[0])
    fetched = b"".join(struct.pack(">q", offset) + batch[8:] for offset in range(2200))
    found = unpack(fetched, 0, None, [])
    assert len(fetched) < 1 << 20
    assert found.offsets.tolist() == list(range(found.end))
    assert 0 < found.values.ends.max() < 64 << 20

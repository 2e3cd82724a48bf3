"""Our decoder against asyncua's encoder."""

from datetime import UTC, datetime

import pytest
from asyncua import ua
from asyncua.ua.ua_binary import struct_to_binary
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.opcua.plc.decoding import decode_publish, decode_read
from extruder_gateway.opcua.plc.failures import PlcError

_VALUES = {
    "Boolean": st.booleans(),
    "SByte": st.integers(-128, 127),
    "Byte": st.integers(0, 255),
    **{f"Int{n}": st.integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (16, 32, 64)},
    **{f"UInt{n}": st.integers(0, 2**n - 1) for n in (16, 32, 64)},
    "Float": st.floats(width=32, allow_nan=False),
    "Double": st.floats(allow_nan=False) | st.lists(st.floats(allow_nan=False), min_size=1),
    "String": st.text(),
    "Null": st.none(),
}
variants = st.one_of(
    values.map(lambda value, kind=kind: ua.Variant(value, ua.VariantType[kind]))
    for kind, values in _VALUES.items()
)
times = st.sampled_from([None, datetime(2000, 1, 1, tzinfo=UTC)])
picoseconds = st.sampled_from([None, 7])
statuses = st.sampled_from([0, 0x40940600, 0x808C0000]).map(ua.StatusCode) | st.none()
data_values = st.lists(
    st.builds(ua.DataValue, variants, statuses, times, times, picoseconds, picoseconds), max_size=6
)


def plain(sent):
    return sent.Value.Value, 0 if sent.StatusCode is None else sent.StatusCode.value


@given(data_values)
def test_a_read_gives_back_what_was_encoded(values):
    assert decode_read(struct_to_binary(ua.ReadResponse(Results=values))) == list(
        map(plain, values)
    )


@given(data_values, st.lists(st.integers(0, 99), max_size=3), st.booleans())
def test_a_publication_gives_back_what_was_encoded(values, available, ended):
    items = [ua.MonitoredItemNotification(handle, value) for handle, value in enumerate(values)]
    data = [ua.EventNotificationList(), ua.DataChangeNotification(items)]
    message = ua.NotificationMessage(
        12, NotificationData=data + [ua.StatusChangeNotification()] * ended
    )
    response = ua.PublishResponse(Parameters=ua.PublishResult(5, available, False, message))
    publication = decode_publish(struct_to_binary(response))
    assert publication.changes == [(handle, *plain(value)) for handle, value in enumerate(values)]
    assert (publication.subscription_id, publication.sequence_number) == (5, 12)
    assert publication.ended is ended


def test_a_keep_alive_is_not_to_be_acknowledged():
    assert decode_publish(struct_to_binary(ua.PublishResponse())).sequence_number is None


def test_no_value_is_taken_from_behind_one_that_is_longer_than_its_type():
    values = [ua.DataValue(ua.Variant(value), None) for value in (0.1, 150.0)]
    sound = struct_to_binary(ua.ReadResponse(Results=values))
    assert decode_read(sound + bytes(3)) == [(0.1, 0), (150, 0)]
    # A Double that is announced as a Float.
    with pytest.raises(PlcError, match="cannot be decoded"):
        decode_read(sound.replace(b"\x01\x0b", b"\x01\x0a", 1))

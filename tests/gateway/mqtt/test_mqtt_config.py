import pytest
from pydantic import ValidationError

from extruder_gateway.config.mqtt import MqttConfig


@pytest.mark.parametrize(
    ("given", "tls", "port"),
    [
        ({"host": "127.0.0.1"}, False, 1883),
        ({"host": "::1"}, False, 1883),
        ({"host": "localhost", "ca_file": "ca.pem"}, True, 8883),
        ({"host": "broker.example"}, True, 8883),
        ({"host": "broker.example", "tls": False}, False, 1883),
    ],
)
def test_tls_is_on_beyond_loopback_unless_turned_off(given, tls, port):
    config = MqttConfig(**given)
    assert (config.uses_tls, config.broker_port) == (tls, port)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"tls": False, "username": "a", "password_env": "SECRET"}, "unencrypted"),
        ({"tls": False, "ca_file": "ca.pem"}, "need TLS"),
        ({"username": "a", "password": "secret"}, "holds no password"),
        ({"key": "gateway.key"}, "needs its certificate"),
        ({"host": "mqtt://broker.example"}, "alone"),
        ({"host": "broker.example:1883"}, "alone"),
        ({"topic": "plant/#"}, "no \\+ or #"),
    ],
)
def test_a_wrong_section_is_refused_with_the_cause(given, message):
    with pytest.raises(ValidationError, match=message):
        MqttConfig(**{"host": "broker.example"} | given)

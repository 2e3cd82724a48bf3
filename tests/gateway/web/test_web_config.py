import pytest
from pydantic import ValidationError

from extruder_gateway.config.web import WebConfig
from extruder_gateway.errors import UserError
from tests.gateway.tls import self_signed


def test_an_ipv6_address_goes_in_brackets():
    config = WebConfig(listen="[::1]:8443", certificate="page.pem")
    assert (config.host, config.port, config.url) == ("::1", 8443, "https://[::1]:8443")


@pytest.mark.parametrize("listen", ["8080", "localhost", "http://localhost:80", "a:0", "a:70000"])
def test_listen_needs_a_host_and_a_port(listen):
    with pytest.raises(ValidationError, match=r"Write it as 127\.0\.0\.1:8080"):
        WebConfig(listen=listen)


def test_a_host_name_is_bare():
    with pytest.raises(ValidationError, match="Leave out"):
        WebConfig(host_names=["https://line3.example"])


async def test_a_port_in_use_is_named(make_site):
    site = await make_site()
    with pytest.raises(UserError, match=f"{site.rig.config.web.listen}: Address already in use"):
        await site.start()


async def test_a_key_of_another_certificate_is_named(make_site, tmp_path):
    (certificate, _), (_, key) = self_signed(tmp_path, "one"), self_signed(tmp_path, "other")
    with pytest.raises(UserError, match=r"other\.key: They are not a PEM pair"):
        await make_site(web={"certificate": str(certificate), "key": str(key)})

"""Dialling an address must not weaken the check of the certificate against the name."""

import datetime
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from explorer.tools import addresses, downloads


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """The `site` fixture's certificate: for site.test alone, and trusted."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=site.test")
    dates = datetime.datetime(2020, 1, 1), datetime.datetime(2999, 1, 1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "site.pem"
    path.write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setattr(downloads, "_trust", lambda: ssl.create_default_context(cafile=path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


async def test_the_certificate_must_be_for_the_name(call, site, dns, monkeypatch):
    url = site.add("/", "Sealed").replace("http:", "https:")
    assert (await call("wget", url=url)).text.endswith("Sealed")
    dns["other.test"] = dns["site.test"]
    monkeypatch.setenv(addresses.ALLOW_VARIABLE, "other.test")
    reply = await call("wget", url=url.replace("site.test", "other.test"))
    assert "certificate is not valid for 'other.test'" in reply.text

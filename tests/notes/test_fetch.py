import contextlib
import gzip
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sia.base.errors import Refusal
from sia.notes.documents import originals


class Site(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Type": "text/markdown", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def drip(self, start):
        self.wfile.write(start)
        for _ in range(1200):
            self.wfile.write(b"a")
            time.sleep(0.05)

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        routes = {
            "/page": lambda: self.answer(
                200, gzip.compress(b"# Tea\n\nSee [more](/more)."), Content_Encoding="gzip"
            ),
            "/moved": lambda: self.answer(302, Location="/page"),
            "/loop": lambda: self.answer(302, Location="/loop"),
            "/scheme": lambda: self.answer(302, Location="gopher:nothing"),
            "/big": lambda: self.answer(200, b"a" * 20_000),
            "/bomb": lambda: self.answer(200, gzip.compress(b"a" * 20_000), Content_Encoding="gzip"),
            "/short": lambda: self.answer(200, b"a", Content_Length="9"),
            "/missing": lambda: self.answer(404),
            "/slow-body": lambda: self.drip(b"HTTP/1.0 200 OK\r\n\r\n"),
            "/slow-head": lambda: self.drip(b"HTTP/1.0 200 OK\r\nX: "),
        }
        with contextlib.suppress(OSError):
            routes[self.path.partition("?")[0]]()

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_only_the_named_page_is_fetched_and_its_credentials_are_not_kept(solo, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    url = site.url.replace("//", "//ann:hunter2@") + "/moved?v=1&token=hunter3"
    result = solo.sia("memory", "ingest", url, "--allow-private")
    assert (result["staged"], result["documents"][0]["source"]) == (1, site.url + "/moved?v=1")
    assert site.asked == [(each, "Basic YW5uOmh1bnRlcjI=") for each in ("/moved?v=1&token=hunter3", "/page")]
    assert not any(b"hunter" in each.read_bytes() for each in (solo / ".sia").rglob("*.json"))


def test_a_private_address_needs_a_persons_permission(solo, site, monkeypatch):
    assert "not public" in solo.refused("memory", "ingest", site.url + "/page")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "for a person" in solo.refused("memory", "ingest", site.url + "/page", "--allow-private")
    assert site.asked == []


def test_each_redirect_is_checked(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(originals, "is_public", lambda _: next(verdicts))
    with pytest.raises(Refusal, match="not public"):
        originals.fetch(site.url + "/moved")
    assert site.asked == [("/moved", None)]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/loop", "more than 5 times"),
        ("/scheme", "http or https"),
        ("/big", "more than 10,000 bytes"),
        ("/bomb", "more than 10,000 bytes"),
        ("/short", "cut short"),
        ("/missing", "answered 404"),
        ("/slow-body", "took more than"),
        ("/slow-head", "took more than"),
    ],
)
def test_a_fetch_is_bounded(site, monkeypatch, path, reason):
    monkeypatch.setattr(originals, "MOST_BYTES", 10_000)
    monkeypatch.setattr(originals, "SECONDS", 0.3 if "slow" in path else 30)
    started = time.monotonic()
    with pytest.raises(Refusal, match=reason):
        originals.fetch(site.url + path, allow_private=True)
    assert time.monotonic() - started < 30


def test_addresses_are_judged_without_connecting():
    private = """127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 240.0.0.1 :: ::1
        fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"""
    assert not [each for each in private.split() if originals.is_public(each)]
    assert all(map(originals.is_public, ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"]))

"""Statuses, retries and proxies. Every server is on loopback, and Cargo is asked the same."""

import os
import time
from email.utils import formatdate

import pytest

from grammar.errors import CbhError
from resolver.cargo import network

INDEX = "/le/af/leaf"


@pytest.fixture
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(network.Network, "_wait", lambda self, seconds, what: waited.append(seconds))
    return waited


@pytest.fixture
def app(project, registry):
    registry.publish("leaf", "1.0.0", files={"src/lib.rs": "pub fn grow() {}"})
    return project.app('[dependencies]\nleaf = "1"')


@pytest.mark.parametrize(
    ("status", "retry", "tries"), [(503, "", 4), (500, "1", 2), (429, "0", 1), (401, "", 1), (400, "", 1)]
)
def test_a_status_is_named_and_tried_as_often_as_by_cargo(app, registry, pauses, status, retry, tries):
    app.write({".cargo/config.toml": f"net.retry = {retry}" if retry else ""})
    registry.routes[INDEX] = lambda request: request.reply(status)
    _, text = app.call("read", ("leaf::grow",))
    assert f"HTTP {status} " in text and "not found" not in text.lower()
    assert registry.requests.count(INDEX) == tries
    assert pauses == [1.0, 3.5, 6.5][: tries - 1]
    registry.requests.clear()
    app.cargo("fetch", env={"__CARGO_TEST_FIXED_RETRY_SLEEP_MS": "1"}, check=False)
    assert registry.requests.count(INDEX) == tries


def test_a_crate_outside_the_graph_is_not_called_absent_when_the_server_fails(app, registry, pauses):
    assert app.call("read", ("stem::grow",))[1].startswith("Not found: the registry has no crate named stem")
    registry.routes["/st/em/stem"] = lambda request: request.reply(503)
    assert app.call("read", ("stem::grow",))[1].startswith("Could not read stem::grow: cannot download")


def test_a_download_that_recovers_succeeds(app, registry, pauses):
    index = registry.routes[INDEX]
    answers = [
        lambda request: request.connection.close(),
        lambda request: request.reply(429, Retry_After=2),
        lambda request: request.reply(503, Retry_After=formatdate(time.time() + 3600, usegmt=True)),
        lambda request: request.reply(200, index),
    ]
    registry.routes[INDEX] = lambda request: answers.pop(0)(request)
    assert "pub fn grow()" in app.call("read", ("leaf::grow",))[1]
    assert pauses == [1.0, 2.0, 10.0]


def test_a_cancel_ends_the_wait(app, registry):
    registry.routes[INDEX] = lambda request: request.reply(503)
    with pytest.raises(CbhError, match="cancelled"):
        app.call("fetch", "leaf@latest", context={"cancelled": lambda: bool(registry.requests)})
    assert registry.requests == [INDEX]


@pytest.mark.parametrize(
    ("cargo", "git", "env", "is_used"),
    [
        ("", "", {"http_proxy": "PROXY"}, True),
        ('http.proxy = ""', "[http]\nproxy = PROXY", {"http_proxy": "PROXY"}, False),
        ('http.proxy = "PROXY"', "", {"CARGO_HTTP_PROXY": ""}, False),
        ('http.proxy = "PROXY"', "", {"no_proxy": "127.0.0.1"}, False),
        ('http.proxy = "PROXY"', "[http]\nproxy =", {}, True),
        ("", '[user]\n\tname = "A # B"\r\n[HTTP]\r\n\tProxy = "PROXY" ; ours\r\n', {}, True),
        ("", "[include]\npath = more", {}, True),
        ("", "[include]\npath = more\n[http] proxy =", {"http_proxy": "PROXY"}, False),
        ("", '[http "http://127.0.0.1"]\nproxy = PROXY\n[http]\n# proxy = PROXY', {}, False),
    ],
)
def test_the_proxy_is_cargos(app, registry, serve, elsewhere, monkeypatch, cargo, git, env, is_used):
    proxy = serve()
    proxy.routes.update({registry.url + path: answer for path, answer in registry.routes.items()})
    address = proxy.url.removeprefix("http://")
    user = elsewhere("user").write({".gitconfig": git.replace("PROXY", address)})
    user.write({"more": f"[http]\nproxy = {proxy.url}"})
    app.write({".cargo/config.toml": cargo.replace("PROXY", address)})
    for name in ("no_proxy", "http_proxy", "all_proxy", "cargo_http_proxy", "xdg_config_home"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
    for name, value in {"HOME": str(user), **env}.items():
        monkeypatch.setenv(name, value.replace("PROXY", proxy.url))
    for fetch in (lambda: app.call("fetch", "leaf@latest"), lambda: app.cargo("fetch")):
        fetch()
        assert (bool(proxy.requests), bool(registry.requests)) == (is_used, not is_used)
        proxy.requests.clear()
        registry.requests.clear()

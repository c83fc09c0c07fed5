"""A login in an address is neither shown nor stored. The secrets are made up, and the servers on loopback."""

import base64
import marshal
import shutil
import zlib

import pytest

from grammar.errors import CbhError
from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from resolver.cargo.registry import OUR_INDEX_HEADER
from resolver.logins import masked, without_logins

SECRET = "made-up-s3cret"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("git+https://me:pw@host/a?rev=b@c#d", "git+https://host/a?rev=b@c#d"),
        ("sparse+https://token@host:8/", "sparse+https://host:8/"),
        ("`http://me:p@ss@[::1]:80/a`", "`http://[::1]:80/a`"),
        ("https://me:a/b+c=@host/a", "https://host/a"),
        ("ssh://me:pw@host/a socks5://:pw@host", "ssh://host/a socks5://host"),
        ("ssh://git@host/a", None),
        ("https://host:8080/a#b@1.0.0", None),
        ("path+file:///c:/a#b@1.0.0", None),
        ("https://host/@scope me@host", None),
        ('{"a":"https://host","b":"me@host"}', None),
    ],
)
def test_what_a_login_is(text, clean):
    assert without_logins(text) == (clean or text)
    assert masked(text.encode()).replace(b"***@", b"").decode() == (clean or text)


def assert_not_stored(cache):
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if SECRET.encode() in bytes(path) + path.read_bytes()] == []


def said(project, command, *arguments):
    try:
        return repr(project.call(command, *arguments))
    except CbhError as error:
        return str(error)


def all_that_is_said(project):
    answers = [said(project, "workspace", view) for view in ("deps", "features")]
    answers += [
        said(project, "read", ("leaf::grow",)),
        said(project, "fetch", "leaf"),
        said(project, "doctor"),
    ]
    answers += [said(project, "search", "grow"), said(project, "expand"), said(project, "cache", "list")]
    for line in ("tree", "metadata", "check -vv", "check --message-format=json", "update -v"):
        answers.append(repr(run_cargo(line.split(), Context(str(project)))))
    return "\n".join(answers)


LEAF = "pub fn grow() { let unused = 1; }"


@pytest.mark.parametrize("table", ["dependencies", 'dependencies]\nleaf = "0.1"\n[patch.crates-io'])
def test_a_git_login(project, elsewhere, registry, home, monkeypatch, table):
    local = elsewhere("leaf").package(".", name="leaf", lib=LEAF).committed()
    url = f"{registry.url}/leaf".replace("://", f"://me:{SECRET}@")
    project.app(f'[{table}]\nleaf.git = "{url}"')
    monkeypatch.setenv("CARGO_NET_RETRY", "0")
    failing = all_that_is_said(project)
    assert "://***@127.0.0.1" in failing and SECRET not in failing

    monkeypatch.setenv("CARGO_NET_GIT_FETCH_WITH_CLI", "true")
    for name, value in {"COUNT": "1", "KEY_0": f"url.{local}.insteadOf", "VALUE_0": url}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    project.cargo("fetch")
    assert SECRET in (project / "Cargo.lock").read_text()
    assert project.assert_like_cargo() == 2
    working = all_that_is_said(project)
    assert "pub fn grow()" in working and SECRET not in working
    assert_not_stored(home / "cbh-cache")


@pytest.mark.parametrize("place", ["mirror", "registries", "environment"])
def test_a_registry_login(project, serve, home, monkeypatch, place):
    server = serve().publish("leaf", "1.0.0", files={"src/lib.rs": LEAF})
    login = f"me:{SECRET}" if place == "mirror" else SECRET  # Cargo refuses a password in `registries`
    url = f"sparse+{server.url}/".replace("://", f"://{login}@")
    config = {
        "mirror": f'source.crates-io.replace-with = "own"\nsource.own.registry = "{url}"',
        "registries": f'registries.own.index = "{url}"',
        "environment": "",
    }
    if place == "environment":
        monkeypatch.setenv("CARGO_REGISTRIES_OWN_INDEX", url)
    own = "" if place == "mirror" else ', registry = "own"'
    project.app(f'[dependencies]\nleaf = {{ version = "1"{own} }}')
    project.write({".cargo/config.toml": config[place]})
    answers = all_that_is_said(project)
    assert "pub fn grow()" in answers and SECRET not in answers
    assert SECRET.encode() in base64.b64decode(server.logins[0].removeprefix("Basic "))
    assert_not_stored(home / "cbh-cache")
    shutil.rmtree(home / "cbh-cache")
    assert project.assert_like_cargo() == 2  # from the folder that Cargo named after the whole address


@pytest.mark.parametrize(
    "proxy", ["me:SECRET@127.0.0.1:x", "odd://SECRET@127.0.0.1:1", "http://me:SECRET/a@"]
)
def test_a_broken_proxy_is_not_quoted(project, registry, proxy):
    project.app().write({".cargo/config.toml": f'http.proxy = "{proxy.replace("SECRET", SECRET)}"'})
    answer = said(project, "fetch", "leaf")
    assert "is invalid" in answer and SECRET not in answer


def test_a_command_line_is_shown_without_its_login(project):
    project.app()
    for scheme in ("https", "http"):
        words = ("add", "--offline", "--git", f"{scheme}://me:{SECRET}@127.0.0.1/a")
        try:
            answer = repr(run_cargo(words, Context(str(project))))
        except CbhError as error:
            answer = str(error)
        assert "127.0.0.1/a" in answer and SECRET not in answer


def old_record(value):
    data = marshal.dumps(("an earlier release", "key", {}, value))
    return zlib.crc32(data).to_bytes(4) + data


def test_what_the_first_release_stored_opens_and_loses_its_secrets(project, registry, elsewhere, monkeypatch):
    cache = elsewhere("cache")
    monkeypatch.setenv("CBH_CACHE_DIR", str(cache))
    registry.publish("leaf", "1.0.0", files={"src/lib.rs": LEAF})
    project.app('[dependencies]\nleaf = "1"').call("read", ("leaf::grow",))
    for folder in list(cache.path.glob("registry/*/*")):  # it hashed the login into the name
        folder.rename(folder.with_name("127.0.0.1-0123456789abcdef"))
    shutil.rmtree(cache / ".cbh-receipts")
    (cache / ".cbh-swept").unlink()
    url, name = f"https://me:{SECRET}@host/a", "0123456789abcdef"
    log = "logs/1000000000000000-abcd.log"
    cache.write(
        {
            f"workspaces/{name}": old_record(("/gone", None, url)),
            f"graphs/{name}": old_record(url),
            f"api/app-0.1.0-{name}.index": old_record(SECRET),
            f"registry/index/127.0.0.1-{name}/.cache/st/em/stem": OUR_INDEX_HEADER + url.encode(),
            log: f"Updating git repository `{url}`",
        }
    )
    (cache / log).chmod(0o600)
    assert "pub fn grow()" in project.call("read", ("leaf::grow",), offline=True)[1]
    assert_not_stored(cache.path)
    assert (cache / log).read_text().endswith("*@host/a`")

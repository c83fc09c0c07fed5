"""A beginner's axum server, from an empty folder to JSON over loopback, as the skill teaches it."""

import re
import socket

import httpx

from plugin import skills
from tests.dsh.driver import until


def test_a_beginner_gets_a_server_that_returns_json(dsh, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    lesson = next(skill.body for skill in skills.load() if skill.name == "rust-beginner-workflow")
    program = re.search(r"```rust\n(.*?)```", lesson, re.DOTALL)[1].replace(":3000", f":{port}")
    session = dsh.session(folder)
    session.verdict = "allowed-once"

    prepared = session.turn(
        ("cargo", {"command": "init", "args": ["--name", "hello"]}),
        ("cargo", {"command": "add", "args": ["axum@0.8"]}),
        ("cargo", {"command": "add", "args": ["tokio", "--features", "macros,net,rt-multi-thread"]}),
        ("cargo", {"command": "add", "args": ["serde", "--features", "derive"]}),
    ).results
    assert all("succeeded" in result for result in prepared), prepared

    found, json_docs, bind = session.turn(
        ("cargo_search", {"query": "json response", "crate": "axum"}),
        ("cargo_read", {"item": "axum::Json"}),
        ("cargo_read", {"item": "tokio::net::TcpListener::bind"}),
    ).results
    assert "axum::Json" in found
    assert "pub struct Json<T>" in json_docs
    assert "pub async fn bind" in bind

    # Not `check`, after which `run` would compile the dependencies again.
    main, derive = str(folder / "src/main.rs"), "#[derive(Serialize)]\nstruct"
    *_, mistake, _, fixed = session.turn(
        ("read", {"file_path": main}),
        ("write", {"file_path": main, "content": program.replace(derive, "struct")}),
        ("cargo", {"command": "build", "timeout": 600}),
        ("edit", {"file_path": main, "old_string": "struct", "new_string": derive}),
        ("cargo", {"command": "build", "timeout": 600}),
    ).results
    assert "E0277" in mistake
    assert "src/main.rs" in mistake
    assert "succeeded" in fixed
    assert any("outside the sandbox" in question for question in session.questions)

    def greeting():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False).json()
        except httpx.TransportError:
            return None

    serving = session.begin(("cargo", {"command": "run", "timeout": 600}))
    assert until(greeting) == {"message": "Hello, world!"}
    session.cancel()
    assert serving.wait()["kind"] == "aborted"
    assert greeting() is None

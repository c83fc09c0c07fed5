"""Workspaces to search, and what is asked of them."""

from collections.abc import Mapping
from typing import Any

from corpus.bench.inputs.applications import GREETER, GREETER_SOURCE, MAIN, SERDE
from corpus.bench.projects import MeasuredProject, manifest

_TWICE = "macro_rules! twice { ($n:expr) => { $n * 2 } }\n#[test]\nfn four() { assert_eq!(twice!(2), 4); }\n"


def _workspace(name: str, dependencies: Mapping[str, Any]) -> MeasuredProject:
    common = {**SERDE, "tokio": {"version": "1", "features": ["full"]}}
    files = {
        "Cargo.toml": manifest(name, {**common, **dependencies}),
        MAIN: GREETER_SOURCE,
        "tests/expand/one.rs": "fn main() { let _ = serde_json::json!([1]); }\n",
        "tests/twice.rs": _TWICE,
        "Makefile": "greet: ## Say hello\n\t@echo hello\n",
    }
    return GREETER._replace(name=name, origin=files)


SMALL = _workspace("small", {})
LARGE = _workspace(
    "large",
    {
        "axum": {"version": "0.8", "features": ["macros", "ws"]},
        "clap": {"version": "4", "features": ["derive"]},
        "csv": "1",
        "image": "0.25",
        "indicatif": "0.17",
        "ratatui": "0.29",
        "regex": "1",
        "reqwest": {"version": "0.12", "default-features": False, "features": ["json", "gzip"]},
        "sqlx": {"version": "0.8", "features": ["postgres", "runtime-tokio", "chrono"]},
        "tempfile": "3",
        "toml": "0.8",
        "tracing-subscriber": {"version": "0.3", "features": ["env-filter"]},
        "uuid": "1",
        "walkdir": "2",
    },
)
WORKSPACES = (SMALL, LARGE)

TOKIO_ITEMS = ("tokio::net::TcpListener::bind", "tokio::sync::Mutex", "tokio::select")

# Each question comes with the text that someone with only grep would look for. Our answer has to hold the
# name in it. Both workspaces answer all.
SEARCHES = {
    "read file to string": "read_to_string",
    "TcpListener": "TcpListener",
    "spawn blocking": "spawn_blocking",
    "json from reader": "from_reader",
    "who implements AsyncRead": "AsyncRead for",
    "Semaphore::acquire": "fn acquire",
    "bounded channel": "fn channel",
    "deserialize_any": "deserialize_any",
    "timeout": "fn timeout",
}
READS = {
    "tokio::net::TcpStream": "struct TcpStream",
    "tokio::time::sleep": "fn sleep",
    "tokio::io::AsyncReadExt": "trait AsyncReadExt",
    "tokio::sync::RwLock::write": "fn write",
    "tokio::join": "macro_rules! join",
    "serde::Deserialize": "trait Deserialize",
    "serde_json::Value": "enum Value",
    "serde_json::from_str": "fn from_str",
    "serde_json::Map::insert": "fn insert",
}

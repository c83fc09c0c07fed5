"""Applications, of which one file is expanded, and libraries that are expanded whole."""

import re
from pathlib import Path

from corpus.bench.projects import Edit, MeasuredProject, manifest
from corpus.crates import pins
from corpus.processes import CHECKOUT, read

MAIN = "src/main.rs"
SERDE = {"serde": {"version": "1", "features": ["derive"]}, "serde_json": "1"}

_HERE = Path(__file__).parent
_ORDERS = CHECKOUT / "corpus" / "workspaces" / "application"
_HANDLERS = 20
_GATEWAY_HEAD = """\
use std::time::Duration;

use anyhow::{bail, ensure, Result};
use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::{json, Value};
"""


def _import(file: str) -> Edit:
    """Unlike the other kinds, it can change what a macro's name means."""
    return Edit("a new import", file, None, "\nuse core::fmt::Debug as MARK;\n")


def _edits(file: str, body: str, call: str, in_call: str, item: str) -> tuple[Edit, ...]:
    return (
        Edit("in a function", file, body, "\n    let _MARK = 1;"),
        Edit("in a macro call", file, call, in_call),
        Edit("a new item", file, None, f"\n{item}\n"),
        _import(file),
    )


def _gateway() -> dict[str, str]:
    handler = read(_HERE / "handler.rs")
    handlers = "".join(re.sub(r"N\b", str(number), handler) for number in range(_HANDLERS))
    tokio = {"version": "1", "features": ["full"]}
    return {
        "Cargo.toml": manifest(
            "gateway", {**SERDE, "anyhow": "1", "axum": "0.8", "tokio": tokio, "tracing": "0.1"}
        ),
        MAIN: "#![allow(dead_code)]\n\nmod things;\n\nfn main() {}\n",
        "src/things.rs": _GATEWAY_HEAD + handlers,
    }


_NEW_JSON = 'fn MARK() -> serde_json::Value { serde_json::json!({ "MARK": [1, 2] }) }'

GREETER_SOURCE = read(_HERE / "greeter.rs")
GREETER = MeasuredProject(
    "greeter",
    {
        "Cargo.toml": manifest(
            "greeter", {**SERDE, "tokio": {"version": "1", "features": ["macros", "rt", "time"]}}
        ),
        MAIN: GREETER_SOURCE,
    },
    file=MAIN,
    edits=_edits(MAIN, "async fn main() {", "json!({", ' "MARK": 1,', _NEW_JSON),
)
ORDERS = MeasuredProject(
    "orders",
    {path: read(_ORDERS / path) for path in ("Cargo.toml", MAIN)},
    file=MAIN,
    edits=_edits(MAIN, "count: u64) -> Result<u64> {", "Ok(json!({", '\n        "MARK": 1,', _NEW_JSON),
)
GATEWAY = MeasuredProject(
    "gateway",
    _gateway(),
    file="src/things.rs",
    edits=_edits("src/things.rs", "Result<Json<Value>> {", "json!({", '\n        "MARK": 1,', _NEW_JSON),
)
MINI_REDIS = MeasuredProject(
    "mini-redis",
    pins.Pin("mini-redis", "0.4.1"),
    ("--lib",),
    "src/server.rs",
    _edits(
        "src/server.rs",
        "shutdown: impl Future) -> crate::Result<()> {",
        "error!(cause = %err,",
        " MARK = 1,",
        'fn MARK() { info!("MARK"); }',
    ),
)
SELECTING = MeasuredProject(
    "selecting",
    {
        "Cargo.toml": manifest(
            "selecting", {"tokio": {"version": "1", "features": ["macros", "rt", "sync", "time"]}}
        ),
        MAIN: read(_HERE / "selecting.rs"),
    },
    file=MAIN,
    edits=_edits(MAIN, "fn main() {", "total += job", ' + "MARK".len() as u32', "fn MARK() {}"),
)
APPLICATIONS = (SELECTING, GREETER, ORDERS, GATEWAY, MINI_REDIS)


def _published(pin: str, target: str, file: str, body: str, call: str) -> MeasuredProject:
    edits = _edits(file, body, call, "MARK ", 'fn MARK() { println!("MARK"); }')
    application = pins.parse(pin)._replace(runs=("--version",))
    return MeasuredProject(application.name, application, (target,), file, edits)


PUBLISHED = (
    _published("zoxide@0.10.0", "--bin=zoxide", "src/util.rs", "fn new() -> Result<Self> {", 'bail!("'),
    _published("hyperfine@1.20.0", "--bin=hyperfine", "src/command.rs", "(&self) -> String {", 'bail!("'),
    _published(
        "just@1.59.0", "--lib", "src/subcommand.rs", "fn changelog() -> RunResult<'static> {", ' println!("'
    ),
)


def _with_field_added(
    project: MeasuredProject, file: str, struct: str, attribute: str = ""
) -> MeasuredProject:
    edit = Edit("a new field", file, f"struct {struct} {{", f" {attribute}MARK: bool,")
    return project._replace(file=file, edits=(edit,))


_ZOXIDE, _HYPERFINE, _JUST = PUBLISHED
WITH_DERIVES = (
    _with_field_added(_ZOXIDE, "src/cmd/cmd.rs", "Add", "#[arg(long)] "),
    _with_field_added(_HYPERFINE, "src/benchmark/benchmark_result.rs", "BenchmarkResult"),
    _with_field_added(_JUST, "src/settings.rs", "Settings"),
)


def _library(name: str, edits: tuple[Edit, ...]) -> MeasuredProject:
    (pin,) = pins.select([name], pins.load())
    return MeasuredProject(
        name, pin, ("--lib", *(f"--features={feature}" for feature in pin.features)), edits=edits
    )


_NEW_FUNCTION = "fn MARK() {}"

LIBRARIES = (
    _library(
        "tokio",
        _edits(
            "src/net/tcp/stream.rs",
            "pub fn peer_addr(&self) -> io::Result<SocketAddr> {",
            "cfg_net! {",
            f"\n    {_NEW_FUNCTION}",
            _NEW_FUNCTION,
        ),
    ),
    _library(
        "syn",
        _edits(
            "src/expr.rs",
            "fn expr_attrs(input: ParseStream) -> Result<Vec<Attribute>> {",
            "pub struct ExprArray #full {",
            "\n        pub MARK: u8,",
            _NEW_FUNCTION,
        ),
    ),
    _library(
        "libc",
        (
            Edit("in a function", "src/types.rs", "fn default() -> Self {", "\n        let _MARK = 1;"),
            Edit(
                "in a macro call",
                "src/unix/linux_like/mod.rs",
                "pub struct in_addr {",
                "\n        pub MARK: u8,",
            ),
            Edit("a new item", "src/types.rs", None, f"\n{_NEW_FUNCTION}\n"),
            _import("src/types.rs"),
        ),
    ),
)


def _with_rules_edited(
    project: MeasuredProject, file: str, anchor: str, text: str = ' #[doc = "MARK"]'
) -> MeasuredProject:
    return project._replace(edits=(Edit("in a macro's rules", file, anchor, text),))


LARGE_LIBRARIES = tuple(
    MeasuredProject(pin.name, pin, ("--lib",))
    for pin in map(pins.parse, ("nalgebra@0.35.0", "uom@0.38.0", "aws-sdk-ec2@1.294.0"))
)

_TOKIO, _SYN, _LIBC = LIBRARIES
# The libraries' macros are among those that they call most.
WITH_RULES_EDITED = (
    _with_rules_edited(ORDERS, MAIN, "BTreeMap::from([", '("MARK", Article { cents: 1, count: 1 }), '),
    _with_rules_edited(_TOKIO, "src/macros/cfg.rs", "cfg_net {\n    ($($item:item)*) => {\n        $("),
    _with_rules_edited(_SYN, "src/macros.rs", "check_keyword_matches!(struct $struct);"),
    _with_rules_edited(_LIBC, "src/macros.rs", "            @single"),
)

import textwrap

import pytest

from plugin.operation import Context
from plugin.operations import check
from tests.projects import Project

MANIFEST = """
[package]
name = "demo"
version = "0.1.0"
edition = "2021"

[dependencies]
parts = { path = "parts", package = "widgets" }
"""
WIDGETS_MANIFEST = """
[package]
name = "widgets"
version = "2.0.0"
edition = "2021"

[features]
paint = []
sound = []
"""
WIDGETS = """
pub mod layout {
    pub struct Grid { pub column_count: u8, pub(crate) hidden_rows: u8 }
    pub enum Align { LeftEdge, Middle, Column(u8) }
    pub fn stack_vertically(gap: u8) -> Grid { Grid { column_count: gap, hidden_rows: 0 } }
}
#[cfg(feature = "sound")]
pub mod sound { pub fn beep() {} }

pub struct Point { pub x: u8, pub y: u8 }
impl Point { pub fn origin() -> Self { Point { x: 0, y: 0 } } }
pub struct Theme;
impl Theme { pub fn dark_mode(&self) {} }
/// ```
/// panel.theme().dark_mode();
/// ```
pub struct Panel;
impl Panel { pub fn theme(&self) -> Theme { Theme } }
pub trait Pair { #[doc(alias = "flip")] fn exchange(&self) {} }
impl<A, B> Pair for (A, B) {}

pub struct Button;
impl Button {
    pub fn new() -> Self { Button }
    pub fn with_label(self, text: &str) -> Self { let _ = text; self }
    pub fn resize(
        self,
        width: u32,
        height: u32,
    ) -> Self { let _ = (width, height); self }
    #[cfg(feature = "paint")]
    pub fn colour(self) {}
    #[doc(hidden)]
    pub fn set_label_unchecked(self, text: &str) { let _ = text; }
}

pub trait Shout { fn shout(&self) {} }
impl<T: std::fmt::Display> Shout for T {}
#[cfg(feature = "sound")]
pub trait Hum { fn hum(&self) {} }
#[cfg(feature = "sound")]
impl Hum for Button {}

pub trait Draw {}
pub trait DrawExt { fn draw_again(&self) {} }
impl<T: Draw> DrawExt for T {}
pub fn show<T: Draw>(_: T) {}
#[cfg(feature = "paint")]
impl Draw for Button {}
macro_rules! shapes { ($($name:ident)*) => { $(pub struct $name; impl Draw for $name {})* } }
shapes!(A1 A2 A3 A4 A5 A6 A7 A8 A9 B1 B2 Window);

#[macro_export]
macro_rules! sum {
    ($last:expr) => { 0u8 + $last };
    ($first:expr, $($rest:expr),+) => { { let total = $first.pow(1) + $crate::sum!($($rest),+); total } };
}
"""
CHANGELOG = """
# 2.0.0
- Rename `layout::pile` to `stack_vertically`
- Move `Slider` to `widgets-extra`
- Remove `Button::set_caption`
- Rename `Button::grow` to `resize`
"""


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("hints").resolve() / "my prøject"
    files = {"Cargo.toml": MANIFEST, "parts/Cargo.toml": WIDGETS_MANIFEST, "parts/src/lib.rs": WIDGETS}
    return Project(root).write({**files, "parts/CHANGELOG.md": CHANGELOG, "src/lib.rs": ""}).path


@pytest.fixture
def checked(root, monkeypatch):
    """Checks `code` as the library of a package that depends on widgets, under the name `parts`."""
    monkeypatch.setenv("CBH_CACHE_DIR", str(root.parent / "cache"))
    monkeypatch.setenv("CBH_HINT_SECONDS", "120")
    monkeypatch.setenv("CBH_TRACEBACK", "1")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)

    def run(code, context=None, **options):
        (root / "src/lib.rs").write_bytes(textwrap.dedent(code).encode())
        return check.run(check.Request(**options), context or Context(str(root)))

    return run


@pytest.fixture
def hints(checked):
    """The hints of all errors, as `kind: text`."""

    def run(code, **options):
        result = checked(code, **options)
        assert result.errors
        assert "Traceback" not in (result.advice or "")
        return [f"{hint.kind}: {hint.text}" for error in result.diagnostics for hint in error.hints]

    return run

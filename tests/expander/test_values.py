"""An expansion leaves the trees that it reads as they were."""

from expander.expansion import Options, expand_module
from expander.nameres.session import Session
from expander.selection import Selection
from expander.stack import with_deep_stack
from grammar.limits import LIMITS
from resolver.cargo import BuildOptions, lone_crate

CODE = """
macro_rules! square { ($x:expr) => {{ let n = $x; n * n }}; }
macro_rules! define { ($name:ident) => { fn $name(n: u8) -> u8 { $crate::id(square!(n + 1)) } }; }
fn id(n: u8) -> u8 { n }
#[cfg(all())] define!(f);
fn main() { let n = 2; assert!(square!(n) > 0); println!("{n} {}", square!(f(n))); }
"""


def expansions(path, selections):
    session = Session()
    session.keeps_steps = True
    root = session.unit(lone_crate(str(path), 2024, BuildOptions())).root
    return [with_deep_stack(lambda each=each: expand_module(root, Options(each))) for each in selections]


def test_one_parse_expands_with_different_selections(tmp_path):
    path = tmp_path / "main.rs"
    path.write_text(CODE)
    selections = [
        Selection(),
        Selection(only=("define",)),
        Selection(line=6),
        Selection(depth=0),
        Selection(),
    ]
    shared = expansions(path, selections)
    assert len({id(each.source) for each in shared}) == 1
    assert len({each.text for each in shared}) == 4
    assert [each.text for each in shared] == [expansions(path, [each])[0].text for each in selections]


def test_expanding_again_does_not_use_up_a_calls_limit(tmp_path, monkeypatch):
    path = tmp_path / "main.rs"
    path.write_text(CODE)
    monkeypatch.setattr(LIMITS, "steps", 3)
    first, *later = expansions(path, [Selection()] * 40)
    assert "define!(f);" not in first.text
    assert {each.text for each in later} == {first.text}

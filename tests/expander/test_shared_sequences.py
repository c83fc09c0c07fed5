"""A long repetition travels as a shared sequence. It must give what copying gives."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from expander.rules import repetitions, transcriber

# A matcher for one round, the transcriber's spelling of it, and values for it.
ROUNDS = [
    ("$@:tt", "$@", ["a", "1", "(b c)", "-", ",", "'l", "[]"]),
    ("$@:ident", "$@", ["a", "b", "r#fn"]),
    ("$@:literal", "$@", ["1", "-2", '"s"']),
    ("$@:expr", "$@", ["a", "1 + 2", "f(a, b)", "|a, b| a", "{ 1 }"]),
    ("$@:ty", "$@", ["A", "B<C, D<E>>", "&'a [u8]"]),
    ("$@:ident => $@_2:expr", "$@ => $@_2", ["a => 1", "b => c.d()"]),
    ("($@:ident $@_2:tt)", "($@ $@_2)", ["(a 1)", "(b [c])"]),
]
LISTS = ["$(#)*", "$(#),*", "$(#,)*", "$(, #)*", "$(#);*", "$(#;)*"]


@st.composite
def munchers(draw):
    """Moves values from a list to an accumulator, which the next step may read as another kind of list."""
    pattern, spelling, values = draw(st.sampled_from(ROUNDS))
    is_open_ended = "expr" in pattern or "ty" in pattern
    kept = draw(st.sampled_from(LISTS[is_open_ended:]))
    one = kept[2 : kept.rindex(")")]
    joint = kept[kept.rindex(")") + 1 : -1]
    done, first = spelling.replace("@", "done"), spelling.replace("@", "first")
    if draw(st.booleans()):
        grown = f"$({one.replace('#', done)} {joint})* {one.replace('#', first)}"
    else:
        grown = f"{one.replace('#', first)} $({joint} {one.replace('#', done)})*"
    accumulator = kept.replace("#", pattern.replace("@", "done"))
    rest, rest_again = draw(
        st.sampled_from(
            [
                ("$($rest:tt)*", "$($rest)*"),
                (f"$({pattern.replace('@', 'rest')};)*", f"$({spelling.replace('@', 'rest')};)*"),
            ]
        )
    )
    last, shown = draw(st.sampled_from([(accumulator, f"$(<{done}>)*"), ("$($all:tt)*", "$(<$all>)*")]))
    arguments = "".join(
        f"{value}; " for value in draw(st.lists(st.sampled_from(values), min_size=30, max_size=100))
    )
    return (
        f"macro_rules! m {{\n([{last}]) => {{ stringify!({shown}) }};\n"
        f"([{accumulator}] {pattern.replace('@', 'first')}; {rest}) => {{ m!([{grown}] {rest_again}) }}\n"
        f"}}\nconst C: &str = m!([] {arguments});"
    )


@settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(munchers(), st.sampled_from([2, 32]))
def test_sharing_changes_nothing(expand, text, threshold):
    def outcome(long):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(repetitions, "LONG", long)
            patch.setattr(transcriber, "LONG", long)
            report = expand(f"// {long:07}\n{text}")  # another text, so that no result is reused
        return report.text.partition("\n")[2], [each.message for each in report.diagnostics]

    copied = outcome(1_000_000)
    assert outcome(threshold) == copied
    assert not copied[1]

"""A name that is gone is explained by the crate's own changelog."""

import pytest

CHANGELOG = """\
# Changelog

## [3.0.0] - 2030-01-02

### Removed

* `Pipe` and `Socket::dial_again`

### Changed

- **breaking:** Move `Peer` to
  `dep-extra` ([#12](https://example.invalid/12))
- Remove `Door::close` ([#13], [#14])
- Remove the `tls` feature from `Wire`
- Add `Cable`

```rust
- Remove `Plug`
```

2.0.0
-----

- Rename `Socket::redial` -> `dial_again`, `hang` -> `drop_line` [#7]
- Replace `Tube` with the new `Plug`
- Rename `Peer` to `Friend`
"""


@pytest.mark.parametrize("saved", [CHANGELOG, "\ufeff" + CHANGELOG.replace("\n", "\r\n")], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("Peer", ["3.0.0: breaking: Move `Peer` to `dep-extra`"]),
        ("Pipe", ["3.0.0: Removed: `Pipe` and `Socket::dial_again`"]),
        (
            "Socket::redial",
            [
                "2.0.0: Rename `Socket::redial` -> `dial_again`, `hang` -> `drop_line`",
                "3.0.0: Removed: `Pipe` and `Socket::dial_again`",
            ],
        ),
        ("Door::close", ["3.0.0: Remove `Door::close`"]),
        ("Socket::close", []),  # another type's
        ("close", []),  # a method, not a function
        ("Wire", []),  # only the place of a change
        ("Cable", []),  # not taken away
        ("Plug", []),  # a successor, and a line of code
    ],
)
def test_a_miss_quotes_the_entries_that_took_the_name_away(project, saved, item, expected):
    project.using("pub struct Socket; pub struct Door;")
    project.write({"dep/CHANGELOG.md": saved.encode()})
    assert list(project.read(f"dep::{item}").changelog) == expected
    assert all(f"Its changelog, {entry}" in project.text(f"dep::{item}") for entry in expected)


def test_the_view_has_a_crates_entries_or_an_items(project):
    project.using("pub struct Socket; pub struct Door; pub struct Hall;").write(
        {"dep/CHANGELOG.md": CHANGELOG}
    )
    assert project.text("dep::Door", "changelog").endswith("\n\n3.0.0:\n- Remove `Door::close`")
    assert project.text("dep::Hall", "changelog").endswith("no changelog that mentions it.")
    lines = project.read("dep", "changelog").changelog
    assert (len(lines), lines[0], lines[6]) == (10, "3.0.0:", "2.0.0:")


NOTES = """\
## 0.1.1

- Speed up `Door`
- **breaking:** `Door::open` now blocks

## 0.1.0

Parsing has its own crate, dep-text, which holds `TextReader`.

### Thanks

- @someone
- Some One

### Added

- `Hall`

### Changed

- These were removed:
  - `Porch`
- Routes are written `{id}`

[link]: https://example.invalid/

## 0.1.0-rc.1

- Routes are written `{id}`
"""
INTRODUCTION = "Parsing has its own crate, dep-text, which holds `TextReader`."


def test_paragraphs_and_inner_lists_count_and_credits_do_not(project):
    project.using("pub struct Door;").write({"dep/CHANGELOG.md": NOTES})
    assert project.read("dep::TextReader").changelog == (f"0.1.0: {INTRODUCTION}",)
    assert project.read("dep::Porch").changelog == ("0.1.0: These were removed: `Porch`",)
    assert project.read("dep", "changelog").changelog[3:7] == (
        "0.1.0:",
        INTRODUCTION,
        "- `Hall`",
        "- These were removed:",
    )


def test_the_view_breaking_leaves_out_additions_patches_and_repeats(project):
    project.using("").write({"dep/CHANGELOG.md": NOTES})
    assert project.read("dep", "breaking").changelog == (
        "0.1.1:",
        "- breaking: `Door::open` now blocks",
        "0.1.0:",
        INTRODUCTION,
        "- These were removed:",
        "  - `Porch`",
        "- Routes are written `{id}`",
    )


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        ({}, "dep 0.1.0 ships no changelog"),
        ({"dep/CHANGELOG.md": "# Changelog\n\nSee the releases page."}, "lists no releases"),
        ({"dep/CHANGELOG.md": "# 0.0.2\n- Fix a typo"}, "has no entry for dep 0.1.0"),
        ({"dep/CHANGES.txt": "# 0.1.0\n- Add `Door`"}, "a break that its authors did not write down"),
    ],
)
def test_the_view_breaking_is_no_all_clear_when_it_lists_nothing(project, files, gap):
    project.using("", 'repository = "https://example.invalid/dep"')
    project.write({**files, "dep/docs/migration_guide.md": "Rename it."})
    said, places, _ = project.read("dep", "breaking").notes
    assert gap in said
    assert "migration_guide.md" in places and "https://example.invalid/dep" in places
    assert "does not mean that nothing breaks" in project.text("dep", "breaking")


RENAMES = """\
# 0.1.0
- Rename `delay_for` and `delay_until` to `sleep` and `sleep_until`
- Rename `Door::set_width` to `widen`
"""


def test_a_miss_suggests_its_own_successor_alone(project):
    functions = "pub fn sleep() {} pub fn sleep_until() {} pub fn delay_four() {}"
    types = "pub struct Door; pub struct Hall; impl Hall { pub fn widen() {} }"
    project.using(functions + types).write({"dep/CHANGELOG.md": RENAMES})
    assert project.read("dep::delay_for").suggestions == ("dep::sleep",)
    assert project.read("dep::delay_until").suggestions == ("dep::sleep_until",)
    other = project.read("dep::Hall::set_width")
    assert (other.changelog, other.suggestions) == ((), ())


def test_a_parts_current_changelog_outweighs_the_crates_old_one(project):
    project.using("", '[dependencies]\ndep-core = { path = "core" }').package("dep/core", name="dep-core")
    project.write({"dep/CHANGELOG.md": "# 0.0.1\n- `Door` is no longer `#[boxed_fn]`"})
    project.write({"dep/core/CHANGELOG.md": "# 0.1.0\n- Remove `#[boxed_fn]`"})
    assert project.read("dep::boxed_fn").changelog == ("0.1.0: Remove `#[boxed_fn]`",)


def test_a_search_for_a_name_that_is_gone_says_so(project):
    project.using("pub fn make_door() {}").write(
        {"dep/CHANGELOG.md": "# 0.1.0\n- Rename `new_door` to `make_door`"}
    )
    assert project.call("search", "new_door")[0].notes[:2] == (
        "Nothing searched is named `new_door`.",
        "dep's changelog, 0.1.0: Rename `new_door` to `make_door`",
    )
    assert (
        "Nothing searched" not in project.call("search", "make_door")[1] + project.call("search", "door")[1]
    )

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
        ("Pipe", ["3.0.0: `Pipe` and `Socket::dial_again`"]),
        (
            "Socket::redial",
            [
                "2.0.0: Rename `Socket::redial` -> `dial_again`, `hang` -> `drop_line`",
                "3.0.0: `Pipe` and `Socket::dial_again`",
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

"""A crate's README, guides and examples: listed, read by section, and searched."""

import pytest

from grammar.errors import InputError
from resolver.api.prose.sections import blocks, sections

README = """\
Kettle
======

[![build](https://example.org/b.svg)](https://example.org) Boils water.

## Descaling with `vinegar`

Limescale builds up in hard water. Soak the element overnight.

```sh
# not a heading
kettle descale
```

### Rinsing

Rinse it twice afterwards, or the next cup tastes sour.

## License

Anyone may use this appliance in any kitchen, under the usual terms.
"""
GUIDE = "# Migrating\n\n## From whistles to bells\n\nThe old wire format is kept by `legacy()` alone.\n"
SOURCE = f"""
//! Hot water.
/// # Altitude
///
/// {"Water boils sooner on a mountain, where the pressure is low. " * 5}
#[cfg(feature = "guide")]
pub mod _guide {{}}
/// Boils.
///
/// # Panics
///
/// When it is empty.
pub fn boil() {{}}
"""
FEATURES = '[features]\ndefault = ["bell"]\nbell = ["light"]\nlight = []\nguide = []\n'


@pytest.fixture
def kettle(project):
    project.using(SOURCE, FEATURES)
    files = {
        "dep/README.md": README,
        "dep/docs/migration.md": GUIDE,
        "dep/CHANGELOG.md": "# 1.0.0\n\nAll is new in this release of the appliance.",
        "dep/tests/data/case.md": "# A fixture\n\nIt is no guide, though it is long enough for one.",
        "dep/examples/samovar.rs": "//! Warm tea.\nfn main() {\n    # [cfg(x)]\n    dep::boil();\n}\n",
    }
    return project.write(files)


def test_an_overview_lists_pages_and_features(kettle):
    answer = kettle.read("dep")
    assert [tuple(page) for page in answer.pages] == [
        ("readme", "README.md"),
        ("guide", "docs/migration.md"),
        ("example", "examples/samovar.rs"),
        ("module", "dep::_guide"),
    ]
    text = kettle.text("dep")
    assert "features on: default = [bell], bell = [light], light\nfeatures off: guide" in text
    assert "bell = [light] (on)" in kettle.text("dep", section="features")


def test_the_readme_is_read_from_any_item_of_the_crate(kettle):
    assert kettle.read("dep::boil", "readme").docs == README
    assert "b.svg" not in kettle.text("dep", "readme")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_section_has_its_subsections_and_no_more(kettle, newline):
    (kettle.path / "dep/README.md").write_bytes(("\ufeff" + README.replace("\n", newline)).encode())
    answer = kettle.read("dep", section="descale")
    assert answer.docs == README[README.index("## Descaling") : README.index("\n\n## License")]
    assert (answer.file, answer.line) == (str(kettle.path / "dep/README.md"), 6)


@pytest.mark.parametrize(
    ("item", "section", "said"),
    [
        ("dep", "bells", "legacy()"),
        ("dep", "migration.md", "# Migrating"),
        ("dep/docs/migration.md", "bells", "legacy()"),
        ("dep", "altitude", "mountain"),
        ("dep::boil", "panics", "When it is empty"),
        ("dep::boil#function#panics", "", "When it is empty"),
        ("dep::_guide#altitude", "", "mountain"),
        ("dep/examples/samovar.rs", "", "    # [cfg(x)]"),
    ],
)
def test_the_ways_to_name_a_section(kettle, item, section, said):
    text = kettle.text(item, section=section)
    assert said in text
    assert "turn on" not in text


def test_a_missing_section_lists_those_that_there_are(kettle):
    assert "the headings are Panics" in kettle.read("dep::boil", section="errors").error
    assert "docs/migration.md" in kettle.read("dep", section="teapot").error
    with pytest.raises(InputError, match="not of `source`"):
        kettle.read("dep", "source", section="panics")


def test_only_a_listed_page_is_read(kettle):
    kettle.write({"private.md": "# Diary\n\nmade-up secret"})
    assert "made-up" not in kettle.text("dep/../private.md")
    assert not hasattr(kettle.read("dep/../private.md"), "id")


def test_a_crate_without_a_readme_says_so(project):
    assert "ships no README" in project.using("pub fn f() {}").read("dep", "readme").error


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("get rid of limescale from hard water", "dep/README.md#descaling-with-vinegar"),
        ("keep the old wire format", "dep/docs/migration.md#from-whistles-to-bells"),
        ("boiling on a mountain with low pressure", "dep::_guide#altitude"),
        ("samovar example", "dep/examples/samovar.rs"),
    ],
)
def test_search_finds_a_section_and_its_id_reads_it(kettle, query, path):
    hit = next(hit for hit in kettle.hits(query)[:2] if hit.path == path)
    assert kettle.read(hit.id).docs == kettle.read(path).docs != ""


def test_search_leaves_out_licences_changelogs_and_fixtures(kettle):
    assert kettle.paths("appliance kitchen") == kettle.paths("fixture") == []
    assert kettle.paths("water", kind="guide")
    assert not [path for path in kettle.paths("water", kind="symbol") if "#" in path]


def test_search_follows_an_edit_of_a_guide_and_a_new_one(kettle):
    assert not kettle.paths("citric", kind="guide")
    kettle.write(
        {"dep/docs/migration.md": "# Acid\n\nCitric acid does as well, and it does not smell at all.\n"}
    )
    assert kettle.paths("citric", kind="guide") == ["dep/docs/migration.md#acid"]
    kettle.write({"dep/docs/soda.md": "# Soda\n\nBicarbonate takes the last of the taste away again.\n"})
    assert kettle.paths("bicarbonate", kind="guide") == ["dep/docs/soda.md#soda"]


def test_headings_that_repeat_get_slugs_of_their_own():
    found = sections("intro\n\n# A b\n~~~\n# no\n```\n~~~\n## A b\ntext\n\n---\n\nÜber\n---\n")
    assert [(one.slug, one.above) for one in found] == [
        ("", ""),
        ("a-b", ""),
        ("a-b-1", "A b"),
        ("über", "A b"),
    ]


def test_an_entry_keeps_those_under_it():
    found = blocks("Keys:\n- `a`: one\n  - more\n- `b`: two\n\n```rust\nx\n\ny\n```")
    assert [block.text for block in found] == ["Keys:", "`a`: one\n  - more", "`b`: two", "x\n\ny"]


def test_a_missing_std_is_mentioned_once_and_where_it_may_matter(kettle):
    def is_mentioned(query):
        return "std is not searched" in kettle.call("search", query)[1]

    assert [is_mentioned(query) for query in ("boil", "boil", "descaling")] == [True, False, False]
    assert is_mentioned("HashMap")
    assert is_mentioned("std::boil")


@pytest.fixture
def gone(project, registry):
    registry.publish("spout", "1.0.0")
    facts = {"src/lib.rs": "pub fn pour() {}"}
    registry.publish("teapot", "1.0.0", '[dependencies]\nspout = "1"', facts)
    files = {
        "src/lib.rs": '//! Gone.\n#![no_std]\ncompile_error!("no");',
        "README.md": "# Retired\n\nUse urn.",
    }
    registry.publish("teapot", "2.0.0", files=files)
    return project


def test_a_tombstone_says_so_when_read_and_where_it_is_the_newest_version(gone):
    gone.app('[dependencies]\nteapot = "1"').cargo("fetch")
    older = gone.read("teapot")
    assert older.about.newest == "2.0.0"
    for answer in (older, gone.read("teapot@2")):
        assert answer.notes[0].startswith("teapot 2.0.0 is a tombstone")
        assert answer.notes[0].endswith('"Retired: Use urn."')


def test_a_tombstone_says_so_when_added(gone):
    gone.app("")
    assert "tombstone" not in gone.call("cargo", "add", ("teapot@1",))[1]
    said = gone.call("cargo", "add", ("teapot@2",))[1]
    assert "teapot 2.0.0 is a tombstone" in said and "The release before it is 1.0.0." in said


@pytest.mark.parametrize(
    ("source", "is_tombstone"),
    [
        ("// reserved\n", True),
        ('#[cfg(windows)]\ncompile_error!("unix only");\npub fn f() {}', False),
        ('#![cfg(windows)]\ncompile_error!("unix only");', False),
        ('#[cfg(windows)]\ncompile_error!("unix only");', False),
        ('pub fn f() { /* compile_error!("no") */ }', False),
    ],
)
def test_only_an_unconditional_error_or_no_code_makes_a_tombstone(project, registry, source, is_tombstone):
    registry.publish("urns", "1.0.0", files={"src/lib.rs": source})
    assert ("tombstone" in project.app("").text("urns")) == is_tombstone


def test_a_guide_that_only_rustdoc_builds_is_read_from_its_file(project):
    project.using("#[cfg(docsrs)]\npub mod doc;\npub fn f() {}")
    guide = "//! # For cooks\n//!\n//! A ladle is what we call a big spoon for soup.\n#![allow(unused)]\n"
    project.write({"dep/src/doc/mod.rs": guide})
    (hit,) = project.hits("ladle")
    assert hit.path == "dep/src/doc/mod.rs#for-cooks"
    assert project.read(hit.id).docs == "# For cooks\n\nA ladle is what we call a big spoon for soup."


def test_a_description_gets_few_results_when_few_are_good(project):
    others = "".join(f"/// Gives the water of well {n}.\npub fn well_{n}() {{}}\n" for n in range(30))
    project.using(f"/// Filters the sand out of muddy water.\npub fn sieve() {{}}\n{others}")
    paths = project.paths("filter sand from muddy water")
    assert paths[0] == "dep::sieve"
    assert len(paths) <= 3
    assert len(project.paths("water of a well")) == 20


@pytest.mark.parametrize("query", ["leave out a column", "leave a column out", "ways to time out a column"])
def test_a_plain_phrase_finds_its_jargon(project, query):
    names = ("add_column", "move_column", "skip_column", "column_timeout", "sort_column")
    project.using("".join(f"pub fn {name}() {{}}\n" for name in names))
    assert project.paths(query)[0] == ("dep::column_timeout" if "time" in query else "dep::skip_column")

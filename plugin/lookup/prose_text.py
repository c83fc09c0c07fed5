"""A crate's facts and pages, and a macro's keys, as text."""

from collections.abc import Sequence
from itertools import groupby

from grammar.wording import clipped, listing
from resolver.api.prose.records import About, AttributeKey, Feature, Page, PageKind

_PAGE_TITLES = {
    PageKind.README: "README (view `readme`)",
    PageKind.GUIDE: "guides (give one as `section`)",
    PageKind.MODULE: "modules that are guides",
    PageKind.EXAMPLE: "examples (give one as `section`)",
}
_FEATURES_SHARE = 0.15  # of the budget
_PAGES_SHARE = 0.04  # for each kind
_MOST_HEADINGS = 12


def _fitting(names: list[str], room: float | None) -> str:
    used, count = 0, 0
    for name in names:
        used += len(name) + 2
        if room is not None and used > room and count:
            break
        count += 1
    return listing(names, count)


def _feature(feature: Feature, in_full: bool) -> str:
    if not feature.turns_on or not (in_full or feature.name == "default"):
        return feature.name
    return f"{feature.name} = [{listing(list(feature.turns_on), 40 if in_full else 12)}]"


def about_lines(about: About, version: str, pages: Sequence[Page], budget: int | None) -> list[str]:
    newest = "this one" if about.newest == version else about.newest
    facts = {"newest known version": newest, "minimum Rust": about.rust_version, "licence": about.license}
    lines = [
        about.description and f"about: {clipped(about.description, 400)}",
        "; ".join(f"{name}: {value}" for name, value in facts.items() if value),
        about.repository and f"repository: {about.repository}",
    ]
    room = budget and budget * _FEATURES_SHARE
    in_full = not room or sum(len(_feature(one, True)) + 2 for one in about.features) <= room
    for title, is_on in (("features on", True), ("features off", False)):
        if names := [_feature(one, in_full) for one in about.features if one.is_on == is_on]:
            lines.append(f"{title}: {_fitting(names, None if in_full else room)}")
    if not in_full:
        lines.append("[the section `features` says what each feature turns on]")
    for kind, title in _PAGE_TITLES.items():
        if names := [page.name for page in pages if page.kind is kind]:
            names.sort(key=lambda name: name.count("/") + name.count("::"))
            lines.append(f"{title}: {_fitting(names, budget and budget * _PAGES_SHARE)}")
    return list(filter(None, lines))


def key_lines(keys: Sequence[AttributeKey], longest: int | None) -> list[str]:
    """`longest` is the room for what is said of each key; with none, they are only named."""
    lines = ["attributes, from the macro's source and docs; it may take more:"] if keys else []
    if longest == 0:
        for attribute, group in groupby(keys, lambda key: key.attribute):
            names = ", ".join(key.key for key in group if key.key)
            lines.append(f"  #[{attribute}(…)]: {names}" if names else f"  #[{attribute}]")
        return lines
    for key in keys:
        place = f"{key.file}:{key.line}"
        if longest:
            said = clipped(key.docs.removeprefix(f"`{key.key}`: ") or key.example, longest)
            is_plain = said.startswith(f"#[{key.attribute}")
            lines.append(f"  {said}" if is_plain else f"  #[{key.name}] {said}".rstrip())
            continue
        use = f"as in `{key.example}`" if key.example else "no use is on disk; the macro looks for it"
        lines.append(f"  #[{key.name}]")
        lines += [f"    {key.docs}"] if key.docs else []
        lines += [f"    {use} at {place}"] if not key.docs or (key.example and len(keys) < 4) else []
    return lines


def later_sections(lines: list[str], shown: int) -> str:
    """How a cut text goes on."""
    from resolver.api.prose.sections import sections

    cut = len("\n".join(lines[:shown]))
    titles = [clipped(one.title, 40) for one in sections("\n".join(lines)) if one.start > cut]
    return f", or with a `section` such as {listing(titles, _MOST_HEADINGS)}" if titles else ""

"""What decides for or against a crate: its newest version, minimum Rust, licence and features."""

from contextlib import suppress

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.lexer import lex
from grammar.tokens import DocComment, Group, Token
from grammar.wording import clipped
from resolver.api.library import ApiCrate, Library
from resolver.api.prose.pages import file_of, shipped_pages, text_of
from resolver.api.prose.records import About, Feature, PageKind
from resolver.api.prose.sections import blocks, sections, without_links
from resolver.cargo import CargoCrate
from resolver.cargo.lockfile import PackageId

_LONGEST_TOMBSTONE = 20_000  # characters
_LONGEST_EPITAPH = 300


def about(crate: ApiCrate) -> tuple[About | None, list[str]]:
    """The facts for choosing a crate, and warnings such as that its version is yanked."""
    source = crate.crate
    if not isinstance(source, CargoCrate) or crate.layer:
        return None, []
    manifest, said = source.manifest, source.manifest.about
    registry = crate.library.workspace.sources.registry(source.id.source)
    entries = registry.entries(crate.package, Inputs()) if registry else []
    newest = (registry and registry.newest_known(crate.package)) or {}
    notes = [
        f"{crate.version} is yanked" for one in entries if one["vers"] == crate.version and one.get("yanked")
    ]
    if newest and newest["vers"] != crate.version and not newest.get("deps") and manifest.dependencies:
        notes += filter(None, [tombstone_in(crate.library, source.id._replace(version=newest["vers"]))])
    features = [
        Feature(name, turns_on, name in source.features) for name, turns_on in manifest.features.items()
    ]
    facts = About(
        " ".join(said.get("description", "").split()),
        newest.get("vers", ""),
        said.get("rust-version", ""),
        said.get("license") or said.get("license-file", ""),
        said.get("repository") or said.get("homepage", ""),
        tuple(sorted(features, key=lambda one: (one.name != "default", not one.is_on, one.name))),
    )
    return facts, notes


def tombstone_in(library: Library, package: PackageId) -> str:
    """It downloads the source if it may, unless the index shows that the release has work to do."""
    registry = library.workspace.sources.registry(package.source)
    entry = registry and registry.entry(package, Inputs())
    with suppress(CbhError):
        if not entry or all(one.get("kind") == "dev" for one in entry.get("deps", ())):
            return tombstone(library.of_package(package))
    return ""


def tombstone(crate: ApiCrate) -> str:
    """A sentence, if the release exists only to say that the crate is gone, or to hold its name."""
    source = crate.crate
    if not isinstance(source, CargoCrate) or crate.layer or crate.role == "member" or not source.manifest.lib:
        return ""
    text = text_of(source.root, Inputs())
    try:
        code = _unconditional(lex(text, source.edition)) if len(text) < _LONGEST_TOMBSTONE else None
    except CbhError:
        return ""
    manifest = source.manifest
    has_other_work = manifest.dependencies or manifest.build_script or manifest.declared.get("bin")
    if code and code[0].text == "compile_error" and len(code) > 2 and isinstance(code[2], Group):
        fault = "its library is only a `compile_error!`, so nothing that depends on it builds"
    elif code == [] and not has_other_work and source.is_immutable:
        fault = "it has no code"
    else:
        return ""
    registry = crate.library.workspace.sources.registry(source.id.source)
    before = registry and registry.newest_known(crate.package, before=crate.version)
    instead = f". The release before it is {before['vers']}" if before else ""
    return f"{crate.package} {crate.version} is a tombstone: {fault}{instead}{_epitaph(crate)}"


def _unconditional(tokens: list[Token]) -> list[Token] | None:
    """What follows a file's docs and inner attributes. None if one of these is a `cfg`."""
    tokens = [token for token in tokens if not isinstance(token, DocComment)]
    start = 0
    while start < len(tokens) and (tokens[start].text in ("#", "!", "[")):
        start += 1
    for attribute in tokens[:start]:
        if isinstance(attribute, Group) and [first.text for first in attribute.tokens[:1]] == ["cfg"]:
            return None
    return tokens[start:]


def _epitaph(crate: ApiCrate) -> str:
    readme = next((page for page in shipped_pages(crate, Inputs()) if page.kind is PageKind.README), None)
    text = text_of(file_of(crate, readme), Inputs()) if readme else ""
    for section in sections(text):
        said = [without_links(block.text) for block in blocks(text[section.body : section.next])]
        if opening := next(filter(None, said), ""):
            quoted = clipped(": ".join(filter(None, [section.title, opening])), _LONGEST_EPITAPH)
            return f'. Its README, which the view `readme` has whole, begins "{quoted}"'
    return ""

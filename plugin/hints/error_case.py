"""One error, with all that the rules ask about it."""

import os
import re
import sys
import time
from collections.abc import Iterator
from functools import cache, cached_property

from grammar.parser.entry import parse_file
from grammar.source import Source, read_source
from grammar.tree import Body
from plugin.hints import HintJob
from plugin.hints.written_code import WrittenCode
from plugin.runner.compiler_messages import CompilerDiagnostic, DiagnosticSpan, own_span
from resolver.api.history.earlier_releases import Former, former, former_meaning
from resolver.api.library import ApiCrate, Library
from resolver.api.std_items import SYSROOT
from resolver.cargo import BuildOptions, CargoCrate, Hooks, Workspace

_AT_DEFINITION = r"not found (for this (?!type parameter)|here)|^the trait `.*` is not implemented for"


class ErrorCase:
    def __init__(self, error: CompilerDiagnostic, job: HintJob) -> None:
        assert error.primary and error.manifest_path
        self.error = error
        self.job = job
        self.code = error.code
        self.primary: DiagnosticSpan = error.primary
        self.package = os.path.dirname(error.manifest_path)
        self.file = self.path_of(own_span(self.primary, error))

    def path_of(self, span: DiagnosticSpan) -> str:
        return os.path.normpath(os.path.join(self.job.root, span.file))

    def spans(self) -> Iterator[DiagnosticSpan]:
        yield from self.error.spans
        for note in self.error.children:
            yield from note.spans

    @cached_property
    def words(self) -> str:
        """The message, the labels and the notes, a line each."""
        labels = [span.label or "" for span in self.error.spans]
        return "\n".join([self.error.message, *labels, *(note.message for note in self.error.children)])

    @cached_property
    def suggested(self) -> list[str]:
        return [span.replacement.strip() for span in self.spans() if span.replacement]

    @cached_property
    def offers(self) -> list[str]:
        """The paths that rustc says to import."""
        return [text.removeprefix("use ").rstrip(";") for text in self.suggested if text.startswith("use ")]

    @property
    def offers_import(self) -> bool:
        """Whether rustc suggests an import that works.

        It also suggests crates by names that do not resolve.
        """
        roots = {offer.partition("::")[0] for offer in self.offers}
        return bool(roots) and not roots.isdisjoint((*self.dependencies, "crate", *SYSROOT))

    @property
    def is_about_own_type(self) -> bool:
        """rustc points at the definition of a type only when it is in the crate being compiled."""
        labels = [span.label or "" for span in self.error.spans if not span.is_primary]
        notes = [note.message for note in self.error.children if note.spans]
        return any(re.search(_AT_DEFINITION, text) for text in (*labels, *notes))

    @property
    def home_of_made_type(self) -> ApiCrate | None:
        """The crate being compiled, if the error is about a type that a macro has written in it."""
        spans = [span for span in self.error.spans if span.expansion and not span.is_primary]
        if not any(re.search(_AT_DEFINITION, span.label or "") for span in spans):
            return None
        own = self.library.own_crates(self.crate.id)
        return next((crate for crate in own if crate.crate.root == self.crate.root), None)

    def has_shown(self, code: str) -> bool:
        """Whether the report has this code already, which quotes one line of each note's main span."""
        lines = [span.text[0] for note in self.error.children for span in note.spans[:1] if span.text]
        if code.isidentifier():  # `Esc` is no part of `Escape`
            return code in self.suggested or f"`{code}`" in self.words
        return _squeezed(code) in _squeezed("\n".join([*lines, *self.suggested, self.words]))

    @property
    def library(self) -> Library:
        return _library(self.package, self.build)

    @cached_property
    def build(self) -> BuildOptions:
        """The command may name features of several members, and only this one's apply."""
        build = self.job.build._replace(features=())
        if not self.job.build.features:
            return build
        manifest = _library(self.package, build).workspace.library().manifest
        owners = {manifest.name, *(dependency.name for dependency in manifest.dependencies)}
        return build._replace(
            features=tuple(
                name
                for name in self.job.build.each_feature()
                if name in manifest.features or ("/" in name and re.split("[?/]", name)[0] in owners)
            )
        )

    @cached_property
    def crate(self) -> CargoCrate:
        """The target that the error is in."""
        workspace = self.library.workspace
        return next(iter(workspace.candidates(self.file)), None) or workspace.library()

    @cached_property
    def dependencies(self) -> dict[str, ApiCrate]:
        """The dependencies, by their names in the code. Those that the file mentions come first."""
        own = {name: self.library.crate(crate) for name, crate in self.crate.dependencies.items()}
        for crate in self.library.direct:  # for `#[cfg(test)]` code
            if crate.place and any(use.member == self.crate.package for use in crate.place.uses):
                own.setdefault(crate.name, crate)
        return dict(sorted(own.items(), key=lambda entry: entry[0] not in self.mentioned))

    @cached_property
    def mentioned(self) -> set[str]:
        return set(re.findall(r"(\w+)\s*::", self.source.text))

    @property
    def source(self) -> Source:
        return _parsed(self.file, self.crate.edition).group.origin.source

    def former(self, crate: ApiCrate, names: list[str]) -> Former | None:
        """Indexing old releases must not use up the time that later errors need for the locked ones."""
        return former(crate, names, may_index=time.time() < self.job.half_time)

    def former_meaning(self, crate: ApiCrate, names: list[str]) -> Former | None:
        return former_meaning(crate, names, may_index=time.time() < self.job.half_time)

    def site(self, span: DiagnosticSpan) -> WrittenCode:
        file = _parsed(self.path_of(span), self.crate.edition)
        return WrittenCode(file, offset_of(file.group.origin.source, span.byte_start))


def offset_of(source: Source, byte: int) -> int:
    """rustc counts bytes from the start of the file, and tokens count characters from after its BOM."""
    return len((source.bom + source.text).encode()[:byte].decode(errors="ignore")) - len(source.bom)


def _squeezed(text: str) -> str:
    return "".join(text.split())


@cache
def _parsed(path: str, edition: int) -> Body:
    return parse_file(read_source(path, edition))


class _QuickLibrary(Library):
    """Indexing the standard library takes seconds, so it counts only once a search has done that."""

    @cached_property
    def _has_std(self) -> bool:
        crates = [Library.std(self, name) for name in ("std", "alloc", "core")]
        return all(crate and crate.is_indexed for crate in crates)

    def std(self, name: str) -> ApiCrate | None:
        return super().std(name) if name in SYSROOT and self._has_std else None


@cache
def _library(package: str, build: BuildOptions) -> Library:
    hooks = Hooks(progress=lambda message: print(message, file=sys.stderr, flush=True))
    return _QuickLibrary(Workspace.around(package, build, hooks))

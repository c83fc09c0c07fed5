"""A package's build script, which we never run: its earlier output, or else what it could print."""

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from resolver.cargo.build_graph import BuildGraph
from resolver.cargo.config import Config, target_keys
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Fields, Manifest
from resolver.cargo.platforms import parse_cfg, triple_of
from resolver.store import Key, cached

if TYPE_CHECKING:
    from resolver.cargo.script_cfgs import Possible
    from resolver.cargo.script_output import Output

_PROFILE_VARIABLES = {"PROFILE", "DEBUG", "OPT_LEVEL", "CARGO_CFG_DEBUG_ASSERTIONS", "debug_assertions"}
_READING = {"read", "read_to_string", "read_dir", "open", "exists", "metadata", "Command"}
_READING_RUST = {"syn", "cbindgen", "read_dir", "WalkDir", "glob"}


class ScriptOwner(Protocol):
    """The crate that a script is run for."""

    @property
    def build(self) -> BuildGraph: ...
    @property
    def id(self) -> PackageId: ...
    @property
    def for_host(self) -> bool: ...
    @property
    def manifest(self) -> Manifest: ...
    @property
    def directory(self) -> str: ...
    @property
    def features(self) -> frozenset[str]: ...
    @property
    def is_immutable(self) -> bool: ...


class BuildScript:
    def __init__(self, crate: ScriptOwner, path: str) -> None:
        self._crate = crate
        self._workspace = crate.build.workspace
        self._relative_path = path
        self._path = os.path.join(crate.directory, path)

    @cached_property
    def _helpers(self) -> list[PackageId]:
        """The build-dependencies, and theirs in turn."""
        build, crate = self._crate.build, self._crate
        queue = [link.node for link in build.unit(crate.id, crate.for_host)[1] if link.kind == "build"]
        for package, for_host in queue:
            links = build.unit(PackageId(*package), for_host)[1]
            queue += dict.fromkeys(
                link.node for link in links if link.kind == "normal" and link.node not in queue
            )
        return [PackageId(*package) for package, _ in queue]

    def _scan(self, inputs: Inputs) -> tuple[Any, ...]:
        from resolver.cargo.script_cfgs import prints_cfgs, scan_script

        possible = scan_script(self._path, Inputs() if self._crate.is_immutable else inputs)
        for helper in self._helpers:
            if "" in possible.prefixes:
                break
            facts = self._crate.build.facts(helper)
            if not facts.directory:
                inputs.mark_volatile()
                possible.prefixes.add("")
            elif (lib := Manifest.unpack(facts.manifest).lib) and prints_cfgs(
                os.path.join(facts.directory, lib.path),
                Inputs() if self._workspace.sources.is_immutable(helper.source) else inputs,
            ):
                possible.prefixes.add("")
        return tuple(possible)

    @cached_property
    def possible(self) -> "Possible":
        from resolver.cargo.script_cfgs import Possible

        inputs = Inputs()
        read_only = self._workspace.options.read_only
        plain = cached(
            Key("scripts", (self._path, self._helpers)),
            inputs,
            lambda: self._scan(inputs),
            read_only=read_only,
        )
        # A helper that is not on disk makes the scan volatile, but the graph notices its arrival.
        self._workspace.watched.include(inputs.seen, with_volatile=False)
        return Possible(*plain)

    def _is_source(self, recorded: str) -> bool:
        recorded = os.path.normpath(os.path.join(self._workspace.root, recorded))
        if self._workspace.sources.registry(self._crate.id.source):  # Cargo's copy, where we may have our own
            return recorded.endswith(
                os.path.join("", os.path.basename(self._crate.directory), self._relative_path)
            )
        return os.path.realpath(recorded) == os.path.realpath(self._path)

    def _accepts(self, features: frozenset[str]) -> bool:
        """A run with other features gives the same output, if the script has no way to look at those."""
        differing = features ^ self._crate.features
        return not differing or not (self._helpers or any(map(self.possible.may_read_feature, differing)))

    def _may_read(self, file: str) -> bool:
        """Rust files are judged strictly, or every edit would cost us the output until the next build."""
        words = self.possible.words
        if not file.endswith(".rs"):
            return bool(self._helpers or _READING & words)
        is_named = words.issuperset(re.findall(r"\w+", os.path.relpath(file, self._crate.directory)))
        return is_named or bool(_READING_RUST & words)

    def _variable(self, name: str) -> str | None:
        """Cargo compares what `[env]` gives, too."""
        workspace = self._workspace
        value = workspace.watched.env(name)
        if name not in workspace.config.table("env"):
            return value
        entry = Config.load(workspace.directory).table("env").get(name)
        entry = entry if isinstance(entry, dict) else {"value": entry}
        return str(entry.get("value")) if value is None or entry.get("force") else value

    def _profiles(self, name: str) -> list[tuple[str, str]]:
        workspace = self._workspace
        host = os.path.join(workspace.build_dir, name)
        triple = triple_of(workspace.platform(self._crate.for_host).target)
        folders = [os.path.join(workspace.build_dir, triple, name)]
        if triple == workspace.host:
            folders.insert(1 if workspace.target and not self._crate.for_host else 0, host)
        return [
            (host, folder) for folder in folders if workspace.watched.names(os.path.join(folder, "build"))
        ]

    def _configured_output(self) -> "Output | None":
        """A `[target.<triple>.<links>]` table stands in for the script, which Cargo then never runs."""
        config, links = self._workspace.config, self._crate.manifest.about.get("links")
        tables = config.tables(*target_keys(self._workspace.platform(self._crate.for_host).target))
        if not links or links not in tables:
            return None
        from resolver.cargo.script_output import Output

        table = Fields(tables[links], "Cargo's configuration", f"{links}.")
        env = {name: str(value) for name, value in table.table("rustc-env").values.items()}
        return Output(set(map(parse_cfg, table.strings("rustc-cfg"))), env)

    @cached_property
    def output(self) -> "Output | None":
        with suppress(InputError):  # Cargo says what is wrong with the table
            if configured := self._configured_output():
                return configured
        debug, release = self._profiles("debug"), self._profiles("release")
        if not debug and not release:
            return None
        from resolver.cargo.script_output import Script, find_output

        crate, watched = self._crate, self._workspace.watched
        base = None if crate.is_immutable else self._workspace.root
        script = Script(
            crate.id.name,
            crate.directory,
            self._is_source,
            self._accepts,
            base,
            self._may_read,
            self._variable,
        )
        output = find_output(script, debug, watched)
        if output is None and release and not _PROFILE_VARIABLES & self.possible.words:
            output = find_output(script, release, watched)
        return output

    def sets(self, name: str, value: str | None) -> bool | None:
        if self.output:
            return (name, value) in self.output.cfgs
        return None if self.possible.includes(name, value) else False

    def computes(self, name: str) -> bool:
        """Whether it has yet to run, and then works out a value for this cfg."""
        return not self.output and f"{name}=" in self.possible.prefixes

    def feature_for(self, value: str) -> str | None:
        """The one feature that it reads whose name ends in this value, as `v1_2` does in "1.2"."""
        ending = _runs(value)
        features = [
            feature
            for feature in self._crate.manifest.features
            if _runs(feature)[-len(ending) :] == ending and self.possible.may_read_feature(feature)
        ]
        return features[0] if len(features) == 1 else None


def _runs(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", text.lower())

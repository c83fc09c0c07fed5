"""The compilation units of a build, as the expander and the API index see them."""

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from grammar.errors import CbhError
from resolver.cache_files import short_hash
from resolver.cargo.build_graph import BuildGraph
from resolver.cargo.config import Config
from resolver.cargo.environment import is_existing_path, is_from_process
from resolver.cargo.graph import BuildRoot
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import ABOUT, Manifest, Target
from resolver.cargo.platforms import BUILT_IN, Platform, platform, triple_of
from resolver.cargo.settings import Query, WorkspaceSettings
from resolver.filesystem import is_within

if TYPE_CHECKING:
    from resolver.cargo.script import BuildScript

_READMES = ("README.md", "README.txt", "README")


class CargoCrate:
    """Implements `expander.crates.Crate`.

    `root`, `directory`, `manifest` and `target` raise when the source cannot be had. The rest never do.
    """

    def __init__(
        self, build: "Build", package: PackageId, for_host: bool, target: Target | None, is_test: bool
    ) -> None:
        self.build = build
        self.id = package
        self.for_host = for_host
        self.is_test = is_test
        self._target = target
        self._failure: CbhError | None = None

    def __repr__(self) -> str:
        target = self._target.name if self._target else "lib"
        return f"<{self.id} {target} (test)>" if self.is_test else f"<{self.id} {target}>"

    def forget_graph(self) -> None:
        for name in ("features", "dependencies"):
            self.__dict__.pop(name, None)

    @property
    def package(self) -> str:
        return self.id.name

    @property
    def version(self) -> str:
        return self.id.version if self.id.is_known else ""

    @property
    def reason(self) -> str:
        """Why its build has this version. `Packages.reason` also knows of packages outside the graph."""
        return self.build.facts(self.id).reason

    @cached_property
    def manifest(self) -> Manifest:
        if self._failure:  # a download is tried once
            raise self._failure
        try:
            if not self.id.is_known:
                self.id = self.build.pin(self)
            return self.build.manifest(self.id)
        except CbhError as error:
            self._failure = error
            if not self.build.workspace.sources.download_ban():  # the next try may succeed
                self.build.workspace.watched.mark_volatile()
            raise

    @cached_property
    def _has_source(self) -> bool:
        with suppress(CbhError):
            return bool(self.manifest)
        return False

    @cached_property
    def directory(self) -> str:
        self.manifest  # noqa: B018  # settles the version
        directory = self.build.directory(self.id)
        self.build.workspace.watched.is_file(os.path.join(directory, "Cargo.toml"))  # Cargo may clean it away
        return directory

    @property
    def target(self) -> Target:
        target = self._target or self.manifest.lib
        if target is None:
            raise CbhError(f"{self.id} has no library")
        return target

    def package_targets(self) -> list[Target]:
        manifest = self.manifest  # settles the version
        return self.build.workspace.targets_of(self.id, manifest, self.directory, self.is_immutable)

    @cached_property
    def _kind(self) -> str:
        """Empty when the source cannot be had."""
        target = self._target or (self.manifest.lib if self._has_source else None)
        return target.kind if target else ""

    @cached_property
    def name(self) -> str:
        return (self.target.name if self._kind else self.package).replace("-", "_")

    @cached_property
    def root(self) -> str:
        return os.path.normpath(os.path.join(self.directory, self.target.path))

    @cached_property
    def edition(self) -> int:
        return self.target.edition if self._kind else 2015

    @property
    def is_proc_macro(self) -> bool:
        return self._kind == "proc-macro"

    @property
    def is_from_registry(self) -> bool:
        return not self.id.source.startswith(("path+", "git+"))

    @cached_property
    def is_immutable(self) -> bool:
        workspace = self.build.workspace
        return (
            workspace.is_published
            if self.id.source == f"path+{workspace.root}"
            else workspace.sources.is_immutable(self.id.source)
        )

    @cached_property
    def _knows_features(self) -> bool:
        is_root = any(root.package == self.id for root in self.build.roots)
        return self._has_source and (is_root or self.build.knows_features(self.id))

    @cached_property
    def features(self) -> frozenset[str]:
        """The enabled ones. `manifest.features` has them all."""
        self._knows_features  # noqa: B018  # may add to the graph
        return self.build.unit(self.id, self.for_host)[0]

    @cached_property
    def dependencies(self) -> dict[str, "CargoCrate"]:
        self._knows_features  # noqa: B018  # may add to the graph
        kind = self._kind
        kinds = (
            ("build",)
            if kind == "build"
            else ("normal", "dev")
            if self.is_test or kind == "example"
            else ("normal",)
        )
        crates = {
            link.extern_name: self.build.crate(PackageId(*link.node[0]), link.node[1])
            for link in self.build.unit(self.id, self.for_host)[1]
            if link.extern_name and link.kind in kinds
        }
        if kind in ("bin", "test", "example", "bench") and (lib := self.manifest.lib):
            crates[lib.name] = self.build.crate(self.id, self.for_host or self.manifest.is_proc_macro)
        return crates

    @cached_property
    def _platform(self) -> Platform:
        """The platform with the profile's settings, which rustflags override."""
        workspace = self.build.workspace
        for_host = self.for_host or self._kind == "build"
        base = workspace.platform(for_host)
        flags = workspace.profile_flags(self.id, for_host, any(root.tested for root in self.build.roots))
        return platform(base.target, (*flags, *base.flags)) if flags else base

    @cached_property
    def script(self) -> "BuildScript | None":
        if self._kind in ("", "build") or not self.manifest.build_script:
            return None
        from resolver.cargo.script import BuildScript

        try:
            return BuildScript(self, self.manifest.build_script)
        except CbhError:
            return None

    def cfg(self, name: str, value: str | None) -> bool | None:
        if name == "feature":
            if value in self.features:
                return True if self._knows_features or not self.build.may_lose_features(self.id) else None
            if not self._knows_features and (not self._has_source or value in self.manifest.features):
                return None
        elif value is None and (
            (name == "test" and self.is_test) or (name == "proc_macro" and self.is_proc_macro)
        ):
            return True
        holds = self._platform.holds(name, value)
        if holds is not False or name in BUILT_IN or self.script is None:
            return holds
        holds = self.script.sets(name, value)
        self.build.workspace.crate_queries[self.id[:], self.for_host, "cfg", name, value] = holds
        return holds

    def answer(self, query: Query) -> object:
        """Repeats a recorded query, to check that a cached result is still valid."""
        _, _, kind, name, value = query
        return self.cfg(name, value) if kind == "cfg" else _hashed(self.env(name))

    @cached_property
    def _cargo_env(self) -> dict[str, str]:
        manifest, target = self.manifest, self.target
        numbers, _, prerelease = manifest.version.partition("+")[0].partition("-")
        known = [key for key in ("authors", *ABOUT) if key not in manifest.had_logins]
        package = {key: manifest.about.get(key, "") for key in known}
        if "readme" not in manifest.about:
            usual = (name for name in _READMES if os.path.isfile(os.path.join(self.directory, name)))
            package["readme"] = next(usual, "")
        package |= zip(("version-major", "version-minor", "version-patch"), numbers.split("."), strict=True)
        package |= {"name": manifest.name, "version": manifest.version, "version-pre": prerelease}
        env = {f"CARGO_PKG_{key.upper().replace('-', '_')}": value for key, value in package.items()}
        env["CARGO_MANIFEST_DIR"] = self.directory
        env["CARGO_MANIFEST_PATH"] = os.path.join(self.directory, "Cargo.toml")
        env["CARGO_CRATE_NAME"] = self.name
        if target.kind in ("bin", "example"):
            env["CARGO_BIN_NAME"] = target.name
        if self.id == self.build.roots[0].package:
            env["CARGO_PRIMARY_PACKAGE"] = "1"
        if target.kind in ("test", "bench"):
            workspace = self.build.workspace
            triple = triple_of(workspace.target or "")
            env["CARGO_TARGET_TMPDIR"] = os.path.join(workspace.build_dir, triple, "tmp")
            folder = os.path.join(workspace.target_dir, triple, "debug")
            for binary in self.package_targets():
                if binary.kind == "bin":
                    suffix = ".exe" if self.cfg("windows", None) else ""
                    env[f"CARGO_BIN_EXE_{binary.name}"] = os.path.join(folder, binary.name + suffix)
        return env

    def env(self, name: str) -> str | None:
        value = self._env(name)
        if not (self.is_immutable and name.startswith(("CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_"))):
            self.build.workspace.crate_queries[self.id[:], self.for_host, "env", name, None] = _hashed(value)
        return value

    def variables(self) -> dict[str, str]:
        """All that Cargo adds to the compiler's environment. It may hold secrets: never store it."""
        added: dict[str, str] = {}
        workspace = self.build.workspace
        for name, entry in Config.load(workspace.directory).table("env").items():
            entry = entry if isinstance(entry, dict) else {"value": entry}
            if entry.get("force") or name not in os.environ:
                added[name] = str(entry.get("value"))
        if self.script and self.script.output:
            added |= self.script.output.env
        return added | self._cargo_env

    def _env(self, name: str) -> str | None:
        with suppress(CbhError):
            if name in self._cargo_env:
                return self._cargo_env[name]
        if self.script and self.script.output and name in self.script.output.env:
            value = self.script.output.env[name]
            self.build.workspace.watched.env(name)
            return None if is_from_process(name, value) and not is_existing_path(value) else value
        workspace = self.build.workspace
        if name not in workspace.config.table("env"):
            return None
        entry = Config.load(workspace.directory).table("env").get(name)
        entry = entry if isinstance(entry, dict) else {"value": entry}
        value = str(entry.get("value"))
        # The process's own value would win. It may be a secret, so it counts as known only in a build.
        return value if entry.get("force") or workspace.watched.env(name) in (None, value) else None

    def compiler_path(self, path: str) -> str:
        """Cargo starts the compiler in the workspace's root, with a relative path for a package inside it."""
        root = self.build.workspace.root
        if self.id.source.startswith("path+") and is_within(self.root, root) and is_within(path, root):
            generated = self.script and self.script.output and self.script.output.env.get("OUT_DIR")
            if not (generated and is_within(path, generated)):
                return path[len(os.path.join(root, "")) :]
        return path


class Build(BuildGraph):
    """A graph with its crates. Each is made once, so crates can be compared by identity."""

    def __init__(self, workspace: WorkspaceSettings, roots: tuple[BuildRoot, ...]) -> None:
        super().__init__(workspace, roots)
        self._crates: dict[tuple[PackageId, bool, Target | None, bool], CargoCrate] = {}

    def crate(
        self, package: PackageId, for_host: bool, target: Target | None = None, is_test: bool = False
    ) -> CargoCrate:
        """With no target, the package's library."""
        key = package, for_host, target, is_test
        if key not in self._crates:
            self._crates[key] = CargoCrate(self, *key)
        return self._crates[key]

    def pin(self, crate: CargoCrate) -> PackageId:
        package = self.pinned(crate.id)
        self._crates.setdefault((package, crate.for_host, None, False), crate)
        return package

    def _resolve_again(self) -> None:
        super()._resolve_again()
        for crate in self._crates.values():
            crate.forget_graph()


def _hashed(value: str | None) -> str | None:
    return None if value is None else short_hash(value)

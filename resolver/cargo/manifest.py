"""A Cargo.toml, with inherited values and defaults filled in."""

import marshal
import os
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from grammar.errors import InputError
from resolver.cargo.semver import check_requirement, is_version
from resolver.filesystem import Table
from resolver.logins import without_logins

T = TypeVar("T")

PUBLIC_REGISTRY = "crates-io"  # Cargo's name for it, and our `source` for its packages
DependencyKind = Literal["normal", "dev", "build"]
TargetKind = Literal["lib", "proc-macro", "build", "bin", "test", "example", "bench"]
TARGET_KINDS: tuple[TargetKind, ...] = ("bin", "test", "example", "bench")
_EDITIONS = ("2015", "2018", "2021", "2024")
_DEPENDENCY_TABLES: dict[str, DependencyKind] = {
    "dependencies": "normal",
    "dev-dependencies": "dev",
    "build-dependencies": "build",
}
ABOUT = ("description", "homepage", "repository", "license", "license-file", "rust-version", "readme")
_TYPE_NAMES: dict[type, str] = {str: "a string", bool: "true or false", list: "an array", dict: "a table"}


class Dependency(NamedTuple):
    name: str  # the key in the manifest, which features refer to
    package: str
    requirement: str = ""
    # PUBLIC_REGISTRY, `named+<registry>`, `registry+<url>`, `sparse+<url>`, `git+<url>` or `path+<folder>`
    source: str = PUBLIC_REGISTRY
    kind: DependencyKind = "normal"
    platform: str | None = None
    optional: bool = False
    default_features: bool = True
    features: tuple[str, ...] = ()
    is_renamed: bool = False


class Target(NamedTuple):
    kind: TargetKind
    name: str
    path: str  # relative to the package
    edition: int
    required_features: tuple[str, ...] = ()


class Manifest(NamedTuple):
    name: str
    version: str
    edition: int
    about: dict[str, str]  # description, authors, license and the like
    features: dict[str, tuple[str, ...]]  # with the implicit features of optional dependencies
    dependencies: tuple[Dependency, ...]
    lib: Target | None
    build_script: str | None
    declared: dict[TargetKind, list[Target]]  # a path is empty where the manifest gives none
    discovers: tuple[TargetKind, ...]  # the kinds of target that are also found by their place
    had_logins: tuple[str, ...] = ()  # the keys of `about` from which a login was taken out

    @property
    def is_proc_macro(self) -> bool:
        return self.lib is not None and self.lib.kind == "proc-macro"

    def pack(self) -> bytes:
        declared = {kind: list(map(tuple, targets)) for kind, targets in self.declared.items()}
        dependencies = tuple(map(tuple, self.dependencies))
        lib = self.lib and tuple(self.lib)
        plain: Any = (*self[:5], dependencies, lib, self.build_script, declared, *self[9:])
        return marshal.dumps(plain)

    @classmethod
    def unpack(cls, data: bytes) -> "Manifest":
        plain = cls(*marshal.loads(data))
        return plain._replace(
            dependencies=tuple(map(Dependency._make, plain.dependencies)),
            lib=plain.lib and Target._make(plain.lib),
            declared={kind: list(map(Target._make, targets)) for kind, targets in plain.declared.items()},
        )


class Fields:
    """A TOML table whose values are checked as they are taken, so an error names the file and key."""

    __slots__ = ("path", "prefix", "values")

    def __init__(self, values: Table, path: str, prefix: str = "") -> None:
        self.values = values
        self.path = path
        self.prefix = prefix

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.path}: `{self.prefix}{key}` {problem}")

    def get(self, key: str, default: T) -> T:
        """The default also gives the type. Old manifests spell a key's `-` as `_`."""
        values = self.values
        if key not in values and (key := key.replace("-", "_")) not in values:
            return default
        value: T = values[key]
        if type(value) is not type(default):
            raise self.error(key, f"must be {_TYPE_NAMES[type(default)]}")
        return value

    def table(self, key: str) -> "Fields":
        return Fields(self.get(key, {}), self.path, f"{self.prefix}{key}.")

    def tables(self, key: str) -> list["Fields"]:
        return [Fields(values, self.path, f"{self.prefix}{key}.") for values in self._array(key, dict)]

    def strings(self, key: str) -> tuple[str, ...]:
        return tuple(self._array(key, str))

    def _array(self, key: str, item_type: type) -> list[Any]:
        items: list[Any] = self.get(key, [])
        for item in items:
            if type(item) is not item_type:
                raise self.error(key, f"must be an array in which each entry is {_TYPE_NAMES[item_type]}")
        return items


def registry_source(url: str) -> str:
    """One spelling for a registry, however a lockfile, a manifest or an index gives it."""
    url = without_logins(url).removeprefix("registry+").rstrip("/")
    if url.endswith("/rust-lang/crates.io-index"):
        return PUBLIC_REGISTRY
    return url if url.startswith("sparse+") else f"registry+{url}"


def git_source(entry: Fields) -> str:
    references = [f"?{key}={value}" for key in ("branch", "tag", "rev") if (value := entry.get(key, ""))]
    return f"git+{without_logins(entry.get('git', ''))}{''.join(references[:1])}"


def _source(entry: Fields, is_published: bool) -> str:
    values = entry.values
    if "git" in values and not is_published:
        return git_source(entry)
    if "path" in values and not is_published:
        return "path+" + os.path.normpath(os.path.join(os.path.dirname(entry.path), entry.get("path", "")))
    if "registry-index" in values:
        return registry_source(entry.get("registry-index", ""))
    registry = entry.get("registry", PUBLIC_REGISTRY)
    return registry if registry == PUBLIC_REGISTRY else f"named+{registry}"


def _entry(table: Fields, name: str) -> Fields:
    value = table.values[name]
    return (
        Fields({"version": value}, table.path, f"{table.prefix}{name}.")
        if isinstance(value, str)
        else table.table(name)
    )


def read_dependency(table: Fields, name: str, is_published: bool = False) -> Dependency:
    entry = _entry(table, name)
    if requirement := entry.get("version", ""):
        try:
            check_requirement(requirement)
        except InputError as error:
            raise table.error(name, f"has a bad version: {error}") from None
    return Dependency(
        name,
        entry.get("package", name),
        requirement,
        _source(entry, is_published),
        optional=entry.get("optional", False),
        default_features=entry.get("default-features", True),
        features=entry.strings("features"),
        is_renamed="package" in entry.values,
    )


def feature_table(
    declared: dict[str, tuple[str, ...]], dependencies: tuple[Dependency, ...]
) -> dict[str, tuple[str, ...]]:
    """An optional dependency is a feature too, unless some feature names it with `dep:`."""
    named = {value for values in declared.values() for value in values}
    optional = (dependency.name for dependency in dependencies if dependency.optional)
    return {name: (f"dep:{name}",) for name in optional if f"dep:{name}" not in named} | declared


def _inherits(value: object) -> bool:
    return isinstance(value, dict) and value.get("workspace") is True


def _dependencies(
    top: Fields, workspace: Callable[[], Fields], edition: int, is_published: bool
) -> tuple[Dependency, ...]:
    found = []
    conditional = top.table("target")
    for platform, section in [(None, top), *((key, conditional.table(key)) for key in conditional.values)]:
        for heading, kind in _DEPENDENCY_TABLES.items():
            table = section.table(heading)
            for name, value in table.values.items():
                dependency = read_dependency(table, name, is_published)
                if _inherits(value):
                    shared = workspace().table("dependencies")
                    if name not in shared.values:
                        raise table.error(name, f"is inherited, but {shared.path} does not define it")
                    base = read_dependency(shared, name)
                    wants_defaults = table.table(name).get("default-features", base.default_features)
                    dependency = base._replace(
                        optional=dependency.optional,
                        features=base.features + dependency.features,
                        # Before edition 2024, a member can turn default features on but not off.
                        default_features=wants_defaults or (base.default_features and edition < 2024),
                    )
                found.append(Dependency(*dependency[:4], kind, platform, *dependency[6:]))
    return tuple(found)


def _edition(table: Fields, default: int) -> int:
    edition = table.get("edition", str(default))
    if edition not in _EDITIONS:
        raise table.error("edition", f"is {edition!r}; the editions are {', '.join(_EDITIONS)}")
    return int(edition)


def _target(kind: TargetKind, table: Fields, edition: int) -> Target:
    path = table.get("path", "")
    return Target(
        kind,
        table.get("name", ""),
        path and os.path.normpath(path),
        _edition(table, edition),
        table.strings("required-features"),
    )


def _lib(top: Fields, package: Fields, edition: int, has_file: Callable[[str], bool]) -> Target | None:
    usual = os.path.join("src", "lib.rs")
    if "lib" not in top.values and not (package.get("autolib", True) and has_file(usual)):
        return None
    table = top.table("lib")
    is_proc_macro = table.get("proc-macro", False) or "proc-macro" in table.strings("crate-type")
    lib = _target("proc-macro" if is_proc_macro else "lib", table, edition)
    name = lib.name or package.get("name", "").replace("-", "_")
    legacy = os.path.join("src", f"{name}.rs")
    path = lib.path or (legacy if edition == 2015 and not has_file(usual) and has_file(legacy) else usual)
    return lib._replace(name=name, path=path)


def _package_table(top: Fields, workspace: Callable[[], Fields]) -> Fields:
    own = top.table("project" if "project" in top.values else "package")
    values = dict(own.values)
    for key, value in own.values.items():
        if key != "metadata" and _inherits(value):
            shared = workspace().table("package")
            if key not in shared.values:
                raise own.error(key, f"is inherited, but {shared.path} does not define it")
            values[key] = shared.values[key]
            if key in ("readme", "license-file") and isinstance(values[key], str):
                file = os.path.join(os.path.dirname(shared.path), values[key])
                values[key] = os.path.relpath(file, os.path.dirname(top.path))
    return Fields(values, top.path, own.prefix)


def is_package(top: Fields) -> bool:
    return "package" in top.values or "project" in top.values


def read_manifest(
    top: Fields, workspace: Callable[[], Fields], has_file: Callable[[str], bool], is_published: bool
) -> Manifest:
    """`workspace` gives the root's `[workspace]` table; `has_file` takes a path within the package."""
    if not is_package(top):
        raise top.error("package", "is missing")
    package = _package_table(top, workspace)
    name, version = package.get("name", ""), package.get("version", "0.0.0")
    if not name:
        raise package.error("name", "is missing")
    if not is_version(version):
        raise package.error("version", f"is {version!r}, not a version such as 1.2.3")
    edition = _edition(package, 2015)
    about = {key: value for key in ABOUT if isinstance(value := package.values.get(key), str)}
    had_logins = tuple(key for key, value in about.items() if without_logins(value) != value)
    about |= {key: without_logins(about[key]) for key in had_logins}
    about["authors"] = ":".join(package.strings("authors"))
    about |= {key: package.get(key, "") for key in ("default-run", "links")}
    if isinstance(has_readme := package.values.get("readme"), bool):
        about["readme"] = "README.md" if has_readme else ""
    build = package.values.get("build")
    if not isinstance(build, str):
        build = "build.rs" if build or (build is None and has_file("build.rs")) else None
    dependencies = _dependencies(top, workspace, edition, is_published)
    features = top.table("features")
    declared = {kind: [_target(kind, table, edition) for table in top.tables(kind)] for kind in TARGET_KINDS}
    return Manifest(
        name,
        version,
        edition,
        about,
        feature_table({key: features.strings(key) for key in features.values}, dependencies),
        dependencies,
        _lib(top, package, edition, has_file),
        build and os.path.normpath(build),
        declared,
        tuple(
            kind
            for kind, switch in zip(TARGET_KINDS, ("bins", "tests", "examples", "benches"), strict=True)
            if package.get(f"auto{switch}", edition > 2015 or not declared[kind])
        ),
        had_logins,
    )


def fold_name(name: str) -> str:
    """A registry counts names as one if they differ only in case, or in `-` and `_`."""
    return name.replace("-", "_").lower()

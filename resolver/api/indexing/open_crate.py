"""A crate as every workspace has it: its features, and what build scripts decide, are left open."""

from grammar.errors import CbhError
from resolver.cargo import CargoCrate
from resolver.cargo.platforms import BUILT_IN

_DOCUMENTATION_ONLY = ("docsrs", "doc_cfg")


class DependencyThatIsOff:
    """An optional dependency that is off. It has a name, and nothing is fetched for it."""

    version = ""
    edition = 2015
    is_proc_macro = False
    is_immutable = True
    is_from_registry = False

    def __init__(self, name: str, package: str) -> None:
        self.name = name
        self.package = package
        self.dependencies: dict[str, DependencyThatIsOff] = {}

    @property
    def root(self) -> str:
        raise CbhError(f"the dependency {self.package} is not built")

    def cfg(self, name: str, value: str | None) -> bool | None:
        return None

    def env(self, name: str) -> str | None:
        return None

    def compiler_path(self, path: str) -> str:
        return path


class OpenCrate:
    """Implements `expander.crates.Crate`. Dependencies are as the workspace builds them."""

    def __init__(self, crate: CargoCrate, narrow: bool, with_tests: bool) -> None:
        self._with_tests = with_tests
        self._crate = crate
        self._open_features = crate.features if narrow else crate.manifest.features
        self._platform = crate.build.workspace.platform(for_host=False)
        self.name, self.package, self.version = crate.name, crate.package, crate.version
        self.root, self.edition = crate.root, crate.edition
        self.is_proc_macro, self.is_immutable = crate.is_proc_macro, crate.is_immutable
        self.is_from_registry = crate.is_from_registry
        self.compiler_path = crate.compiler_path
        self.dependencies: dict[str, CargoCrate | DependencyThatIsOff] = {}
        for dependency in crate.manifest.dependencies:
            if dependency.kind == "normal" or (with_tests and dependency.kind == "dev"):
                name = dependency.name.replace("-", "_")
                self.dependencies[name] = DependencyThatIsOff(name, dependency.package)
        self.dependencies.update(crate.dependencies)

    def cfg(self, name: str, value: str | None) -> bool | None:
        if name == "feature":
            return None if value in self._open_features else False
        if name == "test" and self._with_tests:
            return None
        if name == "proc_macro":
            return self.is_proc_macro
        holds = self._platform.holds(name, value)
        return holds if holds or name in BUILT_IN or name in _DOCUMENTATION_ONLY else None

    def env(self, name: str) -> str | None:
        return self._crate.env(name)

"""What Cargo's manifests add to the explanation of a missing macro."""

from __future__ import annotations

from typing import TYPE_CHECKING

from expander.crates import Crate
from resolver.cargo import CargoCrate

if TYPE_CHECKING:
    from expander.diagnose.no_match import Cause


class CargoPackages:
    """Implements `expander.diagnose.unresolved.Packages`."""

    def is_at_hand(self, crate: Crate) -> bool:
        if not isinstance(crate, CargoCrate) or not crate.is_immutable:
            return True
        return crate.id.is_known and bool(crate.build.facts(crate.id).manifest)

    def why_absent(self, crate: Crate, dependency: str) -> Cause | None:
        from expander.diagnose.no_match import Cause

        if not isinstance(crate, CargoCrate):
            return None
        for declared in crate.manifest.dependencies:
            name = declared.name
            if name.replace("-", "_") != dependency:
                if declared.is_renamed and declared.package.replace("-", "_") == dependency:
                    text = f"Cargo.toml renames `{declared.package}` to `{name}`"
                    return Cause("renamed-dependency", text, f"write `{name.replace('-', '_')}::`")
            elif declared.kind != "normal":
                flag = ", or expand with `--tests`" if declared.kind == "dev" else ""
                text = f"`{name}` is only a {declared.kind}-dependency"
                return Cause("missing-dependency", text, f"move it to `[dependencies]`{flag}")
            elif declared.optional:
                features = crate.manifest.features
                feature = next((key for key, values in features.items() if f"dep:{name}" in values), name)
                text = f"`{name}` is an optional dependency, and its feature `{feature}` is off"
                return Cause("feature-off", text, f"expand with `--features {feature}`")
            elif declared.platform:
                text = f"`{name}` is a dependency only for `{declared.platform}`"
                return Cause("cfg-off", text, "put the call under the same `cfg`, or expand with `--target`")
        return None

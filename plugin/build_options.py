"""The options with which expand, lint, snapshot and inline choose a build."""

from typing import Annotated

from plugin.operation import Arg

Features = Annotated[tuple[str, ...], Arg("Features to turn on.", flags=("-F",))]
AllFeatures = Annotated[bool, Arg("Turn on every feature.")]
NoDefaultFeatures = Annotated[bool, Arg("Turn off the default features.")]
Target = Annotated[str | None, Arg("The target triple. Default: the host's.", metavar="TRIPLE")]
Cfgs = Annotated[tuple[str, ...], Arg('Set `name` or `name="value"`.', metavar="SPEC")]
Offline = Annotated[bool, Arg("Never download a missing source.")]

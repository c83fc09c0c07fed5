"""Ties the resolver's downloads to the caller of an operation."""

from plugin.operation import Context
from resolver.cargo import Hooks

_INTRODUCTION_TIMEOUT = 120.0


def hooks_for(context: Context) -> Hooks:
    def introduce_registry(crate: str) -> None:
        from plugin.runner.cargo import execute
        from plugin.runner.guard import Command, Option

        # Whether it worked shows in Cargo's home, so the result is not needed.
        command = Command("info", (Option("--registry", "crates-io"),), (crate,))
        execute(command, context, _INTRODUCTION_TIMEOUT)

    return Hooks(context.progress, context.cancelled, introduce_registry)

"""`cargo add NAME@latest`. Without a version, Cargo leaves a dependency at the one that it has."""

from plugin.hooks import hooks_for
from plugin.operation import Context
from plugin.runner.guard import Command, RefusedError
from resolver.cargo import BuildOptions, Workspace


def with_versions(command: Command, context: Context) -> Command:
    if command.has("--registry", "--git", "--path"):
        raise RefusedError("`@latest` is for the public registry or its mirror. Give the version instead.")
    options = BuildOptions(offline=command.has("--offline", "--frozen"), read_only=context.read_only)
    packages = Workspace.around(context.cwd, options, hooks_for(context)).packages

    def pinned(spec: str) -> str:
        if not spec.endswith("@latest"):
            return spec
        return spec.removesuffix("latest") + packages.choose(spec).version.partition("+")[0]

    return command._replace(operands=tuple(map(pinned, command.operands)))

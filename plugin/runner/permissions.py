"""What the guard cannot tell from a command's words: whether it writes, and what `clean` would delete."""

import os
import re

from plugin.operation import Context
from plugin.runner.cargo_process import run_once
from plugin.runner.guard import Command, Option, RefusedError, contains

_CACHE_TAG = b"Signature: 8a477f597d28d172789f06886806bc55"


def without_writing(command: Command) -> Command:
    if command.is_inquiry:
        return command
    if command.subcommand in ("tree", "metadata"):
        return command.without("--frozen").with_options(Option("--frozen"))
    if command.subcommand == "fmt" and (command.has("--check") or "--check" in command.trailing):
        if any(word.startswith("--config=") and "emit_mode" in word for word in command.trailing):
            raise RefusedError("`emit_mode` is refused: it overrides --check, and this session is read-only.")
        return command
    raise RefusedError(
        f"`cargo {command.subcommand}` is refused: it writes files, and this session is read-only. "
        "`/permission workspace-write` allows it. `tree`, `metadata` and `fmt --check` work as it is."
    )


def refuse_foreign_target(command: Command, context: Context, timeout: float) -> None:
    """Configuration can make any folder the target directory, and `clean` deletes it whole."""
    import json

    inquiry = Command("metadata", (Option("--no-deps"), *command.only("--manifest-path")))
    described = run_once(inquiry, context, timeout)
    if not described.ok:
        raise RefusedError(
            f"`cargo clean` is refused: what it would delete is unknown.\n{described.stderr.strip()}"
        )
    metadata = json.loads(described.stdout)
    root = metadata["workspace_root"]
    for folder in filter(None, (metadata["target_directory"], metadata.get("build_directory"))):
        if folder == os.path.join(root, "target") or not os.path.exists(folder):
            continue
        if contains(folder, root) or not _made_by_cargo(folder):
            raise RefusedError(
                f"`cargo clean` is refused: it would delete {folder}, which Cargo did not create. "
                "Check build.target-dir in .cargo/config.toml and CARGO_TARGET_DIR."
            )


def _made_by_cargo(folder: str) -> bool:
    try:
        with open(os.path.join(folder, "CACHEDIR.TAG"), "rb") as tag:
            return bool(re.match(_CACHE_TAG + rb"\s+#.* created by cargo", tag.read(200)))
    except OSError:
        return False

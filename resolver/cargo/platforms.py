"""The cfgs that rustc defines for a target, known without running it, and `cfg(…)` tests on them."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from expander.incremental.inputs import Inputs, read_bytes
from grammar.cfg import Cfg, all_of, any_of, constant, negation, option
from grammar.errors import InputError

CfgOption = tuple[str, str | None]  # a name and its value, as a key for the set of those that are on

TABLE = os.path.join(os.path.dirname(__file__), "platforms.tsv")
_MACHINE = ("target_arch", "target_endian", "target_pointer_width", "target_has_atomic", "target_feature")
_SYSTEM = ("target_vendor", "target_os", "target_env", "target_abi", "target_family", "panic")
COLUMNS = _MACHINE + _SYSTEM
_LISTS = ("target_has_atomic", "target_feature", "target_family")

# Names that only the compiler or Cargo defines.
BUILT_IN = frozenset(
    (
        *COLUMNS,
        *("unix", "windows", "test", "doc", "doctest", "proc_macro", "debug_assertions", "overflow_checks"),
        *("clippy", "rustfmt", "miri", "sanitize", "ub_checks", "target_thread_local", "relocation_model"),
        *("target_has_atomic_load_store", "target_has_atomic_equal_alignment"),
    )
)


def triple_of(target: str) -> str:
    return os.path.basename(target).removesuffix(".json")


class Platform(NamedTuple):
    target: str  # a triple, or the path of a JSON specification
    cfgs: frozenset[CfgOption]
    flags: tuple[str, ...]  # rustc's, which `cfgs` already reflects
    more_features: bool  # the flags turn on target features that only the compiler can list

    def holds(self, name: str, value: str | None) -> bool | None:
        if (name, value) in self.cfgs:
            return True
        return None if self.more_features and name == "target_feature" and value != "crt-static" else False

    def selects(self, condition: str) -> bool:
        """Whether a `[target.<condition>]` table applies."""
        if not condition.startswith("cfg("):
            return condition == triple_of(self.target)
        return bool(parse_target_cfg(condition).holds(lambda name, value: (name, value) in self.cfgs))


def parse_target_cfg(condition: str) -> Cfg:
    """Cargo's `cfg(…)`, which is simpler than Rust's. Loading the lexer for it would slow every start."""
    import re

    words = re.findall(r'"[^"]*"|[\w#]+|\S', condition)[::-1]
    try:
        return _predicate(words)
    except (IndexError, ValueError, RecursionError):
        raise InputError(f"the target condition {condition!r} is not a valid cfg(…)") from None


def _predicate(words: list[str]) -> Cfg:
    """Takes one from the end of `words`, which are in reverse."""
    name = words.pop()
    if words[-1] == "=":
        words.pop()
        return option(name.removeprefix("r#"), words.pop().strip('"'))
    if words[-1] != "(":
        return (
            constant(name == "true", name) if name in ("true", "false") else option(name.removeprefix("r#"))
        )
    words.pop()
    operands = []
    while words[-1] != ")":
        operands.append(_predicate(words))
        if words[-1] != ")" and words.pop() != ",":
            raise ValueError
    words.pop()
    if name in ("all", "any"):
        return all_of(operands) if name == "all" else any_of(operands)
    if name not in ("not", "cfg") or len(operands) != 1:
        raise ValueError
    return negation(operands[0]) if name == "not" else operands[0]


def rustup_home(inputs: Inputs) -> str:
    return inputs.env("RUSTUP_HOME") or os.path.expanduser(os.path.join("~", ".rustup"))


def host_triple(inputs: Inputs | None = None) -> str:
    """rustup's default toolchain may be for another platform than Python is, as `windows-gnu` is."""
    inputs = inputs or Inputs()
    path = os.path.join(rustup_home(inputs), "settings.toml")
    lines = (inputs.read(path) or b"").decode(errors="replace").splitlines()
    settings = {key.strip(): value.strip(" \"'") for key, _, value in (line.partition("=") for line in lines)}
    for name in (
        inputs.env("RUSTUP_TOOLCHAIN"),
        *map(settings.get, ("default_toolchain", "default_host_triple")),
    ):
        parts = (name or "").split("-")  # as in nightly-2025-01-01-x86_64-pc-windows-gnu
        for place, part in enumerate(parts[1:], 1):
            if part in ("pc", "apple", "unknown"):
                return "-".join(parts[place - 1 :])
    return _pythons_triple()


def _pythons_triple() -> str:
    if sys.platform == "win32":
        machine = os.environ.get("PROCESSOR_ARCHITECTURE", "amd64").lower()
    else:
        machine = os.uname().machine
    arch = {"amd64": "x86_64", "arm64": "aarch64", "x86": "i686", "ppc64le": "powerpc64le"}.get(
        machine, machine
    )
    arch = {"riscv64": "riscv64gc", "armv7l": "armv7", "armv6l": "arm", "ppc64": "powerpc64"}.get(arch, arch)
    system = sys.platform.rstrip("0123456789")
    if system == "linux":
        libc = "musl" if "musl" in getattr(sys.implementation, "_multiarch", "") else "gnu"
        return f"{arch}-unknown-linux-{libc}{'eabihf' if arch.startswith('arm') else ''}"
    known = {"darwin": "apple-darwin", "win": "pc-windows-msvc", "android": "linux-android"}
    return f"{arch}-{known.get(system, f'unknown-{system}')}"


def _row(triple: str) -> list[str]:
    table = (read_bytes(TABLE) or b"").decode()

    def after(text: str) -> list[str]:
        return table.partition(text)[2].partition("\n")[0].rstrip("\r").split("\t")[-len(COLUMNS) :]

    if f"\n{triple}\t" in table:
        return after(f"\n{triple}\t")
    # A target that is newer than the table: its processor and its system are each known from others.
    arch, _, system = triple.partition("-")
    if f"\n{arch}-" in table and f"-{system}\t" in table:
        like = f"\n{arch}-unknown-linux" if f"\n{arch}-unknown-linux" in table else f"\n{arch}-"
        return after(like)[: len(_MACHINE)] + after(f"-{system}\t")[len(_MACHINE) :]
    from difflib import get_close_matches

    near = get_close_matches(triple, [line.partition("\t")[0] for line in table.splitlines()[1:]])
    raise InputError(f"unknown target {triple!r}" + (f"; the nearest are {', '.join(near)}" if near else ""))


def _custom_row(path: str) -> list[str]:
    import json

    data = read_bytes(path)
    if data is None:
        raise InputError(f"the target specification {path} does not exist")
    try:
        spec = json.loads(data)
        width = int(spec["target-pointer-width"])
        widest = spec.get("max-atomic-width", width) if spec.get("atomic-cas", True) else 0
        atomics = [str(bits) for bits in (8, 16, 32, 64, 128) if bits <= widest]
        if width <= widest:
            atomics.append("ptr")
        family = spec.get("target-family", [])
        return [
            *(spec["arch"], spec.get("target-endian", "little"), str(width), ",".join(atomics)),
            ",".join(name[1:] for name in spec.get("features", "").split(",") if name.startswith("+")),
            *(
                spec.get("vendor", "unknown"),
                spec.get("os", "none"),
                spec.get("env", ""),
                spec.get("abi", ""),
            ),
            family if isinstance(family, str) else ",".join(family),
            spec.get("panic-strategy", "unwind"),
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a valid target specification: {error!r}") from None


def parse_cfg(text: str) -> CfgOption:
    name, equals, value = map(str.strip, text.partition("="))
    if not name.removeprefix("r#").isidentifier():
        raise InputError(f'{text!r} is not a cfg: write name or name="value"')
    return name.removeprefix("r#"), value.removeprefix('"').removesuffix('"') if equals else None


def _settings(flags: Sequence[str]) -> Iterable[tuple[str, str]]:
    """`--cfg x` as ("cfg", "x") and `-C a=b` as ("a", "b"), however they are spelled."""
    rest = iter(flags)
    for flag in rest:
        if flag == "-O":
            yield "opt-level", "3"
        for prefix in ("--cfg", "--codegen", "-C"):
            if flag.startswith(prefix):
                text = flag[len(prefix) :].removeprefix("=") or next(rest, "")
                key, _, value = ("cfg", "", text) if prefix == "--cfg" else text.partition("=")
                yield key.replace("_", "-"), value


def platform(target: str, flags: Sequence[str] = ()) -> Platform:
    is_custom = target.endswith(".json")
    cfgs: set[CfgOption] = set()
    for name, cell in zip(COLUMNS, _custom_row(target) if is_custom else _row(target), strict=True):
        cfgs.update((name, value) for value in (filter(None, cell.split(",")) if name in _LISTS else [cell]))
    cfgs.update((family, None) for family in ("unix", "windows") if ("target_family", family) in cfgs)
    more_features = is_custom
    settings = list(_settings(flags))
    for key, value in settings:
        if key == "cfg":
            cfgs.add(parse_cfg(value))
        elif key == "panic":
            cfgs = {cfg for cfg in cfgs if cfg[0] != "panic"} | {("panic", value)}
        elif key == "target-cpu":
            more_features = True
        elif key == "target-feature":
            for change in value.split(","):
                (cfgs.add if change.startswith("+") else cfgs.discard)(("target_feature", change[1:]))
                more_features |= change.startswith("+") and change != "+crt-static"
    last = dict(settings)
    by_default = "on" if last.get("opt-level", "0") == "0" else "off"
    if last.get("debug-assertions", by_default) in ("", "y", "yes", "on", "true"):
        cfgs.add(("debug_assertions", None))
    return Platform(target, frozenset(cfgs), tuple(flags), more_features)

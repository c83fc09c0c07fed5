"""The subcommands and flags that the guard lets through, and why it refuses the best-known others."""

from typing import Literal

# What a flag takes. A "text" can only ever be compared or printed by Cargo; the other kinds are checked.
Takes = Literal["nothing", "text", "optional text", "name", "target", "path", "vcs", "git", "color", "format"]
Flags = dict[str, Takes]


def _switches(spellings: str) -> Flags:
    return dict.fromkeys(spellings.split(), "nothing")


def _texts(spellings: str) -> Flags:
    return dict.fromkeys(spellings.split(), "text")


_COMMON: Flags = {
    **_switches("-v --verbose -q --quiet -h --help --locked --offline --frozen"),
    "--color": "color",
}
_MANIFEST: Flags = {**_COMMON, "--manifest-path": "path"}
_PACKAGE: Flags = {"-p": "optional text", "--package": "optional text"}
_WORKSPACE: Flags = {**_PACKAGE, **_switches("--workspace --all"), "--exclude": "text"}
_FEATURES: Flags = {**_texts("-F --features"), **_switches("--all-features --no-default-features")}
_PROFILE: Flags = {**_switches("-r --release"), "--profile": "name", "--target": "target"}
_DRY_RUN = _switches("-n --dry-run")
_COMPILE: Flags = {
    **_MANIFEST,
    **_WORKSPACE,
    **_FEATURES,
    **_PROFILE,
    **_switches("--lib --bins --examples --tests --benches --all-targets --keep-going --timings"),
    **_switches("--ignore-rust-version --future-incompat-report"),
    **dict.fromkeys(("--bin", "--example", "--test", "--bench"), "optional text"),
    **_texts("-j --jobs"),
    "--message-format": "format",
    "--target-dir": "path",
}
_TEST: Flags = {**_COMPILE, **_switches("--no-run --no-fail-fast --doc")}
_FIX: Flags = {**_COMPILE, **_switches("--broken-code --allow-no-vcs --allow-dirty --allow-staged")}
_SECTION: Flags = {**_MANIFEST, **_PACKAGE, **_DRY_RUN, **_switches("--dev --build"), "--target": "text"}
_NEW: Flags = {**_COMMON, **_switches("--bin --lib"), **_texts("--edition --name --registry"), "--vcs": "vcs"}

SUBCOMMANDS: dict[str, Flags] = {
    "build": _COMPILE,
    "check": _COMPILE,
    "test": _TEST,
    "bench": _TEST,
    "run": _COMPILE,
    "fmt": {**_MANIFEST, **_PACKAGE, **_switches("--all --check --version"), "--message-format": "text"},
    "clippy": {**_FIX, **_switches("--fix --no-deps -V --version"), "--explain": "name"},
    "fix": {**_FIX, **_switches("--edition --edition-idioms")},
    "doc": {**_COMPILE, **_switches("--no-deps --document-private-items")},
    "add": {
        **_SECTION,
        **_FEATURES,
        **_switches("--default-features --optional --no-optional --ignore-rust-version"),
        **_texts("--rename --branch --tag --rev"),
        "--registry": "name",
        "--path": "path",
        "--git": "git",
    },
    "remove": _SECTION,
    "update": {
        **_MANIFEST,
        **_PACKAGE,
        **_DRY_RUN,
        **_switches("--recursive --aggressive -w --workspace --ignore-rust-version"),
        "--precise": "text",
    },
    "fetch": {**_MANIFEST, "--target": "target"},
    "tree": {
        **_MANIFEST,
        **_WORKSPACE,
        **_FEATURES,
        **_switches("--no-dedupe -d --duplicates --duplicate"),
        **_texts("-e --edges --prune --depth --prefix --charset -f --format"),
        **dict.fromkeys(("-i", "--invert"), "optional text"),
        "--target": "target",
    },
    "metadata": {
        **_MANIFEST,
        **_FEATURES,
        "--no-deps": "nothing",
        "--format-version": "text",
        "--filter-platform": "target",
    },
    "clean": {**_MANIFEST, **_PACKAGE, **_PROFILE, **_DRY_RUN, **_switches("--doc --workspace")},
    "new": _NEW,
    "init": _NEW,
}
COMPILING = frozenset(("build", "check", "test", "bench", "run", "clippy", "fix", "doc"))

# Configuration can redefine these, so Cargo is only ever given the full name.
ABBREVIATIONS = {"b": "build", "c": "check", "d": "doc", "r": "run", "t": "test", "rm": "remove"}

# What may follow `--`.
LINT_LEVELS: Flags = dict.fromkeys(
    ("-A", "--allow", "-W", "--warn", "--force-warn", "-D", "--deny", "-F", "--forbid", "--cap-lints"), "name"
)
CLIPPY_OPTIONS: Flags = {**LINT_LEVELS, "--no-deps": "nothing"}
RUSTFMT_OPTIONS: Flags = {
    **_switches("--check -l --files-with-diff -v --verbose -q --quiet -h --help"),
    **_texts("--edition --style-edition --emit --color --config"),
    "--config-path": "path",
}

OUTWARD = {
    "publish": "uploads a crate, which cannot be undone",
    "yank": "changes a published crate",
    "owner": "changes who owns a published crate",
    "login": "stores a registry token",
    "logout": "removes a registry token",
    "install": "installs a program outside the workspace",
    "uninstall": "removes a program outside the workspace",
}
# No alias or plugin can take these names.
BUILT_IN = {
    *SUBCOMMANDS,
    *OUTWARD,
    "rustc",
    "rustdoc",
    "vendor",
    "package",
    "pkgid",
    "search",
    "info",
    "help",
}
BUILT_IN |= {"version", "config", "report", "generate-lockfile", "locate-project", "read-manifest"}
BUILT_IN = (BUILT_IN | {"verify-project", "git-checkout"}) - {"fmt", "clippy"}
INSTEAD = {
    "help": "Use `--help` after the subcommand.",
    "rustc": "Use `build` or `check`, and `cargo_expand` (`cbh expand`) to see macros expanded.",
    "expand": "Use `cargo_expand` (`cbh expand`).",
    "rustdoc": "Use `doc`.",
    "version": "`cbh doctor` shows the versions.",
    "generate-lockfile": "Use `fetch` or `update`.",
    "nextest": "Use `test`.",
}
REFUSED_FLAGS = {
    "--config": "it can replace the compiler, linker or runner. Put settings in Cargo.toml or use a flag",
    "-Z": "unstable options can run other programs. Use the stable flags",
    "-C": "it loads another folder's configuration. Use --manifest-path or -p",
    "--open": "it starts a browser. Leave it out; the pages are written to target/doc",
    "--target-dir": "it would delete whatever folder it names. Leave it out to clean the workspace's own",
    "--index": "it names a new source of code. Use --registry with a configured registry",
}

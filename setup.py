"""Compiles the hot modules with mypyc where a C compiler works. Where none does, their source runs.

On one core that would take over two minutes, so there it needs `CBH_COMPILE=1`.
`CBH_COMPILE=0` always skips it.
"""

import glob
import math
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

COMPILED = ("grammar/**/*.py", "expander/**/*.py", "resolver/api/indexing/*.py")
# Other packages subclass or implement these, or they only run once.
INTERPRETED = ("__init__.py", "__main__.py", "crates.py", "errors.py", "terminals.py", "open_crate.py")
# mypyc is our compiler, so it is pinned. From 2.3 to at least 2.5 it miscompiles `x if a and f().b else y`
# where `b` is `Final`: it frees the call's result even when the call was skipped, and the process crashes.
MYPYC = "mypy==2.2.0"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
PART_BYTES = 2_000_000  # a C compiler needs far more memory, and more time a line, for a larger file


def can_compile() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source = os.path.join(folder, "probe.c")
        with open(source, "w", encoding="ascii") as file:
            file.write("#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return NULL; }\n")
        build = Distribution({"ext_modules": [Extension("probe", [source])]}).get_command_obj("build_ext")
        build.build_lib = build.build_temp = folder
        try:
            build.ensure_finalized()
            build.run()
        except (BaseError, CCompilerError, OSError):
            return False
    return True


def extensions() -> list[Extension]:
    from mypyc.build import mypycify

    found = [file for pattern in COMPILED for file in glob.glob(pattern, recursive=True)]
    files = [
        file
        for file in found
        if not file.endswith(INTERPRETED) and "diagnose" not in file and "trace" not in file
    ]
    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    modules = mypycify(
        [*options, *sorted(files)],
        opt_level="1",
        debug_level="0",
        multi_file=True,
        group_name="expander.compiled",
    )
    for module in modules:  # mypyc puts the group's headers in its package's folder, and its C files above it
        module.include_dirs.append(os.path.join("build", "expander"))
        # A compiler's false warning about generated code must not fail the install.
        module.extra_compile_args = [flag for flag in module.extra_compile_args if flag != "-Werror"]
        if os.name != "nt":  # or the loader would look thousands of symbols up at each start
            module.extra_compile_args.append("-fvisibility=hidden")
    modules[0].sources = joined(modules[0].sources)  # the library; the others only load it
    return modules


def joined(sources: list[str]) -> list[str]:
    """Joins the modules' C files, because each would spend long on the same large header."""
    modules = [source for source in sources if source.startswith(os.path.join("build", "__native_"))]
    modules.sort(key=os.path.getsize)
    rounds = math.ceil(sum(map(os.path.getsize, modules)) / PART_BYTES / CORES)
    count = min(rounds * CORES, len(modules))
    parts = [os.path.join("build", f"part_{number}.c") for number in range(count)]
    for number, part in enumerate(parts):
        with open(part, "w", encoding="ascii") as file:
            file.writelines(f'#include "{os.path.basename(each)}"\n' for each in modules[number::count])
    return [*(source for source in sources if source not in modules), *parts]


class BuildOnEveryCore(build_ext):
    """setuptools compiles one extension's files one after another, and nearly all of ours are in one."""

    def build_extensions(self) -> None:
        compile_files = self.compiler.compile

        def compile_at_once(sources: list[str], **options: object) -> list[str]:
            first, *others = sources
            objects = compile_files([first], **options)  # alone, because it sets the compiler up
            with ThreadPoolExecutor(CORES) as pool:
                for made in pool.map(lambda source: compile_files([source], **options), reversed(others)):
                    objects += made
            return objects

        self.compiler.compile = compile_at_once
        self.parallel = CORES  # for the small extension of each module
        super().build_extensions()


asked = os.environ.get("CBH_COMPILE")
compiles = (asked != "0" if asked else CORES > 1) and can_compile()
# An editable install is never compiled: compiled modules would hide later edits.
makes_wheel = "bdist_wheel" in sys.argv
if makes_wheel:  # setuptools would pack what an earlier build left, even a module that has since been removed
    for earlier in glob.glob(os.path.join("build", "lib*")):
        shutil.rmtree(earlier)
setup(
    setup_requires=[MYPYC] if compiles else [],
    ext_modules=extensions() if compiles and makes_wheel else [],
    cmdclass={"build_ext": BuildOnEveryCore},
)

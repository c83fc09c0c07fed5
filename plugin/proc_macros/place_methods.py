"""Whether a proc macro crate can ask where a token is, which the server answers falsely."""

import mmap
import os
import re
import struct

from expander.crates import Crate
from expander.incremental.inputs import Inputs

_SYMBOLS = rb"10proc_macro(?:NtB\w{1,4}_)?4Span(?:4(line)|6(column)|4(file)|10(local_file)|11(source_text))"
_CALLS = r"(?:[sS]pan\w*|_site)(?:\(\))?(?:\s*\.\w+\(\))*?\s*\.(line|column|file|local_file|source_text)\b"
_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_STRING_TABLE = 3


def place_method_in(library: str, crate: Crate) -> str:
    """The name of such a method of `Span`, or nothing. The linker keeps only the methods that are called.

    A library that is stripped, or built for Windows, has no symbols. Then the crate's own text is searched.
    """
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        symbols = _symbol_names(data)
    if b"10proc_macro" in symbols:
        found = re.search(_SYMBOLS, symbols)
        return found[found.lastindex or 0].decode() if found else ""
    inputs = Inputs()
    files = inputs.rust_files(os.path.dirname(crate.root))
    return next((name for path in files for name in inputs.search(path, "pan", _CALLS)), "")


def _symbol_names(data: mmap.mmap) -> bytes:
    """In ELF, std's debugging information names every method. Mach-O keeps that in other files."""
    if data[:6] != _ELF_64_LITTLE_ENDIAN:
        return b"" if data[:4] == _ELF_64_LITTLE_ENDIAN[:4] else data[:]
    start, size, count = struct.unpack_from("<Q10xHH", data, 0x28)
    sections = [struct.unpack_from("<4xI16xQQ", data, start + index * size) for index in range(count)]
    return b"".join(data[at : at + length] for kind, at, length in sections if kind == _STRING_TABLE)

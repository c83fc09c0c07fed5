"""`.crate` archives: checked, read in place, or unpacked with nothing able to leave its folder."""

import contextlib
import hashlib
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.cache_files import temporary_name
from resolver.cargo.registry import UNPACKED_MARKER, is_unpacked

# Cargo's own limits.
MAX_UNPACKED_BYTES = 512 << 20
_MAX_RATIO = 20


class DamagedArchive(CbhError):
    """An archive cannot be read or fails its checksum. Another copy of it may be sound."""


def sha256_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stem(archive: str) -> str:
    return os.path.basename(archive).removesuffix(".crate")


@contextlib.contextmanager
def _reading(archive: str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zlib.error, EOFError, FileNotFoundError, ValueError) as error:
        raise DamagedArchive(
            f"the archive {archive} is damaged ({error}); delete it and fetch it again"
        ) from None


def _files(archive: str) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's path inside the package, and its contents."""
    room = max(MAX_UNPACKED_BYTES, _MAX_RATIO * os.path.getsize(archive))
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            top, *parts = member.name.split("/")
            if top != _stem(archive) or any(
                part == ".." or "\\" in part or os.path.splitdrive(part)[0] for part in parts
            ):
                raise CbhError(f"{archive} is refused: its entry {member.name!r} lies outside the package")
            if not member.isreg() and not member.isdir():
                raise CbhError(f"{archive} is refused: its entry {member.name!r} is not a file or a folder")
            room -= member.size + tarfile.BLOCKSIZE
            if room < 0:
                raise CbhError(
                    f"{archive} is refused: it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB"
                )
            if parts and parts[-1] != UNPACKED_MARKER and (contents := tar.extractfile(member)):
                yield os.path.normpath(os.path.join(*parts)), contents


def read_file(archive: str, wanted: str) -> bytes | None:
    """Reads one file. It stops there, which is quick for a manifest since that comes early."""
    with _reading(archive):
        return next((contents.read() for path, contents in _files(archive) if path == wanted), None)


def differences(archive: str, tree: str) -> list[str]:
    """The files of an unpacked source that are not as the archive has them."""
    changed = []
    with _reading(archive):
        for path, contents in _files(archive):
            file = os.path.join(tree, path)
            if not os.path.isfile(file) or sha256_of(file) != hashlib.sha256(contents.read()).hexdigest():
                changed.append(path)
    return changed


def unpack(archive: str, checksum: str, destination: str) -> None:
    """The destination appears whole or not at all. An OSError means that it cannot be written."""
    with _reading(archive):
        if checksum and (actual := sha256_of(archive)) != checksum:
            raise DamagedArchive(
                f"{archive} has the checksum {actual}, not {checksum}; delete it and fetch it again"
            )
    staging = temporary_name(destination)
    try:
        os.makedirs(staging)
        with _reading(archive):
            for path, contents in _files(archive):
                file = os.path.join(staging, path)
                os.makedirs(os.path.dirname(file), exist_ok=True)
                with open(file, "wb") as output:
                    shutil.copyfileobj(contents, output)
        if not os.path.isfile(os.path.join(staging, "Cargo.toml")):
            raise CbhError(f"{archive} is refused: it has no Cargo.toml")
        with open(os.path.join(staging, UNPACKED_MARKER), "w", encoding="ascii") as marker:
            marker.write('{"v":1}')
        # In this order, or a copy that another process has just finished could be taken for a damaged one.
        if os.path.lexists(destination) and not is_unpacked(destination, Inputs()):
            shutil.rmtree(destination, ignore_errors=True)
        os.rename(staging, destination)
    except OSError:
        if not is_unpacked(destination, Inputs()):  # otherwise another process was quicker
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)

"""What can be downloaded: a sparse registry's index and archives, and rustdoc JSON."""

import hashlib
import json
import os
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote

from expander.incremental.inputs import Inputs, list_names, read_bytes
from grammar.errors import CbhError
from resolver.cache_files import write_atomically
from resolver.cargo.config import Config
from resolver.cargo.download_errors import DownloadFailed, NotFound
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY, fold_name, registry_source
from resolver.cargo.options import Hooks
from resolver.cargo.ownership import claim
from resolver.cargo.registry import (
    OUR_INDEX_HEADER,
    Registry,
    folder_host,
    index_path,
    index_prefix,
    is_public_folder,
    parse_index_line,
)
from resolver.cargo.semver import matches, parse_version
from resolver.filesystem import Table
from resolver.logins import without_logins

if TYPE_CHECKING:
    from resolver.cargo.network import Network

MAX_JSON_BYTES = 1 << 30
_DOCS_SERVICE = "https://docs.rs"
# No version meets this, so Cargo stops after one index file.
_PROBE = """
package = {{ name = "probe", version = "0.0.0" }}
lib.path = "none.rs"
dependencies.wanted = {{ package = {}, version = "=0.0.0-none" }}
[workspace]
"""


def _kept_config(registry: Registry, folder: str) -> bytes | None:
    return next(filter(None, map(read_bytes, registry.paths("index", folder, "config.json"))), None)


class DownloadPolicy(Protocol):
    """Whether downloads are allowed, where they go, and who hears of them. `Sources` implements it."""

    hooks: Hooks

    @property
    def writable_cache(self) -> str: ...

    def download_ban(self) -> str | None: ...


class Downloader:
    def __init__(self, policy: DownloadPolicy, config: Config) -> None:
        self._policy = policy
        self._config = config
        self._templates: dict[str, str] = {}

    @cached_property
    def _network(self) -> "Network":
        from resolver.cargo.network import Network

        return Network(self._config, self._policy.hooks)

    def _check_allowed(self, what: str, advice: str = "") -> None:
        if ban := self._policy.download_ban():
            raise CbhError(f"{what} is not on disk and cannot be downloaded, because {ban}{advice}")

    def _check_not_declined(self, package: PackageId) -> None:
        if fold_name(package.name) in map(fold_name, self._policy.hooks.declined):
            raise CbhError(
                f"{package.name} is not on disk, and its download was declined. "
                f"Typing /cargo-fetch {package.name} allows it"
            )

    def _get(self, url: str, what: str) -> bytes:
        self._check_allowed(what)
        return self._network.get(url, what)

    def _save(self, data: bytes, *parts: str) -> str:
        path = os.path.join(self._policy.writable_cache, *parts)
        claim(path)
        try:
            write_atomically(path, data)
        except OSError as error:
            # Windows cannot replace a file that is open, as it is when two processes fetch one crate.
            if read_bytes(path) != data:
                raise CbhError(f"cannot write {path}: {error.strerror}") from None
        return path

    def _public_folder(self, registry: Registry) -> str | None:
        """The folder that has the public registry's `config.json`."""
        folders = filter(is_public_folder, registry.folders(Inputs()))
        return next((folder for folder in folders if _kept_config(registry, folder)), None)

    def _learn_public_registry(self, name: str) -> None:
        """Has Cargo ask for one crate, in a home of its own, and keeps the `config.json` that it records."""
        resolve = self._policy.hooks.resolve_with_cargo
        if resolve is None:
            return
        self._policy.hooks.progress("Asking Cargo where its registry is")
        with tempfile.TemporaryDirectory(prefix="cbh-", ignore_cleanup_errors=True) as scratch:
            write_atomically(os.path.join(scratch, "Cargo.toml"), _PROBE.format(json.dumps(name)).encode())
            env = {
                "CARGO_HOME": os.path.join(scratch, "home"),
                "CARGO_REGISTRIES_CRATES_IO_PROTOCOL": "sparse",
            }
            for table in ("http", "net"):
                for key in self._config.table(table):
                    if not self._config.table(table, key):
                        name = f"CARGO_{table}_{key}".upper().replace("-", "_")
                        env[name] = self._config.text(table, key) or ""
            resolve(scratch, env)
            index = os.path.join(env["CARGO_HOME"], "registry", "index")
            for folder in list_names(index):
                if recorded := read_bytes(os.path.join(index, folder, "config.json")):
                    self._save(recorded, "registry", "index", folder, "config.json")

    def _with_login(self, source: str) -> str:
        """The address as the user configured it."""
        config = self._config
        addresses = [
            *(str(entry.get("registry", "")) for entry in config.tables("source").values()),
            *(config.text("registries", name, "index") or "" for name in config.tables("registries")),
            *(value for name, value in os.environ.items() if name.startswith("CARGO_REGISTRIES_")),
        ]
        same = (address.rstrip("/") for address in addresses if registry_source(address) == source)
        return max(same, key=len, default=source)

    def _endpoint(self, registry: Registry, name: str) -> tuple[str, str]:
        """The index's address, and the folder that takes its files."""
        self._check_allowed(name)
        if registry.served_by.startswith("sparse+"):
            return self._with_login(registry.served_by).removeprefix("sparse+"), registry.own_folder
        if registry.served_by != PUBLIC_REGISTRY:
            raise CbhError(f"{name} is not on disk, and only Cargo reads a git index; run `cargo fetch`")
        if not self._public_folder(registry):
            self._learn_public_registry(name)
        if folder := self._public_folder(registry):
            return f"https://{folder_host(folder)}", folder
        raise CbhError(
            f"{name} is not on disk, and Cargo has not reached its registry yet; run `cargo fetch`"
        )

    def _download_template(self, registry: Registry, url: str, folder: str) -> str:
        if url not in self._templates:
            kept = _kept_config(registry, folder)
            try:
                template = json.loads(kept or self._get(f"{url}/config.json", "the registry's config.json"))[
                    "dl"
                ]
                self._templates[url] = (
                    template if "{" in template else template.rstrip("/") + "/{crate}/{version}/download"
                )
            except (ValueError, KeyError, TypeError, AttributeError):
                raise DownloadFailed(
                    f"the config.json of the registry {without_logins(url)} gives no `dl` address"
                ) from None
        return self._templates[url]

    def index(self, registry: Registry, name: str) -> list[Table]:
        """Every published version, as the registry lists them now."""
        url, folder = self._endpoint(registry, name)
        for spelling in dict.fromkeys((name, name.replace("_", "-"), name.replace("-", "_"))):
            try:
                body = self._get(f"{url}/{index_path(spelling)}", f"the index of {spelling}")
            except NotFound:
                continue
            lines = without_logins(body.decode(errors="replace")).encode().splitlines()
            entries = [(entry, line) for line in lines if (entry := parse_index_line(line))]
            if not entries:
                raise DownloadFailed(
                    f"the answer of {without_logins(url)} for {spelling} is not a registry index"
                )
            pairs = b"".join(b"%s\0%s\0" % (entry["vers"].encode(), line) for entry, line in entries)
            self._save(
                OUR_INDEX_HEADER + pairs,
                "registry",
                "index",
                folder,
                ".cache",
                index_path(spelling),
            )
            return [entry for entry, _ in entries]
        raise NotFound(f"the registry has no crate named {name}")

    def indexes(self, wanted: list[tuple[Registry, str]]) -> None:
        self.index(*wanted[0])  # the first goes alone, because it may have to find the registry
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda pair: self.index(*pair), wanted[1:]))

    def newest(self, registry: Registry, name: str, requirement: str) -> Table:
        """The entry that Cargo would choose. A yanked one is given only when it is asked for exactly."""
        entries = sorted(self.index(registry, name), key=lambda entry: parse_version(entry["vers"]))
        fitting = [entry for entry in entries if matches(requirement or "*", entry["vers"])]
        fitting = fitting or ([] if requirement else entries)
        if live := [entry for entry in fitting if not entry.get("yanked")]:
            return live[-1]
        if fitting and requirement == f"={fitting[-1]['vers']}":
            return fitting[-1]
        newest = ", ".join([entry["vers"] for entry in reversed(entries) if not entry.get("yanked")][:5])
        problem = (
            f"every version of {name} that matches {requirement or '*'} is yanked"
            if fitting
            else f"no version of {name} matches {requirement}"
        )
        raise NotFound(problem + (f"; the newest are {newest}" if newest else ""))

    def archive(self, registry: Registry, package: PackageId, checksum: str) -> tuple[str, str]:
        """Downloads and checks an archive. Gives what `Registry.find` will give from now on."""
        self._check_not_declined(package)
        self._check_allowed(f"the source of {package}", "; `cargo fetch` gets a project's dependencies")
        url, folder = self._endpoint(registry, package.name)
        if not checksum:
            entry = registry.entry(package, Inputs(), folder) or self.newest(
                registry, package.name, f"={package.version}"
            )
            checksum = entry["cksum"]
        address = self._download_template(registry, url, folder)
        for marker, value in {
            "crate": package.name,
            "version": quote(package.version),
            "prefix": index_prefix(package.name),
            "lowerprefix": index_prefix(package.name).lower(),
            "sha256-checksum": quote(checksum),
        }.items():
            address = address.replace(f"{{{marker}}}", value)
        data = self._get(address, str(package))
        if (actual := hashlib.sha256(data).hexdigest()) != checksum:
            raise DownloadFailed(
                f"the download of {package} has the checksum {actual}, not {checksum}; it was discarded"
            )
        return folder, self._save(
            data, "registry", "cache", folder, f"{package.name}-{package.version}.crate"
        )

    def rustdoc_json(self, package: PackageId) -> str:
        if package.source != PUBLIC_REGISTRY:  # a private name is not sent to a public service
            raise CbhError(f"{package} is not from the public registry, so docs.rs does not have it")
        self._check_not_declined(package)
        service = os.environ.get("CBH_DOCS_RS_URL", _DOCS_SERVICE).rstrip("/")
        what = f"the rustdoc JSON of {package}"
        try:
            packed = self._get(f"{service}/crate/{package.name}/{quote(package.version)}/json.gz", what)
        except NotFound as error:
            raise NotFound(
                f"{error}; docs.rs has none for failed builds or most releases before May 2025"
            ) from None
        try:
            data = packed  # httpx has unpacked it already if the server called it an encoding
            if not packed.startswith(b"{"):
                data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(packed, MAX_JSON_BYTES)
            version = json.loads(data)["crate_version"]
        except (zlib.error, ValueError, KeyError, TypeError, RecursionError):
            raise CbhError(
                f"the answer for {what} is damaged, or larger than {MAX_JSON_BYTES >> 30} GiB"
            ) from None
        if version not in (package.version, None):
            raise CbhError(f"the answer for {what} describes version {version!r}; it was discarded")
        return self._save(data, "rustdoc", f"{package.name}-{package.version}.json")

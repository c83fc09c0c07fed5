"""The only code that uses the network: a sparse registry's index and archives, and rustdoc JSON."""

import hashlib
import json
import os
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from grammar.errors import CbhError
from resolver.cargo.config import Config
from resolver.cargo.inputs import Inputs, Table, list_names, read_bytes
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY
from resolver.cargo.registry import (
    INDEX_HEADER,
    Registry,
    folder_host,
    index_path,
    index_prefix,
    is_public_folder,
    parse_index_line,
)
from resolver.cargo.semver import matches, parse_version
from resolver.cargo.store import write_atomically

if TYPE_CHECKING:
    import httpx

    from resolver.cargo.sources import Sources

MAX_DOWNLOAD_BYTES = 256 << 20
MAX_JSON_BYTES = 1 << 30
_MAX_SECONDS = 600
_DOCS_SERVICE = "https://docs.rs"
# No version meets this, so Cargo stops after one index file.
_PROBE = """
package = {{ name = "probe", version = "0.0.0" }}
lib.path = "none.rs"
dependencies.wanted = {{ package = {}, version = "=0.0.0-none" }}
[workspace]
"""


class NotFound(CbhError):
    """The server has no such thing."""


def _shown(url: str) -> str:
    """Without the password or signature that an address may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _refusal(response: "httpx.Response", what: str, url: str) -> CbhError:
    status = response.status_code
    if status in (404, 410, 451):
        return NotFound(f"{what} is not at {_shown(url)} (HTTP {status})")
    advice = "try again later"
    if status in (401, 403):
        advice = "no login is ever sent, so let Cargo get it with `cargo fetch`"
    elif status == 429:
        wait = response.headers.get("retry-after", "")
        advice = "too many requests; try again " + (f"in {wait} s" if wait.isdecimal() else "later")
    return CbhError(f"cannot download {what}: HTTP {status} from {_shown(url)}; {advice}")


def _kept_config(registry: Registry, folder: str) -> bytes | None:
    return next(filter(None, map(read_bytes, registry.paths("index", folder, "config.json"))), None)


class Downloader:
    def __init__(self, sources: "Sources", config: Config) -> None:
        self._sources = sources
        self._config = config
        self._templates: dict[str, str] = {}

    @cached_property
    def _client(self) -> "httpx.Client":
        import ssl

        import httpx

        proxy, authorities = self._config.text("http", "proxy"), self._config.text("http", "cainfo")
        trust = ssl.create_default_context(cafile=authorities) if authorities else httpx.create_ssl_context()
        if not authorities:
            trust.load_default_certs()  # Cargo trusts the system's, where a company keeps its own
        fallback = os.environ.get("HTTP_TIMEOUT", "")  # other programs read it too, and may want `30s`
        seconds = self._config.text("http", "timeout") or (fallback if fallback.isdecimal() else 30)
        return httpx.Client(
            follow_redirects=True,
            timeout=float(seconds) or None,
            proxy=(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
            verify=trust,
            headers={"User-Agent": "cargo-by-harness"},
        )

    def _check_allowed(self, what: str, advice: str = "") -> None:
        if ban := self._sources.download_ban():
            raise CbhError(f"{what} is not on disk and cannot be downloaded, because {ban}{advice}")

    def _get(self, url: str, what: str) -> bytes:
        self._check_allowed(what)
        import httpx

        self._sources.hooks.progress(f"Downloading {what}")
        body = bytearray()
        deadline = time.monotonic() + _MAX_SECONDS
        try:
            with self._client.stream("GET", url) as response:
                if response.status_code != 200:
                    raise _refusal(response, what, url)
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_DOWNLOAD_BYTES:
                        raise CbhError(f"{what} is larger than the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB")
                    if self._sources.hooks.cancelled():
                        raise CbhError(f"the download of {what} was cancelled")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise CbhError(f"cannot download {what}: {_shown(url)} timed out; try again") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            raise CbhError(f"cannot download {what} from {_shown(url)}: {error}") from None
        return bytes(body)

    def _save(self, data: bytes, *parts: str) -> str:
        path = os.path.join(self._sources.writable_cache, *parts)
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
        resolve = self._sources.hooks.resolve_with_cargo
        if resolve is None:
            return
        self._sources.hooks.progress("Asking Cargo where its registry is")
        with tempfile.TemporaryDirectory(prefix="cbh-", ignore_cleanup_errors=True) as scratch:
            write_atomically(os.path.join(scratch, "Cargo.toml"), _PROBE.format(json.dumps(name)).encode())
            env = {
                "CARGO_HOME": os.path.join(scratch, "home"),
                "CARGO_REGISTRIES_CRATES_IO_PROTOCOL": "sparse",
            }
            for key in self._config.table("http"):
                if value := self._config.text("http", key):
                    env[f"CARGO_HTTP_{key.upper().replace('-', '_')}"] = value
            resolve(scratch, env)
            index = os.path.join(env["CARGO_HOME"], "registry", "index")
            for folder in list_names(index):
                if recorded := read_bytes(os.path.join(index, folder, "config.json")):
                    self._save(recorded, "registry", "index", folder, "config.json")

    def _endpoint(self, registry: Registry, name: str) -> tuple[str, str]:
        """The index's address, and the folder that takes its files."""
        self._check_allowed(name)
        if registry.served_by.startswith("sparse+"):
            return registry.served_by.removeprefix("sparse+"), registry.own_folder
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
                raise CbhError(
                    f"the config.json of the registry {_shown(url)} gives no `dl` address"
                ) from None
        return self._templates[url]

    def index(self, registry: Registry, name: str) -> list[Table]:
        """Every published version, as the registry lists them now."""
        url, folder = self._endpoint(registry, name)
        for spelling in dict.fromkeys((name, name.replace("_", "-"), name.replace("-", "_"))):
            try:
                lines = self._get(f"{url}/{index_path(spelling)}", f"the index of {spelling}").splitlines()
            except NotFound:
                continue
            entries = [(entry, line) for line in lines if (entry := parse_index_line(line))]
            if not entries:
                raise CbhError(f"the answer of {_shown(url)} for {spelling} is not a registry index")
            pairs = b"".join(b"%s\0%s\0" % (entry["vers"].encode(), line) for entry, line in entries)
            self._save(
                INDEX_HEADER + b"Unknown\0" + pairs,
                "registry",
                "index",
                folder,
                ".cache",
                index_path(spelling),
            )
            return [entry for entry, _ in entries]
        raise NotFound(f"the registry has no crate named {name}")

    def indexes(self, wanted: list[tuple[Registry, str]]) -> None:
        self.index(*wanted[0])  # alone, because it may have to find the registry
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
            raise CbhError(
                f"the download of {package} has the checksum {actual}, not {checksum}; it was discarded"
            )
        return folder, self._save(
            data, "registry", "cache", folder, f"{package.name}-{package.version}.crate"
        )

    def rustdoc_json(self, package: PackageId) -> str:
        if package.source != PUBLIC_REGISTRY:  # a private name is not sent to a public service
            raise CbhError(f"{package} is not from the public registry, so docs.rs does not have it")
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

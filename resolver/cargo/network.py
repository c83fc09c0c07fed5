"""The only code that uses the network: one GET, with Cargo's proxy, certificates, timeout and retries."""

import os
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from grammar.errors import CbhError, InputError
from resolver.cargo.config import Config
from resolver.cargo.download_errors import DownloadFailed, NotFound
from resolver.cargo.options import Hooks
from resolver.cargo.proxy import configured_proxy
from resolver.logins import without_logins

MAX_DOWNLOAD_BYTES = 256 << 20
_MAX_SECONDS = 600
_PAUSES = (1.0, 3.5, 6.5, 10.0)  # seconds before each retry, as Cargo waits; the last is also the longest
_DEFAULT_RETRIES = "3"


class _Transient(DownloadFailed):
    """A failure that Cargo would retry. `pause` is how long the server asks us to wait."""

    def __init__(self, message: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


class _ThroughProxy(httpx.BaseTransport):
    """Like curl, it goes directly to the hosts in `NO_PROXY` even when a proxy is configured."""

    def __init__(self, proxy: str, trust: ssl.SSLContext) -> None:
        self._direct = httpx.HTTPTransport(verify=trust)
        self._proxied = httpx.HTTPTransport(verify=trust, proxy=proxy) if proxy else self._direct

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        is_direct = proxy_bypass_environment(request.url.host)
        return (self._direct if is_direct else self._proxied).handle_request(request)


def shown(url: str) -> str:
    """Without the login or the signature that an address may carry."""
    return without_logins(url).partition("?")[0]


def _asked_pause(response: httpx.Response) -> float | None:
    """`Retry-After` holds seconds or a date."""
    value = response.headers.get("retry-after", "") if response.status_code in (429, 503) else ""
    if value.isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return pause if date and (pause := mktime_tz(date) - time.time()) > 0 else None


def _refusal(response: httpx.Response, what: str, url: str) -> CbhError:
    status = response.status_code
    if status in (404, 410, 451):
        return NotFound(f"{what} is not at {shown(url)} (HTTP {status})")
    name = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    problem = f"cannot download {what}: {name} from {shown(url)}"
    if status == 429 or 500 <= status < 600:
        pause = _asked_pause(response)
        return _Transient(f"{problem}; try again " + (f"in {pause:.0f} s" if pause else "later"), pause)
    if status in (401, 403):
        problem += "; Cargo's tokens are never sent, so let Cargo get it with `cargo fetch`"
    elif status == 407:
        problem += "; check the login of the proxy"
    return DownloadFailed(problem)


def _is_transient(error: BaseException) -> bool:
    """A broken connection is, and a certificate that is not trusted is not."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    return cause is None and isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)


class Network:
    def __init__(self, config: Config, hooks: Hooks) -> None:
        self._config = config
        self._hooks = hooks

    @cached_property
    def _client(self) -> httpx.Client:
        proxy, authorities = configured_proxy(self._config), self._config.text("http", "cainfo")
        trust = ssl.create_default_context(cafile=authorities) if authorities else httpx.create_ssl_context()
        if not authorities:
            trust.load_default_certs()  # Cargo trusts the system's, where a company keeps its own
        fallback = os.environ.get("HTTP_TIMEOUT", "")  # other programs read it too, and may want `30s`
        seconds = self._config.text("http", "timeout") or (fallback if fallback.isdecimal() else 30)
        return httpx.Client(
            follow_redirects=True,
            timeout=float(seconds) or None,
            transport=None if proxy is None else _ThroughProxy(proxy, trust),
            verify=trust,
            headers={"User-Agent": "cargo-by-harness"},
        )

    def get(self, url: str, what: str) -> bytes:
        retries = self._config.text("net", "retry") or _DEFAULT_RETRIES
        if not retries.isdecimal():
            raise InputError(f"`net.retry` in Cargo's configuration is {retries!r}, not a whole number")
        self._hooks.progress(f"Downloading {what}")
        failures = 0
        while True:
            try:
                return self._get_once(url, what)
            except _Transient as error:
                if failures == int(retries):
                    tries = f" (tried {failures + 1} times)" if failures else ""
                    raise DownloadFailed(f"{error}{tries}") from None
                self._hooks.progress(f"Downloading {what} again ({failures + 1} of {retries})")
                usual = _PAUSES[min(failures, len(_PAUSES) - 1)]
                self._wait(usual if error.pause is None else min(error.pause, _PAUSES[-1]), what)
                failures += 1

    def _wait(self, seconds: float, what: str) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._stop_if_cancelled(what)
            time.sleep(min(left, 0.05))

    def _stop_if_cancelled(self, what: str) -> None:
        if self._hooks.cancelled():
            raise DownloadFailed(f"the download of {what} was cancelled")

    def _get_once(self, url: str, what: str) -> bytes:
        body = bytearray()
        deadline = time.monotonic() + _MAX_SECONDS
        try:
            with self._client.stream("GET", url) as response:
                if response.status_code != 200:
                    raise _refusal(response, what, url)
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_DOWNLOAD_BYTES:
                        raise DownloadFailed(
                            f"{what} is larger than the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB"
                        )
                    self._stop_if_cancelled(what)
                    if time.monotonic() > deadline:
                        raise DownloadFailed(f"cannot download {what}: it takes over {_MAX_SECONDS} s")
        except httpx.TimeoutException:
            raise _Transient(f"cannot download {what}: {shown(url)} timed out; try again") from None
        except (httpx.InvalidURL, ValueError):  # their messages quote parts of an address, such as a password
            raise DownloadFailed(
                f"cannot download {what} from {shown(url)}: the address or an `http` setting is invalid"
            ) from None
        except (httpx.HTTPError, OSError, ImportError) as error:
            kind = _Transient if _is_transient(error) else DownloadFailed
            raise kind(f"cannot download {what} from {shown(url)}: {without_logins(str(error))}") from None
        return bytes(body)

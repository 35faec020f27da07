"""What a request must pass before its body is read: who sent it, from where, and how large it is."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.convertors import StringConvertor, register_url_convertor
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem.server.errors import error_response
from graphmem.server.keys import EVERYTHING, Grant, Keys

MEGABYTE = 1_000_000

_PRIVATE = ("/v1/", "/metrics")
_UPLOAD = re.compile(r"/v1/scopes/([^/]+)/(?:ingest|restore)")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 10 * MEGABYTE
    upload_bytes: int = 1000 * MEGABYTE
    backlog: int = 10_000
    """Pending messages in one scope."""


class _Quoted(StringConvertor):
    def convert(self, value: str) -> str:
        return unquote(value, errors="surrogateescape")  # bad bytes must not all name one scope


register_url_convertor("quoted", _Quoted())


class Guard:
    """Leaves the caller's `Grant` in the request's state."""

    def __init__(self, app: ASGIApp, keys: Keys, limits: Limits) -> None:
        self._app, self._keys, self._limits = app, keys, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if scope["path"].startswith("/v1/"):  # routing on the quoted path lets a scope's name have slashes
            scope["path"] = scope["raw_path"].decode("latin-1")
        path, headers = scope["path"], Headers(scope=scope)
        private = path.startswith(_PRIVATE)
        send = _with_headers(send, {**_HEADERS, "Cache-Control": "no-store" if private else "no-cache"})
        limit = self._limits.upload_bytes if _UPLOAD.fullmatch(path) else self._limits.body_bytes
        try:
            if not self._keys:
                _require_local(headers, private)
            if private:
                grant = scope.setdefault("state", {})["grant"] = self._grant(headers)
                if scope["method"] == "POST" and (upload := _UPLOAD.fullmatch(path)):
                    # The route checks this too, but only once the whole file has arrived.
                    require_access(grant, _Quoted().convert(upload[1]), writing=True)
            _require_size(int(headers.get("content-length", 0)), limit)
        except HTTPException as error:
            await error_response(error.status_code, error.detail, headers=error.headers)(scope, receive, send)
        else:
            await self._app(scope, _limited(receive, limit), send)

    def _grant(self, headers: Headers) -> Grant:
        if not self._keys:
            return EVERYTHING
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (grant := self._keys.grant(secret.strip())):
            return grant
        message = "send a valid API key, as `Authorization: Bearer KEY`"
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def require_access(grant: Grant, scope: str, *, writing: bool) -> None:
    if not grant.covers(scope):
        raise HTTPException(403, "this key is not for this scope")
    if writing and not grant.writes:
        raise HTTPException(403, "this key may only read")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _require_local(headers: Headers, private: bool) -> None:
    """Without keys, only the browser's own headers tell the user's programs from a stranger's page."""
    host = headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):  # a stranger's name that was rebound to this machine
        raise HTTPException(403, "without API keys, the server answers only as localhost or 127.0.0.1")
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    if private and (foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")):
        raise HTTPException(403, "without API keys, a page from another origin cannot use the API")


def _require_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the body is over the limit of {limit:,} bytes")


def _limited(receive: Receive, limit: int) -> Receive:
    """A chunked body does not say how long it is."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _require_size(size, limit)
        return message

    return counting


def _with_headers(send: Send, headers: dict[str, str]) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    return adding

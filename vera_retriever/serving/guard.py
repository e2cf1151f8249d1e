"""Who may talk to the server, and what a browser may do with its replies."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vera_retriever.errors import UsageError

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # No delete would reach a browser's cache.
}


@dataclass(frozen=True)
class Access:
    host: str = LOOPBACK
    """The address to listen on."""
    token: str | None = field(default=None, repr=False)
    names: Sequence[str] = ()
    """Further host names by which clients reach the server."""

    def __post_init__(self) -> None:
        if self.token is not None and not (self.token and all("!" <= char <= "~" for char in self.token)):
            raise UsageError("A token is ASCII letters, digits and signs, without spaces.")
        if not _is_loopback(self.host) and not self.token:
            raise UsageError(f"Listening on {self.host!r} needs a token: set VERA_TOKEN or give --token.")

    def knows(self, name: str) -> bool:
        """A web site can point a name of its own at this computer, so only our own names are served."""
        if _is_loopback(name) or name in (each.lower() for each in self.names):
            return True
        own = self.host.lower(), socket.gethostname().lower()
        return not _is_loopback(self.host) and (name in own or _address(name) is not None)


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope), scope["path"])
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        host = headers.get("host", "")
        if not self.access.knows(_host_name(host)):
            return JSONResponse({"detail": "This host name is not served: see --allow-host."}, 400)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        # The app's own files hold no data, and must load before it can ask for the token.
        if not self.access.token or path in ("/", "/health") or path.startswith("/app/"):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self.access.token.encode()):
            return None
        detail = "Send the server's token as 'Authorization: Bearer TOKEN'."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or ((address := _address(name)) is not None and address.is_loopback)

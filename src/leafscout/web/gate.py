"""Turn a request away before its body is read: no token, a foreign host, too big, or no room."""

import asyncio
import ipaddress
import re
import secrets
from dataclasses import dataclass

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafscout.web.limits import Limits

RETRY_SOON = {"Retry-After": "2"}
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True, slots=True)
class Keys:
    """With no `access` token, anyone who can reach the port may diagnose and send cases."""

    adviser: str
    access: str | None = None


def presents(request: Request, key: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), key.encode())


def unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys, limits: Limits, host_name: str) -> None:
        self._app, self._keys, self._limits = app, keys, limits
        self._names = {"localhost", host_name.lower()}
        self._queued = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        if refusal := self._refusal(request):
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            return await response(scope, receive, send_with_headers)
        place = int(request.method == "POST")
        self._queued += place
        try:
            await self._app(scope, self._with_deadline(receive), send_with_headers)
        finally:
            self._queued -= place

    def _refusal(self, request: Request) -> HTTPException | None:
        keys, limits = self._keys, self._limits
        if keys.access is None:
            if not self._is_ours(request.headers.get("host", "")):
                return HTTPException(403, "use this server's IP address, or serve with --token")
        elif request.scope["path"].startswith("/api/") and not (
            presents(request, keys.access) or presents(request, keys.adviser)
        ):
            return unauthorized("send the access token as `Authorization: Bearer TOKEN`")
        if int(request.headers.get("content-length", 0)) > limits.upload_bytes:
            return HTTPException(
                413, f"the limit for an upload is {limits.upload_bytes / 1e6:g} MB"
            )
        if request.method == "POST" and self._queued >= limits.queue_length:
            return HTTPException(503, f"{limits.queue_length} photos are in the queue", RETRY_SOON)
        return None

    def _is_ours(self, host_header: str) -> bool:
        """A web site can point a name of its own at this machine, and so read our answers."""
        host = re.sub(r":\d+$", "", host_header).strip("[]").lower()
        try:
            ipaddress.ip_address(host)
        except ValueError:
            return host in self._names
        return True

    def _with_deadline(self, receive: Receive) -> Receive:
        seconds = self._limits.upload_seconds
        deadline = asyncio.get_running_loop().time() + seconds

        async def receive_in_time() -> Message:
            try:
                async with asyncio.timeout_at(deadline):
                    return await receive()
            except TimeoutError:
                message = f"the upload took more than {seconds:g} seconds"
                raise HTTPException(408, message, {"Connection": "close"}) from None

        return receive_in_time

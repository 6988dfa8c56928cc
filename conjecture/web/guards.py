"""Middleware that rejects cross-origin and oversized requests, and adds security headers."""

from dataclasses import dataclass

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_BODY_BYTES = 2_000_000
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",  # a site that opens the page cannot navigate it
    "X-Content-Type-Options": "nosniff",
}


def _build_error_response(status_code: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status_code)


def _check_headers(request: Request, port: int) -> JSONResponse | None:
    """Return an error response if `request` is cross-origin, or its body is not acceptable."""
    headers = request.headers
    # A page on another site can reach loopback through a form or by DNS rebinding.
    allowed_hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
    if (host := headers.get("host", "").lower()) not in allowed_hosts:
        return _build_error_response(403, f"the Host must be {' or '.join(allowed_hosts)}.")
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return _build_error_response(403, f"the Origin must be http://{host}.")
    if request.method != "POST":
        return None
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return _build_error_response(415, "the Content-Type must be application/json.")
    if "transfer-encoding" in headers or "content-length" not in headers:
        return _build_error_response(411, "the request must have a Content-Length.")
    if int(headers["content-length"]) > MAX_BODY_BYTES:
        return _build_error_response(
            413, f"the request body exceeds {MAX_BODY_BYTES:,} bytes. Send a smaller input."
        )
    return None


@dataclass(frozen=True)
class RequestGuard:
    """Plain ASGI middleware, through which a route still sees its client disconnect."""

    app: ASGIApp
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        rejection = _check_headers(Request(scope), self.port) if scope["type"] == "http" else None
        await (rejection or self.app)(scope, receive, send_with_headers)

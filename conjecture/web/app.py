"""The HTTP layer: request bodies, routes and the server."""

import json
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, closing
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from conjecture.errors import InputError
from conjecture.sequences.config import MAX_OFFSET, GenerateConfig
from conjecture.web import jobs
from conjecture.web.advice import reword_advice
from conjecture.web.guards import HOST, RequestGuard
from conjecture.web.worker import JobError, Worker

type EventStream = AsyncGenerator[dict[str, Any]]

MAX_NEXT_TERMS = 1000
_STREAM_MEDIA_TYPE = "application/x-ndjson"


class RequestBody(BaseModel, extra="forbid", str_strip_whitespace=True):
    input: str = ""
    offset: int | None = Field(None, ge=-MAX_OFFSET, le=MAX_OFFSET)
    default_offset: int | None = Field(None, ge=-MAX_OFFSET, le=MAX_OFFSET)


class GenerateBody(RequestBody):
    next: int = Field(GenerateConfig.next, ge=0, le=MAX_NEXT_TERMS)
    array: bool = False


class VerifyBody(RequestBody):
    claim: str = ""


def _build_json_response(content: dict[str, Any], status_code: int = 200) -> Response:
    # ASCII escapes, since `content` may quote a lone surrogate, which UTF-8 cannot encode.
    return Response(json.dumps(content), status_code, media_type="application/json")


def _handle_validation_error(_: Request, error: Any) -> Response:
    messages = (f"{detail['loc'][-1]}: {detail['msg']}" for detail in error.errors())
    return _build_json_response({"error": "; ".join(messages)}, 400)


async def _encode_events(events: EventStream) -> AsyncIterator[str]:
    """Yield one line of JSON for each of `events`, and a last one for a JobError."""
    async with aclosing(events):
        try:
            async for event in events:
                yield json.dumps(event) + "\n"
        except JobError as error:
            yield json.dumps({"error": reword_advice(error.message)}) + "\n"


async def _collect_results(events: EventStream) -> Response:
    """Return the results in `events`. After a JobError, those that finished come with it."""
    results = []
    try:
        async for event in events:
            results += [event["result"]] if "result" in event else []
    except JobError as error:
        content = {"error": reword_advice(error.message), "results": results}
        return _build_json_response(content, error.status_code)
    return _build_json_response({"results": results})


def create_app(worker: Worker, port: int, library: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(RequestGuard, port=port)
    app.exception_handler(RequestValidationError)(_handle_validation_error)
    font_path = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")

    async def run_query(
        job: Callable[[jobs.Query], jobs.Events], body: RequestBody, request: Request
    ) -> Response:
        query = jobs.Query(library=library, **body.model_dump())
        events = worker.run_job(partial(job, query), request.is_disconnected)
        if _STREAM_MEDIA_TYPE in request.headers.get("accept", ""):
            return StreamingResponse(_encode_events(events), media_type=_STREAM_MEDIA_TYPE)
        return await _collect_results(events)

    @app.post("/api/generate")
    async def handle_generate(body: GenerateBody, request: Request) -> Response:
        return await run_query(jobs.run_generate, body, request)

    @app.post("/api/verify")
    async def handle_verify(body: VerifyBody, request: Request) -> Response:
        return await run_query(jobs.run_verify, body, request)

    @app.get("/math-font.ttf")
    def get_math_font() -> Response:
        return FileResponse(str(font_path), media_type="font/ttf")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def run_server(
    port: int, library: str | None, timeout: float, announce: Callable[[str], None]
) -> None:
    """Bind `port`, load the models, pass the URL to `announce`, and serve until interrupted."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"port {port}: {error.strerror}. Choose another --port.") from None
    port = listener.getsockname()[1]
    with listener, closing(Worker(timeout)) as worker:
        app = create_app(worker, port, library)
        worker.warm_up(partial(jobs.warm_up, library))
        announce(f"http://{HOST}:{port}/")
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])

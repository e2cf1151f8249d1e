"""A job as an HTTP response, whole or as server-sent events, and errors as statuses."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from PIL.Image import Image

from vera_retriever.answering.answer import AnswerError
from vera_retriever.errors import DocumentError, UsageError, VERAError
from vera_retriever.evidence.sheets import MIME_TYPE, to_jpeg
from vera_retriever.serving.jobs import BusyError, Job, Lane
from vera_retriever.serving.service import NotFoundError

_log = logging.getLogger(__name__)

EVENT_STREAM = "text/event-stream"

_STATUSES = {NotFoundError: 404, UsageError: 422, DocumentError: 422, AnswerError: 502, BusyError: 503}
_watchers: set[asyncio.Task[None]] = set()  # The event loop holds its tasks only weakly.


async def reply(request: Request, lane: Lane, work: Callable[[Job], Any], stream: bool = False) -> Response:
    """`work` gives JSON values or a response. It is stopped if the client leaves."""
    job = lane.start(work)
    _watchers.add(watcher := asyncio.create_task(_abandon_when_gone(request, job)))
    watcher.add_done_callback(_watchers.discard)
    if stream:
        return StreamingResponse(_events(job), media_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})
    result = await job.result()
    return result if isinstance(result, Response) else as_json(result)


def wants_stream(request: Request, asked: bool) -> bool:
    return asked or request.headers.get("accept", "").startswith(EVENT_STREAM)


def as_json(value: Any, status: int = 200) -> Response:
    # In ASCII, since a client's text may hold half a character, which UTF-8 cannot.
    return Response(json.dumps(value), status, media_type="application/json")


def as_picture(image: Image) -> Response:
    return Response(to_jpeg(image), media_type=MIME_TYPE)


async def explain(request: Request, error: Exception) -> Response:
    status, body = _problem(error)
    response = as_json(body, status)
    if isinstance(error, BusyError):
        response.headers["Retry-After"] = "1"
    return response


async def _abandon_when_gone(request: Request, job: Job) -> None:
    try:
        while (await request.receive())["type"] != "http.disconnect":
            pass
    finally:
        job.abandon()


async def _events(job: Job) -> AsyncIterator[str]:
    try:
        async for name, data in job.events():
            yield f"event: {name}\ndata: {json.dumps(data)}\n\n"
    except Exception as error:  # The status has been sent, so the error has to be an event.
        if not isinstance(error, VERAError):
            _log.exception("A request failed.")
        status, body = _problem(error)
        yield f"event: error\ndata: {json.dumps(body | {'status': status})}\n\n"


def _problem(error: Exception) -> tuple[int, dict[str, Any]]:
    if isinstance(error, RequestValidationError):
        return 422, {"detail": _first_fault(error)}
    if not isinstance(error, VERAError):
        return 500, {"detail": "The server failed; its log says why."}
    body: dict[str, Any] = {"detail": str(error)}
    if isinstance(error, AnswerError):
        body["evidence"] = [evidence.to_dict() for evidence in error.evidence]
    if isinstance(error, DocumentError):
        body["needs_password"] = str(error).endswith(("needs a password.", "the password is wrong."))
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500), body


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][1:]))
    if not place or fault["type"] == "json_invalid":
        return "The body must be a JSON object, sent with 'Content-Type: application/json'."
    return f"{place}: {fault['msg']}."

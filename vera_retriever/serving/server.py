"""The HTTP API, MCP and the app, put together and listening."""

import asyncio
import mimetypes
import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings

from vera_retriever import SAMPLE_PDF
from vera_retriever.errors import UsageError, VERAError
from vera_retriever.serving.guard import Access, Guard
from vera_retriever.serving.jobs import Lanes, report_progress
from vera_retriever.serving.library import changing_routes, reading_routes, refused_changes
from vera_retriever.serving.questions import question_routes
from vera_retriever.serving.replies import as_json, explain, reply
from vera_retriever.serving.schemas import Problem
from vera_retriever.serving.service import Service
from vera_retriever.serving.status import status_of
from vera_retriever.serving.tools import mcp_server

APP = Path(__file__).with_name("app")
MAX_BODY_BYTES = 1_000_000
FORM_BYTES = 65_536  # The rest of a form, beside a file that is just within the limit.
SHUTDOWN_SECONDS = 3

# Windows takes these from its registry, where they can be wrong, and a browser then refuses the modules.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


@dataclass(frozen=True)
class Limits:
    read_only: bool
    max_upload_mb: int
    max_queue: int


def build_app(service: Service, access: Access, limits: Limits) -> FastAPI:
    """Takes over the index's `progress`, to show it to each client."""
    service.index.progress = report_progress
    lanes = Lanes(limits.max_queue)
    tools = mcp_server(service, lanes)
    tool_routes = tools.streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        # The guard checks hosts and origins, for every route alike.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    ).routes
    app = FastAPI(
        title="VERA",
        version=version("vera-retriever"),
        routes=tool_routes,
        lifespan=lambda _: tools.session_manager.run(),
        docs_url=None,  # Both pages load their scripts from outside.
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        exception_handlers=dict.fromkeys((VERAError, RequestValidationError, Exception), explain),
    )
    app.add_middleware(Guard, access=access)
    app.include_router(question_routes(service, lanes))
    app.include_router(reading_routes(service, lanes))
    upload_bytes = limits.max_upload_mb * 10**6 + FORM_BYTES
    app.include_router(
        refused_changes() if limits.read_only else changing_routes(service, lanes, upload_bytes)
    )

    @app.get("/health", tags=["server"])
    async def health() -> Response:
        """Answers at once, however busy the server is, and needs no token."""
        return as_json({"status": "ok"})

    @app.get("/status", tags=["server"])
    async def status(request: Request) -> Response:
        """The limits, the jobs under way or waiting, the kinds of file read, and the OCR languages."""
        facts = vars(limits) | {"jobs": {name: len(lane) for name, lane in vars(lanes).items()}}
        return await reply(request, lanes.pages, lambda _: facts | status_of(service))

    app.add_route("/", lambda _: FileResponse(APP / "index.html"), include_in_schema=False)
    app.add_route("/app/sample.pdf", lambda _: FileResponse(SAMPLE_PDF), include_in_schema=False)
    app.mount("/app", StaticFiles(directory=APP))
    return app


def listen(host: str, ports: Iterable[int]) -> socket.socket:
    """On the first of `ports` that is free. Clients that come before `run` wait for it."""
    for port in ports:
        try:
            family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            listener = socket.create_server(address, family=family)
        except OSError as error:
            cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        else:
            # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise UsageError(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port.")


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until a signal stops it, which is then raised again."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    asyncio.run(uvicorn.Server(config).serve([listener]))

"""Serving the app to this computer's own browser, and to nothing else."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import gradio as gr
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vera_retriever.cli.web.page import CSS, THEME, build_page
from vera_retriever.documents.options import MAX_FILE_BYTES
from vera_retriever.errors import UsageError
from vera_retriever.index import VERAIndex
from vera_retriever.temporary import TemporaryFolder

LOOPBACK = "127.0.0.1"
# Pages are sent inline, so Gradio's routes that hand out files or relay other sites have no use here.
_CLOSED_ROUTES = ("/gradio_api/file", "/gradio_api/proxy")
_CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"


class _Guard:
    """Refuses requests for files or from other sites, and lets the page load nothing from outside."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        refused = scope["type"] == "http" and not self._allows(scope)
        respond = PlainTextResponse("Forbidden", 403) if refused else self.app
        await respond(scope, receive, send_with_policy)

    @staticmethod
    def _allows(scope: Scope) -> bool:
        headers = Headers(scope=scope)
        own_origin = f"http://{headers.get('host')}"
        return headers.get("origin", own_origin) == own_origin and not scope["path"].startswith(
            _CLOSED_ROUTES
        )


@contextmanager
def serve(index: VERAIndex, port: int | None = None) -> Iterator[str]:
    """Run the app in the background and give its address. Uploaded files are removed on leaving."""
    with closing(TemporaryFolder()) as uploads:
        # Gradio's default folder is shared and never emptied, and only this variable moves it.
        os.environ["GRADIO_TEMP_DIR"] = str(uploads.path)
        page = build_page(index)
        try:
            yield _launch(page, port)
        finally:
            page.close(verbose=False)


def _launch(page: gr.Blocks, port: int | None) -> str:
    # The host check stops a web site from reaching the app through a name that it points at 127.0.0.1.
    guards = [Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"]), Middleware(_Guard)]
    try:
        # Each switch is spelt out, since a GRADIO_* variable would decide one that is left unset.
        _, url, _ = page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            run_history=False,
            num_workers=0,
            app_kwargs={"middleware": guards},
            max_file_size=MAX_FILE_BYTES,
            theme=THEME,
            css=CSS,
            footer_links=[],
            inline=False,
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError:
        raise UsageError(f"Cannot listen on port {port or 7860}: choose another with --port.") from None
    return url

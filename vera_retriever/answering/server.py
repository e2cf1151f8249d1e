"""A model on an OpenAI-compatible server: which key it gets, its streamed reply, and its failures."""

import os
import re
import socket
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import openai

from vera_retriever.answering.answer import AnswerError
from vera_retriever.answering.base import Draft
from vera_retriever.settings import Settings
from vera_retriever.text.sentences import ends_sentence

OPENAI_URL = "https://api.openai.com/v1"
LONGEST_REPLY = 20_000
"""Characters, after which a model that never stops is cut off. Its thoughts may take ten times as many."""

_CONTEXT_FULL = re.compile(
    r"context[ _-]?(?:length|size|window)|too (?:long|many tokens)|maximum.*tokens", re.I
)
_TEXT_ONLY = re.compile(r"image|vision|multi-?modal|mmproj|content.*must be a string", re.I)


class ChatServer:
    def __init__(self, settings: Settings) -> None:
        own_url = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self._settings = settings
        self._url = (settings.llm_url or own_url).rstrip("/")
        self._is_openais = self._url == own_url and bool(
            os.environ.get("OPENAI_API_KEY") or not settings.llm_url
        )
        self._key_name = "OPENAI_API_KEY" if self._is_openais else "VERA_LLM_KEY"
        self._key = os.environ.get(self._key_name, "").strip()

    def reply(self, messages: Sequence[Any], draft: Draft) -> Generator[str]:
        """The reply as it arrives. The model's thoughts, and whether it was cut off, go to `draft`."""
        try:
            with (
                self._client(draft) as client,
                client.chat.completions.create(
                    model=str(self._settings.llm), messages=messages, stream=True, extra_body=self._options()
                ) as chunks,
            ):
                yield from _without_thoughts(self._texts(chunks, draft), draft)
        except (openai.OpenAIError, ValueError) as error:
            if draft.abandoned.is_set():
                return
            has_images = any(not isinstance(message["content"], str) for message in messages)
            raise self._failure(self._explain(error, has_images)) from None

    def _client(self, draft: Draft) -> openai.OpenAI:
        if not self._key and self._url == OPENAI_URL:
            raise self._failure("needs OPENAI_API_KEY. For a model on another server, set llm_url.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise self._failure(f"was not asked: {self._key_name} holds a character that no key has.")
        # The package adds these from the environment, and they belong with OpenAI's key.
        custom = re.findall(r"(?m)^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
        headers: dict[str, Any] = {}
        if not self._is_openais:
            headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.Omit())
            headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._key or 'none'}"
        return openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            default_headers=headers,
            timeout=self._settings.llm_timeout,
            max_retries=1,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [partial(_watch, draft)]}),
        )

    def _options(self) -> dict[str, Any]:
        settings = self._settings
        if "max_answer_tokens" not in settings.model_fields_set:
            return settings.llm_options
        # OpenAI's reasoning models refuse the older name, and not every other server knows the newer.
        name = "max_completion_tokens" if self._url == OPENAI_URL else "max_tokens"
        return {name: settings.max_answer_tokens} | settings.llm_options

    def _texts(self, chunks: Iterator[Any], draft: Draft) -> Iterator[str]:
        written, finish = "", None
        for chunk in chunks:
            for choice in (chunk.choices or [])[:1]:
                finish, delta = choice.finish_reason or finish, choice.delta
                draft.thoughts += _field(delta, "reasoning_content") or _field(delta, "reasoning")
                if text := _field(delta, "content") or _field(delta, "refusal"):
                    written += text
                    yield text
            answered = len(written.rpartition("</think>")[2]) if "<think>" not in written[:20] else 0
            too_long = answered > LONGEST_REPLY or len(written) + len(draft.thoughts) > 10 * LONGEST_REPLY
            if too_long or draft.abandoned.is_set():
                finish = "length"
                break
        if not written.strip() and finish != "length":
            raise self._failure("sent an empty reply, or none in the streamed form.")
        draft.truncated = finish in ("length", "content_filter") or not (finish or ends_sentence(written))

    def _explain(self, error: Exception, has_images: bool) -> str:
        body = getattr(error, "body", None)
        said = str((body.get("message") or body.get("detail") or body) if isinstance(body, dict) else error)
        said = " ".join((said.replace(self._key, "***") if self._key else said).split())[:200]
        match error:
            case openai.APITimeoutError():
                return f"timed out after {self._settings.llm_timeout:g} seconds. Raise llm_timeout."
            case openai.APIConnectionError():
                return "could not be reached, or broke the connection. Is the server running?"
            case openai.AuthenticationError() | openai.PermissionDeniedError():
                return f"refused the key. Check {self._key_name}."
            case openai.RateLimitError():
                return f"is over its rate limit or quota. Try again later. It said: {said}"
            case openai.NotFoundError() if not (has_images and _TEXT_ONLY.search(said)):
                return f"was not found. Check llm, and llm_url, which often ends in /v1. It said: {said}"
        if _CONTEXT_FULL.search(said) or getattr(error, "status_code", None) == 413:
            return (
                f"has too small a context for the passages. Lower k, or enlarge its context. It said: {said}"
            )
        if has_images and _TEXT_ONLY.search(said):
            return "reads only text, not images. Set llm_images=False."
        return f"failed: {said}"

    def _failure(self, problem: str) -> AnswerError:
        host = urlsplit(self._url).netloc.rpartition("@")[2]
        return AnswerError(f"The model {self._settings.llm!r} at {host} {problem}")


def _watch(draft: Draft, request: Any) -> None:
    """Only shutting its socket ends the wait for a server that is still silent, and tells it to stop."""

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            draft.interruptions.append(partial(_hang_up, details["return_value"].get_extra_info("socket")))
            if draft.abandoned.is_set():
                draft.abandon()

    request.extensions["trace"] = trace


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _field(delta: object, name: str) -> str:
    value = getattr(delta, name, None)
    return value if isinstance(value, str) else ""


def _without_thoughts(pieces: Iterator[str], draft: Draft) -> Iterator[str]:
    """Some servers leave a model's opening <think> block in its text."""
    held = ""
    for piece in pieces:
        held = (held + piece).lstrip()
        if held.startswith("<think>") and "</think>" in held[-len(piece) - 8 :]:
            thoughts, _, held = held.removeprefix("<think>").partition("</think>")
            draft.thoughts, held = draft.thoughts + thoughts.strip(), held.lstrip()
        if not "<think>".startswith(held[:7]):
            yield held
            yield from pieces
            return
    draft.thoughts += held.removeprefix("<think>").strip()

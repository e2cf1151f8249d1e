"""The index's own vision-language model as a LlamaIndex chat model."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from functools import cached_property
from typing import Any

from llama_index.core.base.llms import generic_utils as convert
from llama_index.core.llms import (
    LLM,
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseAsyncGen,
    CompletionResponseGen,
    ImageBlock,
    LLMMetadata,
    TextBlock,
)
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from PIL import Image
from pydantic import ConfigDict, Field, PositiveInt

from vera_retriever import UsageError, VERAIndex
from vera_retriever.adapters.conventions import read_image

_ROLES = {"system": "system", "developer": "system", "assistant": "assistant", "model": "assistant"}
_TOKENS_PER_COUNTED = 2.6
"""LlamaIndex counts with OpenAI's tokenizer. SmolVLM's takes up to this many times more, for long numbers."""
_WIDEST_WINDOW = 8192
"""Even where the model takes more: the keys and values must fit in memory."""


class VERALLM(LLM):
    """Answers locally, from text and images, on the weights that `index` has loaded."""

    model_config = ConfigDict(extra="forbid")

    index: VERAIndex = Field(default_factory=VERAIndex, exclude=True)
    max_tokens: PositiveInt | None = None
    context_window: PositiveInt | None = Field(None, description="How much LlamaIndex packs into one call.")

    @classmethod
    def class_name(cls) -> str:
        return "VERALLM"

    @property
    def metadata(self) -> LLMMetadata:
        answer = self.max_tokens or self.index.settings.max_answer_tokens
        return LLMMetadata(
            context_window=self.context_window or self._window(answer),
            num_output=answer,
            is_chat_model=True,
            model_name=str(self.index.settings.model),
        )

    @llm_chat_callback()
    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        return self._reply(messages, kwargs)

    @llm_chat_callback()
    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        return self._stream(messages, kwargs)

    @llm_chat_callback()
    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        return await asyncio.to_thread(self._reply, messages, kwargs)

    @llm_chat_callback()
    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseAsyncGen:
        return _in_thread(self._stream(messages, kwargs))

    @llm_completion_callback()
    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return convert.chat_response_to_completion_response(self._reply([ChatMessage(prompt)], kwargs))

    @llm_completion_callback()
    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        return convert.stream_chat_response_to_completion_response(
            self._stream([ChatMessage(prompt)], kwargs)
        )

    @llm_completion_callback()
    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        reply = await asyncio.to_thread(self._reply, [ChatMessage(prompt)], kwargs)
        return convert.chat_response_to_completion_response(reply)

    @llm_completion_callback()
    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseAsyncGen:
        replies = _in_thread(self._stream([ChatMessage(prompt)], kwargs))
        return convert.astream_chat_response_to_completion_response(replies)

    def _window(self, answer: int) -> int:
        room = self._context_length - answer
        return min(answer + int(room / _TOKENS_PER_COUNTED), max(_WIDEST_WINDOW, 2 * answer))

    @cached_property
    def _context_length(self) -> int:
        from vera_retriever.model.checkpoint import Checkpoint  # Slow to import.

        return Checkpoint.find(self.index.settings.model, self.index.settings.model_options).context_length

    def _pieces(self, messages: Sequence[ChatMessage], options: dict[str, Any]) -> Iterator[str]:
        turns = [
            (_ROLES.get(message.role.value, "user"), [_part(block) for block in message.blocks])
            for message in messages
        ]
        return self.index.chat(turns, max_tokens=options.get("max_tokens", self.max_tokens))

    def _reply(self, messages: Sequence[ChatMessage], options: dict[str, Any]) -> ChatResponse:
        return ChatResponse(message=ChatMessage("".join(self._pieces(messages, options)), role="assistant"))

    def _stream(self, messages: Sequence[ChatMessage], options: dict[str, Any]) -> ChatResponseGen:
        text = ""
        for piece in self._pieces(messages, options):
            text += piece
            yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=piece)


def _part(block: Any) -> str | Image.Image:
    if isinstance(block, TextBlock):
        return block.text
    if isinstance(block, ImageBlock):
        return read_image(str(block.url or block.inline_url()))
    raise UsageError(f"The local model reads text and images, not {block.block_type} blocks.")


async def _in_thread(replies: Iterator[ChatResponse]) -> AsyncGenerator[ChatResponse]:
    while (reply := await asyncio.to_thread(next, replies, None)) is not None:
        yield reply

"""The index's own vision-language model as a LangChain chat model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    ChatMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
)
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_function
from PIL import Image
from pydantic import ConfigDict, Field, PositiveInt

from vera_retriever import UsageError, VERAIndex
from vera_retriever.adapters.conventions import read_image

_UNSPOKEN = {"tool_call", "tool_call_chunk", "reasoning"}


class ChatVERA(BaseChatModel):
    """Answers locally, from text and images, on the weights that `index` has loaded."""

    model_config = ConfigDict(extra="forbid")

    index: VERAIndex = Field(default_factory=VERAIndex)
    max_tokens: PositiveInt | None = None

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: str | None = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Bind one search tool. The model chooses nothing: each user message is passed to the tool once."""
        functions = [convert_to_openai_function(tool) for tool in tools]
        arguments = functions[0].get("parameters", {}).get("properties", {}) if len(functions) == 1 else {}
        if [schema.get("type") for schema in arguments.values()] != ["string"]:
            raise UsageError("The local model cannot choose among tools: bind one that takes one string.")
        search = None if tool_choice == "none" else (functions[0]["name"], *arguments)
        return self.bind(search=search, **kwargs)

    @property
    def _llm_type(self) -> str:
        return "vera"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": str(self.index.settings.model), "max_tokens": self.max_tokens}

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        if kwargs.get("search") and not isinstance(messages[-1], ToolMessage):
            name, argument = kwargs["search"]
            call = ToolCall(name=name, args={argument: str(messages[-1].text)}, id=f"call_{uuid4().hex}")
            yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_calls=[call]))
            return
        pieces = self.index.chat(_turns(messages), max_tokens=kwargs.get("max_tokens", self.max_tokens))
        for piece in _until(stop or [], pieces):
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))


def _turns(messages: Sequence[BaseMessage]) -> list[tuple[str, list[str | Image.Image]]]:
    """Messages as the alternating turns that a chat template expects."""
    turns: list[tuple[str, list[str | Image.Image]]] = []
    for message in messages:
        role = _role(message)
        parts = [_part(block) for block in message.content_blocks if block["type"] not in _UNSPOKEN]
        if turns and turns[-1][0] == role and parts:
            # What a tool found is context, which a small model needs before the question.
            before, after = (
                (parts, turns[-1][1]) if isinstance(message, ToolMessage) else (turns[-1][1], parts)
            )
            turns[-1] = role, [*before, "\n\n", *after]
        elif parts:
            turns.append((role, parts))
    return turns


def _role(message: BaseMessage) -> str:
    if isinstance(message, ChatMessage):
        return message.role
    if isinstance(message, SystemMessage):
        return "system"
    return "assistant" if isinstance(message, AIMessage) else "user"


def _part(block: Any) -> str | Image.Image:
    if block["type"] == "text":
        return block["text"]
    if block["type"] == "image":
        return read_image(block.get("base64") or block.get("url", ""))
    raise UsageError(f"The local model reads text and images, not {block['type']} blocks.")


def _until(stops: Sequence[str], pieces: Iterable[str]) -> Iterator[str]:
    """The text before the first stop sequence, holding back what might be the start of one."""
    reserve = max(map(len, stops), default=1) - 1
    held = ""
    for piece in pieces:
        held += piece
        if found := [held.index(stop) for stop in stops if stop in held]:
            yield held[: min(found)]
            return
        if (ready := len(held) - reserve) > 0:
            yield held[:ready]
            held = held[ready:]
    yield held

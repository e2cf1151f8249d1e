"""Everything that can be set on an index, validated in one place."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_cache_path
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from vera_retriever.errors import UsageError

SearchMethod = Literal["fused", "paper"]

MEGABYTE = 2**20


def cache_folder() -> Path:
    return Path(os.environ.get("VERA_CACHE") or user_cache_path("vera-retriever")).expanduser().absolute()


class Settings(BaseModel):
    """The keyword arguments of `VERAIndex`; `docs/settings.md` explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=(), allow_inf_nan=False)

    model: str | Path = "HuggingFaceTB/SmolVLM-500M-Instruct"
    heads: Path | list[tuple[NonNegativeInt, NonNegativeInt]] | None = None
    device: str | None = None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    model_options: dict[str, Any] = Field(default_factory=dict, repr=False)
    embedder: str = "intfloat/e5-small-v2"
    only_for: str | None = None
    cross_encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"

    resolution: int = Field(default=1024, ge=64, le=4096)
    density: float = Field(default=1.0, ge=0.25, le=8.0)

    top_heads: PositiveInt = 5
    top_patches: PositiveInt = 20
    shortlist: PositiveInt = 4
    attention: bool = True
    look: Literal["auto", "always", "never"] = "auto"
    ranker: Path | None = None

    entropy_trigger: bool | None = None
    entropy_threshold: float = Field(default=2.0, ge=0.0)
    max_thinking_tokens: PositiveInt = 1024
    max_answer_tokens: PositiveInt = 64

    reader: str | None = "google/flan-t5-base"
    llm: str | None = Field(default=None, min_length=1)
    llm_url: str | None = Field(default=None, repr=False)
    llm_images: bool | Literal["crops"] = False
    llm_timeout: float = Field(default=120.0, gt=0.0)
    llm_options: dict[str, Any] = Field(default_factory=dict, repr=False)

    disk_cache_mb: NonNegativeInt = 4096
    memory_cache_mb: NonNegativeInt = 512
    storage_options: dict[str, str] = Field(default_factory=dict, repr=False)

    @field_validator("llm_url")
    @classmethod
    def _serves_the_llm(cls, url: str | None, given: ValidationInfo) -> str | None:
        if url is not None and HttpUrl(url) and not given.data.get("llm"):
            raise ValueError("llm must name the model on that server")
        return url

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate `values`, raising a one-line `UsageError` for the first bad one."""
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise UsageError(f"Unknown setting {name!r}. The settings are: {known}.") from None
            raise UsageError(f"Setting {name!r}: {problem['msg']}.") from None

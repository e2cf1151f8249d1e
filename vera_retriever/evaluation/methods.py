"""The compared methods: their names, their options, and what their results depend on."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from vera_retriever.errors import UsageError
from vera_retriever.settings import Settings

WITHOUT_SEARCH = ("none", "text")
TEXT_SEARCHES = ("bm25", "dense", "hybrid", "reranked")
IMAGE_RETRIEVERS = {
    "visual": "google/siglip-base-patch16-224",
    "colpali": "vidore/colpali-v1.3-hf",
    "colpali-rows": "vidore/colpali-v1.3-hf",
}
"""With the checkpoint that each uses unless the option `retriever` names another."""
NAMES = (
    *WITHOUT_SEARCH,
    "paper",
    "fused",
    "random",
    "random-heads",
    "ocr-heads",
    *TEXT_SEARCHES,
    *IMAGE_RETRIEVERS,
)

PASSAGES = 20
"""The `k` of every search."""


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    k: PositiveInt | None = None
    evidence: bool = True
    checked: bool = False
    titles: bool = False
    mask: Literal["ver", "ocr", "random"] | None = None
    draws: PositiveInt | None = None
    retriever: str | None = None


@dataclass(frozen=True, eq=False)
class ComparedMethod:
    label: str
    name: str
    options: Options
    settings: Settings

    @classmethod
    def parse(cls, spec: str, settings: Mapping[str, Any]) -> ComparedMethod:
        """`NAME` or `NAME:OPTION=VALUE,...`, where an option may also be any setting."""
        name, _, pairs = spec.partition(":")
        if name not in NAMES:
            raise UsageError(f"Unknown method {name!r}. The methods are: {', '.join(NAMES)}.")
        given = {key: _value(text) for key, _, text in (p.partition("=") for p in pairs.split(",") if p)}
        try:
            options = Options(**{key: value for key, value in given.items() if key in Options.model_fields})
        except ValidationError as error:
            problem = error.errors()[0]
            raise UsageError(f"Option {problem['loc'][0]!r} of {name}: {problem['msg']}.") from None
        if options.checked and (name != "fused" or options.mask or not options.evidence):
            raise UsageError("Option 'checked' is for fused alone, with its evidence and no mask.")
        changed = {key: value for key, value in given.items() if key not in Options.model_fields}
        written = (value if isinstance(value, str) else json.dumps(value) for value in given.values())
        label = name + ":" * bool(given) + ",".join(map("{}={}".format, given, written, strict=False))
        return cls(label, name, options, Settings.parse(**{**settings, **changed}))

    @property
    def only_answers(self) -> bool:
        options = self.options
        return self.name in WITHOUT_SEARCH or not options.evidence or options.checked or bool(options.mask)

    @property
    def uses_profile(self) -> bool:
        return self.name in ("paper", "random") or (self.name == "fused" and self.settings.attention)

    @property
    def draws(self) -> int:
        usual = 10 if self.name == "random-heads" else 5 if self.options.mask == "random" else None
        return (self.options.draws or usual) if usual else 1

    @property
    def passages_for_answer(self) -> int:
        """As `ask` by default; everything for the methods that follow the paper."""
        return self.options.k or (
            4 if self.name in ("fused", "visual", "colpali", *TEXT_SEARCHES) else PASSAGES
        )

    @property
    def retriever(self) -> str:
        return self.options.retriever or IMAGE_RETRIEVERS[self.name]


def _value(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text

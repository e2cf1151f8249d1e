"""What differs between model families: how an image becomes tokens, and how those are positioned."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vera_retriever.errors import ModelError

if TYPE_CHECKING:
    from vera_retriever.model.families.base import Family

# By name, since each imports torch.
FAMILIES = {
    "idefics3": "idefics3:Idefics3",
    "qwen3_vl": "qwen:Qwen3VL",
    "qwen2_5_vl": "qwen:Qwen25VL",
    "glm4v": "glm4v:Glm4v",
}


def check_family(name: str, model_type: str | None) -> None:
    if model_type not in FAMILIES:
        raise ModelError(f"{name} is a {model_type!r} model. The supported types are {', '.join(FAMILIES)}.")


def family_of(model_type: str) -> type[Family]:
    return resolve_name(f"{__name__}.{FAMILIES[model_type]}")

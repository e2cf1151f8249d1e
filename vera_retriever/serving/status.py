"""What a client needs to know of this server before it asks anything."""

from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from vera_retriever.documents.formats.registry import SUFFIXES
from vera_retriever.documents.ocr.tesseract import installed_languages
from vera_retriever.serving.service import Service


def status_of(service: Service) -> dict[str, Any]:
    settings = service.index.settings
    models = {"text": [settings.embedder, settings.cross_encoder], "vision": [str(settings.model)]}
    if settings.reader and not settings.llm:
        models["reader"] = [settings.reader]
    return {
        "suffixes": sorted(SUFFIXES),
        "ocr_languages": installed_languages(),
        "ocr_language": service.reading.get("ocr_language") or "eng",
        "to_download": [kind for kind, names in models.items() if not all(map(_is_here, names))],
    }


def _is_here(model: str) -> bool:
    if Path(model).expanduser().is_dir():
        return True
    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:
        return True  # No hub has such a name, and loading will say so.
    return isinstance(config, str) and any(Path(config).parent.glob("*.safetensors"))

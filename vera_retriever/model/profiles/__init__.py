"""Head profiles: which heads of a model find evidence. The shipped ones are the JSON files here."""

import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.tokens import Head

FORMAT = 2


@dataclass(frozen=True)
class HeadProfile:
    model: str
    layers: int
    heads_per_layer: int
    heads: list[Head]
    """Best first, by VER score at the retrieval token."""
    origin: str
    """Who measured the heads, and on what."""
    question_heads: list[Head] = field(default_factory=list)
    """Best first, read at the question's own tokens. Where empty, `heads` serve."""
    scores: list[list[float]] = field(default_factory=list)
    """The VER score of every head, by layer; empty for published lists."""
    weights: str | None = None
    """`Checkpoint.weights`, which recognises the model under another name."""
    aliases: list[str] = field(default_factory=list)
    probes: dict[str, list[list[list[float]]]] = field(default_factory=dict)
    """For "tokens" and for "patches", (readers, layers read, heads): the weight of each head's attention,
    from each run of tokens that `HeadReader` reads. Without one, the best heads count alike."""

    @classmethod
    def load(cls, path: str | Path) -> HeadProfile:
        try:
            stored: dict[str, Any] = json.loads(Path(path).read_bytes())
            if (version := stored.pop("format")) > FORMAT:
                raise ModelError(f"{path} is a head profile of format {version}. Upgrade VERA to use it.")
            for name in ("heads", "question_heads"):
                stored[name] = [(int(layer), int(head)) for layer, head in stored.get(name, [])]
            profile = cls(**stored)
            for heads in (profile.heads, profile.question_heads or profile.heads):
                check_heads(heads, profile.layers, profile.heads_per_layer)
        except OSError as error:
            raise ModelError(f"Head profile {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise ModelError(f"{path} is not a head profile written by vera calibrate.") from error
        return profile

    def save(self, path: str | Path) -> None:
        fields = {"format": FORMAT} | asdict(self)
        lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items()]
        Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    def fits(self, checkpoint: Checkpoint) -> bool:
        names = {name.casefold() for name in (self.model, *self.aliases)}
        if not Path(checkpoint.name).is_dir():
            if checkpoint.name.casefold() in names:
                return True
        elif self.weights is None:
            # Published heads come without weights, so a copy is known by its path.
            parts = [part.casefold() for part in checkpoint.folder.resolve().parts]
            return any(
                parts[-1] == name.rpartition("/")[2] or "models--" + name.replace("/", "--") in parts
                for name in names
            )
        return self.weights is not None and self.weights == checkpoint.weights


def check_heads(heads: list[Head], layers: int, heads_per_layer: int) -> None:
    if not heads:
        raise ModelError("The list of heads is empty.")
    for layer, head in heads:
        if not (0 <= layer < layers and 0 <= head < heads_per_layer):
            raise ModelError(
                f"There is no head ({layer}, {head}): "
                f"the model has {layers} layers of {heads_per_layer} heads."
            )


def find_profile(checkpoint: Checkpoint, path: str | Path | None = None) -> HeadProfile:
    """The profile at `path`, or else the shipped one, if it belongs to `checkpoint`."""
    paths = [path] if path is not None else sorted(Path(__file__).parent.glob("*.json"))
    for profile in map(HeadProfile.load, paths):
        if profile.fits(checkpoint):
            return profile
    command = f"vera calibrate {shlex.quote(checkpoint.name)} --out heads.json"
    if path is not None:
        raise ModelError(f"{path} was calibrated for {profile.model}, not for this model. Run: {command}")
    raise ModelError(
        f"{checkpoint.name} has no head profile. Run `{command}`, then pass heads.json as heads."
    )

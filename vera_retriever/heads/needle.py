"""The needle test, and the OCR heads that it finds: those that look at the characters being copied."""

import numpy as np

from vera_retriever.documents import ReadOptions, read_document, text_source
from vera_retriever.heads.examples import locate
from vera_retriever.heads.facts import Inventor
from vera_retriever.heads.score import best_heads, coverage
from vera_retriever.model.tokens import Head
from vera_retriever.models import Models
from vera_retriever.progress import Progress, silent
from vera_retriever.vision.views import PageView

NEEDLES_A_TEXT = 4
OCR_TEXTS, OCR_CHARACTERS = 4, 4000


def haystack(characters: int, seed: int) -> tuple[str, list[tuple[str, str]]]:
    """Prose with a needle in each quarter, and the question and answer of each needle."""
    inventor = Inventor(f"needle {characters} {seed}")
    keys = [
        (inventor.name(), str(number)) for number in inventor.rng.sample(range(10**5, 10**6), NEEDLES_A_TEXT)
    ]
    paragraphs, _ = inventor.prose(characters)
    for quarter, (name, number) in enumerate(keys):
        place = int((quarter + inventor.rng.random()) / len(keys) * len(paragraphs))
        paragraphs[place] += f" The pass key for {name} is {number}."
    return "\n\n".join(paragraphs), [(f"What is the pass key for {name}?", number) for name, number in keys]


def find_ocr_heads(models: Models, progress: Progress = silent) -> list[Head]:
    """Every head, ranked by how often its strongest attention is on the key while the key is written out.

    The right key is fed to the model, so the test also works for one that would get it wrong.
    """
    model = models.encoder.model
    hits, weight = np.zeros((2, len(model.all_heads)))
    for seed in range(OCR_TEXTS):
        progress("Finding OCR heads", seed, OCR_TEXTS)
        text, needles = haystack(OCR_CHARACTERS, seed)
        document = read_document(text_source(text, "needle"), ReadOptions(density=models.settings.density))
        views = PageView.of(document.pdf, document.pages)
        for question, key in needles:
            boxes = locate(document.pages, [key])
            on_key = [
                coverage(models.encoder.features(v).boxes, boxes.get(v.page.number, ())) > 0 for v in views
            ]
            prompt, answer = model.prompter.question(question).segment, model.prompter.plain(" " + key)
            # Each token of the answer is chosen at the token before it.
            readers = [slice(len(prompt) + at - 1, len(prompt) + at) for at in range(len(answer))]
            reading = model.read(
                [prompt, answer], models.contexts.read(views), heads=model.all_heads, readers=readers
            )
            at_key = reading.patch_attention[..., np.concatenate(on_key)]
            hits += (at_key.max(axis=-1) == reading.attention.max(axis=-1)).sum(axis=0)
            weight += at_key.sum(axis=(0, 2))
    # Weight on the key, always below 1 here, only breaks ties.
    scores = hits + weight / (weight.max() + 1)
    return best_heads(scores.reshape(model.layers, model.heads_per_layer), len(scores))

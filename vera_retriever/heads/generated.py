"""Labelled examples that need no data: invented prose, tables, charts and slides, the same on every run."""

import io
import textwrap
from collections.abc import Iterator
from itertools import count, islice

from matplotlib import style
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from vera_retriever.documents import ReadOptions, find_sources, read_document, text_source
from vera_retriever.heads.examples import Example, locate
from vera_retriever.heads.facts import Inventor
from vera_retriever.heads.layouts import LAYOUTS
from vera_retriever.pages import Box

QUESTIONS_A_DOCUMENT = 12
PROSE_CHARACTERS = 9_500
"""Two pages."""
_COLOURS = ["red", "green", "blue", "yellow", "purple", "orange", "black"]
_CORNERS = {"triangle": 3, "square": 4, "hexagon": 6, "circle": 90}


def generated_examples(questions: int, density: float = 1.0) -> list[Example]:
    """Documents of prose alternate with documents of a table, two charts and a slide."""
    documents = (_illustrated(n) if n % 2 else _prose(n, density) for n in count())
    return list(islice((example for examples in documents for example in examples), questions))


def pictured_examples(seed: int) -> Iterator[Example]:
    """A page of prose and three pictures with no words, for questions that only a look can answer."""
    inventor = Inventor(f"pictured {seed}")
    rng, pages = inventor.rng, [Image.new("RGB", (1024, 512), "white") for _ in range(3)]
    questions = []
    for page, colour, shape in zip(
        pages, rng.sample(_COLOURS, 3), rng.sample(list(_CORNERS), 3), strict=True
    ):
        pen = ImageDraw.Draw(page)
        pen.rectangle((0, 0, *page.size), fill=rng.choice(["lightgrey", "lightcyan", "wheat"]))
        place = rng.randint(250, 750), rng.randint(220, 290), rng.randint(130, 200)
        pen.regular_polygon(place, _CORNERS[shape], fill=colour)
        asked = [f"What colour is the {shape}?", f"Which shape is {colour}?", f"Where is there a {shape}?"]
        questions.append(rng.choice(asked))
    # Words that describe a look are often answered by words.
    text, facts = inventor.paragraph()
    name, thing = inventor.name(), rng.choice(["flag", "logo", "map", "uniform"])
    text += f" The {thing} of {name} is {rng.choice(_COLOURS)}."
    prose = Image.new("RGB", (1024, 512), "white")
    ImageDraw.Draw(prose).text((40, 40), textwrap.fill(text, 60), "black", font_size=30)
    output = io.BytesIO()
    prose.save(output, "TIFF", save_all=True, append_images=pages)
    document = read_document(find_sources(output.getvalue(), "pictured.tiff")[0], ReadOptions())
    on_prose = {
        f"What colour is the {thing} of {name}?": f"The {thing} of {name}",
        facts[0].question: facts[0].statement,
    }
    for question, statement in on_prose.items():
        if evidence := locate(document.pages, [statement]):
            yield Example(question, document.pdf, document.pages, evidence)
    for number, question in enumerate(questions, 2):
        yield Example(question, document.pdf, document.pages, {number: [Box(0, 0, 1, 1)]})


def _prose(seed: int, density: float) -> Iterator[Example]:
    inventor = Inventor(f"prose {seed}")
    paragraphs, facts = inventor.prose(PROSE_CHARACTERS)
    document = read_document(text_source("\n\n".join(paragraphs), "prose"), ReadOptions(density=density))
    for fact in inventor.rng.sample(facts, QUESTIONS_A_DOCUMENT):
        evidence = locate(document.pages, [fact.statement])
        yield Example(fact.question, document.pdf, document.pages, evidence)


def _illustrated(seed: int) -> Iterator[Example]:
    inventor = Inventor(f"illustrated {seed}")
    output, labels = io.BytesIO(), []
    # The user's own plot style must not change the pages, and no date may: their bytes key the cache.
    plain = style.context(["default", {"pdf.fonttype": 42}])
    with plain, PdfPages(output, metadata={"CreationDate": None}) as pdf:
        for number, layout in enumerate(inventor.rng.sample(LAYOUTS, len(LAYOUTS)), 1):
            figure = Figure()
            drawn = layout(figure, inventor)
            pdf.savefig(figure)
            figure.draw_without_rendering()
            for asked in inventor.rng.sample(drawn, QUESTIONS_A_DOCUMENT // len(LAYOUTS)):
                labels.append((asked, {number: asked.boxes(figure)}))
    [source] = find_sources(output.getvalue(), "illustrated.pdf")
    document = read_document(source, ReadOptions(ocr="never"))
    for asked, evidence in labels:
        yield Example(asked.question, document.pdf, document.pages, evidence)

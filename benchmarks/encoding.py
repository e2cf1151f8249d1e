"""The mean seconds to encode the middle page of each PDF given, by whichever VERA is on the path."""

import statistics
import sys

import pymupdf
from clock import seconds
from PIL import Image

from vera_retriever import Settings
from vera_retriever.model.loading import load_model


def main() -> None:
    model, images = load_model(Settings().model, "cpu"), []
    for path in sys.argv[1:]:
        with pymupdf.open(path) as document:
            page = document[len(document) // 2]
            size = model.family.image_size(page.rect.width, page.rect.height, Settings().resolution)
            scale = pymupdf.Matrix(size[0] / page.rect.width, size[1] / page.rect.height)
            images.append(page.get_pixmap(matrix=scale).pil_image().resize(size))
    # Not timed: the weights are loaded, and the features of a white tile made.
    warming = Image.new("RGB", (1024, 512), "white")
    warming.paste("black", (40, 40, 400, 400))
    model.encode(warming)
    print(statistics.mean(seconds(model.encode, image) for image in images))


if __name__ == "__main__":
    main()

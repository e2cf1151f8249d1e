"""Another question over 12 pages, on a GPU, with random weights in the shape of Qwen3-VL-8B.

Needs only torch, torchvision, transformers, numpy and Pillow, no network, and about 45 GB of GPU memory.
`--tiny` runs the same steps on a tiny model on the CPU, to check the script; its times mean nothing.
"""

import argparse
import sys
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, Qwen3VLConfig

# The checkout, so that nothing has to be installed on the GPU's machine.
sys.path.insert(0, str(Path(__file__).parents[1]))

from baseline import PaperProcedure, median_seconds, print_header, print_row

from tests.model import tiny
from tests.model.stock import noise
from vera_retriever.model.backend import Backend
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.probe import probe
from vera_retriever.model.profiles import find_profile
from vera_retriever.model.stock import StockModel
from vera_retriever.model.vlm import depth_of

MODEL = "Qwen/Qwen3-VL-8B-Instruct"
PAGES = 12
QUESTIONS = [f"What was the effective tax rate in {year}?" for year in range(2001, 2021)]
DECODER = {
    "vocab_size": 151936,
    "hidden_size": 4096,
    "intermediate_size": 12288,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 262144,
    "rope_parameters": {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [24, 20, 20]},
}
TOWER = {
    "depth": 27,
    "hidden_size": 1152,
    "intermediate_size": 4304,
    "num_heads": 16,
    "out_hidden_size": 4096,
    "deepstack_visual_indexes": [8, 16, 24],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    small = parser.parse_args().tiny
    if not small and not torch.cuda.is_available():
        sys.exit("No CUDA GPU was found. --tiny checks the script on the CPU.")

    processor = tiny.make_processor("qwen3_vl")
    if small:
        backend, resolution, heads = Backend.choose("cpu", "float32"), 128, [(1, 0), (2, 3)]
        config = tiny.make_config("qwen3_vl", processor.tokenizer)
    else:
        backend, resolution = Backend.choose("cuda"), 1024
        heads = find_profile(Checkpoint(MODEL, Path(MODEL), "qwen3_vl")).heads[:5]
        ids = tiny.special_ids("qwen3_vl", processor.tokenizer)
        config = Qwen3VLConfig(text_config=DECODER, vision_config=TOWER, **ids)
    torch.manual_seed(0)
    with backend.device:
        weights = AutoModelForImageTextToText.from_config(config, dtype=backend.dtype)

    model = StockModel(weights, processor, MODEL)
    images = [noise(model.family.image_size(595, 842, resolution), seed) for seed in range(PAGES)]
    context = model.read_pages([model.encode(image) for image in images], depth_of(heads))

    def attend(question: str) -> torch.Tensor:
        return torch.from_numpy(probe(model, context, question, heads).at_moment.mean(axis=0))

    seen = attend(QUESTIONS[0])
    ours = median_seconds(attend, QUESTIONS[1:])

    # From here on the same weights run as the stock model.
    paper = PaperProcedure(weights, processor, heads)
    likeness = torch.cosine_similarity(seen, paper.attend(images, QUESTIONS[0]), dim=0)
    theirs = median_seconds(lambda question: paper.attend(images, question), QUESTIONS[1:4])

    machine = "A tiny model on the CPU" if small else torch.cuda.get_device_name()
    print(f"{machine}, {backend.dtype}, torch {torch.__version__}, {len(context):,} tokens of pages.\n")
    print_header()
    print_row(f"Another question over {PAGES} pages", ours, theirs, None if small else 20)
    print(f"\nThe target on an H100 is also under 25 ms. Cosine of the two attention maps: {likeness:.4f}.")


if __name__ == "__main__":
    main()

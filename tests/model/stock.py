"""The reference: a separately loaded stock model, with eager attention and its own processor."""

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from vera_retriever.model.prompts import BREVITY, INSTRUCTION


def noise(size, seed=0):
    width, height = size
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8))


class Stock:
    def __init__(self, name):
        load = AutoModelForImageTextToText.from_pretrained
        self.model = load(name, dtype=torch.float32, attn_implementation="eager").eval()
        self.processor = AutoProcessor.from_pretrained(name)

    def inputs(self, images, question):
        text = f"{INSTRUCTION}\nQuestion: {question}\n{BREVITY}"
        content = [*({"type": "image"} for _ in images), {"type": "text", "text": text}]
        prompt = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        options = {"text": prompt, "add_special_tokens": False, "return_tensors": "pt"}
        if self.model.config.model_type != "idefics3":
            return dict(self.processor(images=images, **options))
        return self._without_overviews(self.processor(images=[images], do_resize=False, **options))

    def _without_overviews(self, inputs):
        """Take out the small copy of the whole page that follows a page's tiles, which VERA does not use."""
        ids, processor = inputs["input_ids"][0], self.processor
        kept_ids = torch.ones(len(ids), dtype=torch.bool)
        kept_tiles = torch.ones(inputs["pixel_values"].shape[1], dtype=torch.bool)
        for start in (ids == processor.global_image_token_id).nonzero().flatten().tolist():
            if processor.decode(ids[start - 2]).endswith("\n"):
                kept_ids[start : start + processor.image_seq_len + 2] = False
                kept_tiles[(ids[:start] == processor.image_token_id).sum() // processor.image_seq_len] = False
        return {"input_ids": ids[None, kept_ids], "pixel_values": inputs["pixel_values"][:, kept_tiles]}

    @torch.inference_mode()
    def forward(self, inputs):
        """Attention as (layers, heads, tokens, tokens), and the next token's logits."""
        output = self.model(**inputs, output_attentions=True, use_cache=False, logits_to_keep=1)
        return torch.cat(output.attentions), output.logits[0, -1].numpy()

    def generate(self, inputs, tokens):
        """The new token ids, and each step's logits and (layers, heads, patches) attention."""
        output = self.model.generate(
            **inputs | {"attention_mask": torch.ones_like(inputs["input_ids"])},
            max_new_tokens=tokens,
            do_sample=False,
            output_attentions=True,
            output_logits=True,
            return_dict_in_generate=True,
        )
        patches = self.patches(inputs)
        attention = [torch.cat([layer[:, :, -1, patches] for layer in step]) for step in output.attentions]
        return (
            output.sequences[0, inputs["input_ids"].shape[1] :].tolist(),
            torch.cat(output.logits).numpy(),
            attention,
        )

    def patches(self, inputs):
        return (inputs["input_ids"][0] == self.model.config.image_token_id).nonzero().flatten()


def entropies(logits):
    return torch.distributions.Categorical(logits=torch.from_numpy(logits)).entropy().tolist()


def of_heads(attention, heads):
    return torch.stack([attention[layer, head] for layer, head in heads])

"""A text model in torch: on a GPU, in a named number format, or of an architecture that is not converted."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch import Tensor

from vera_retriever.model.backend import Backend, model_lock, using_device
from vera_retriever.model.checkpoint import Checkpoint, load_processor, load_weights
from vera_retriever.model.int8.bert import MOST_TOKENS, Output

BATCH_TOKENS = 1024
"""Small enough that a batch's activations stay in the processor's cache."""


class StockTextModel:
    def __init__(self, checkpoint: Checkpoint, output: Output, device: str | None, dtype: str) -> None:
        backend = Backend.choose(device, dtype)
        self._tokenizer = load_processor(transformers.AutoTokenizer.from_pretrained, checkpoint.name)
        kind = (
            transformers.AutoModelForSequenceClassification if output == "scores" else transformers.AutoModel
        )
        self._lock = model_lock()
        with using_device(self._lock):
            model = load_weights(kind.from_pretrained, checkpoint.name, dtype=backend.dtype)
            self._model = model.to(backend.device).eval()
        if backend.device.type == "cpu" and backend.dtype == torch.bfloat16:
            self._model.set_attn_implementation("eager")  # SDPA's CPU kernel is slower in this format.
        self.tokenizer = self._tokenizer.backend_tokenizer
        self.width: int = model.config.hidden_size
        self._output = output
        self._batch_tokens = BATCH_TOKENS * (1 if backend.device.type == "cpu" else 32)

    def run(self, *texts: Sequence[str]) -> np.ndarray:
        """In batches of texts of about the same length, so that little is padding."""
        with using_device(self._lock), torch.inference_mode():
            tokens = self._tokenizer(*map(list, texts), truncation=True, max_length=MOST_TOKENS)
            lengths = np.array([len(ids) for ids in tokens["input_ids"]])
            order = np.argsort(-lengths, kind="stable")
            outputs, start = [], 0
            while start < len(order):
                # Few distinct widths, because the CPU back end compiles and keeps a kernel for each shape.
                width = -(-int(lengths[order[start]]) // 16) * 16
                members = order[start : start + max(self._batch_tokens // width, 1)]
                batch = {name: self._padded(name, rows, members, width) for name, rows in tokens.items()}
                outputs.append(self._run_batch(batch).float().cpu())
                start += len(members)
            return torch.cat(outputs).numpy()[np.argsort(order)]

    def _run_batch(self, batch: dict[str, Tensor]) -> Tensor:
        output = self._model(**batch)
        if self._output == "scores":
            return output.logits
        if self._output == "first":
            return output.last_hidden_state[:, 0]
        return (output.last_hidden_state.float() * batch["attention_mask"][..., None]).sum(dim=1)

    def _padded(self, name: str, rows: list[list[int]], members: np.ndarray, width: int) -> Tensor:
        filler = self._tokenizer.pad_token_id if name == "input_ids" else 0
        padded = [rows[member] + [filler] * (width - len(rows[member])) for member in members]
        return torch.tensor(padded, device=self._model.device)

"""An answer as it is written."""

from collections.abc import Iterator
from threading import Lock
from typing import Self

from vera_retriever.answering.answer import Answer, AnswerError, Citation
from vera_retriever.answering.base import Draft, Pieces
from vera_retriever.evidence.marks import CUT_OFF
from vera_retriever.evidence.results import Results


class AnswerStream:
    """`evidence` is ready at once; iterate for the answer's text. No piece is ever taken back."""

    def __init__(self, question: str, evidence: Results, draft: Draft, pieces: Pieces) -> None:
        self.question = question
        self.evidence = evidence
        self._draft = draft
        self._pieces = pieces
        self._written: list[str] = []
        self._writing = Lock()
        self._ended = False

    @property
    def citations(self) -> list[Citation]:
        """Those of the text so far."""
        return list(self._draft.citations)

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        with self._writing:
            if self._ended:
                raise StopIteration
            piece = self._next_piece()
            self._written.append(piece)
            return piece

    def finish(self) -> Answer:
        """Wait for the rest, and return the whole answer."""
        for _ in self:
            pass
        draft = self._draft
        return Answer(
            "".join(self._written),
            self.evidence,
            draft.thoughts,
            draft.found,
            draft.truncated,
            draft.verbatim,
            self.citations,
            self.question,
        )

    def close(self) -> None:
        """Stop the model's work. Any thread may call this, also while another waits for a piece."""
        self._draft.abandon()
        if self._writing.acquire(blocking=False):
            self._pieces.close()
            self._writing.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _next_piece(self) -> str:
        try:
            piece = next(self._pieces, None)
        except AnswerError as error:
            error.evidence, self._draft.truncated = self.evidence, True
            raise
        if self._draft.abandoned.is_set():
            self._pieces.close()
            self._draft.truncated = True
        if piece is not None:
            return piece
        self._ended = True
        if not self._draft.truncated:
            raise StopIteration
        return f" {CUT_OFF}" if self._written else CUT_OFF

"""Reports: Markdown with plots to read, and JSON with everything."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from vera_retriever.evaluation.intervals import Estimate
from vera_retriever.evaluation.measures import BUDGETS, PAGE_RECALL_AT, Result
from vera_retriever.evaluation.overlap import BUDGET
from vera_retriever.evaluation.plots import draw_bars
from vera_retriever.evaluation.summary import Comparison, SetSummary, Summary, Table, summarise

FORMAT = 1

HEADLINES = {"missed": "Evidence missed", "wrong_page": "Wrong first page", "f1": "Answer score"}
_SECTIONS = [
    {
        "missed": HEADLINES["missed"],
        "wrong_page": HEADLINES["wrong_page"],
        "page_recall": f"Page recall, first {PAGE_RECALL_AT}",
        "first_score": "First score",
        "box_overlap": "Box overlap",
        "recall": "Recall, all passages",
        "answer_kept": "Answer kept",
        "text_returned": "Text returned",
        "search_seconds": "Seconds",
    },
    {
        f"{name}_{budget}": f"{name.title()}, {budget:,}"
        for name in ("recall", "precision")
        for budget in BUDGETS
    },
    {"f1": HEADLINES["f1"], "tokens": "Tokens", "extra_tokens": "Extra tokens", "answer_seconds": "Seconds"},
]
TITLES = {name: title for section in _SECTIONS for name, title in section.items()}
_COMPARED = {
    "missed": f"Evidence missed in {BUDGET:,} characters, summed over sets, against the best text peer",
    "wrong_page": "First result on a wrong page, pooled over sets, against the best text peer",
    "f1": "Answer score, pooled over sets, against no evidence",
}
_COMPARISON_COLUMNS = {
    "value": "Value",
    "difference": "Difference",
    "ratio": "Ratio",
    "gain": "Relative gain",
    "extra_tokens": "Extra tokens",
    "extra_share": "Extra tokens, share",
}


class Report:
    """Collects sections and their data, for NAME.md and NAME.json in a folder."""

    def __init__(self, folder: Path, name: str, about: Mapping[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._name = folder, name
        self.data: dict[str, Any] = {"format": FORMAT, **about}
        self._blocks = [
            f"# {_plain(name)}",
            f"Model: {_plain(about['model'])}. Brackets hold 95% bootstrap intervals over questions.",
        ]

    @property
    def markdown(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    @property
    def json(self) -> Any:
        return _as_json(self.data)

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append(f"{'#' * level} {_plain(text)}")

    def paragraph(self, text: str) -> None:
        self._blocks.append(_plain(text))

    def table(
        self, corner: str, rows: Mapping[str, Mapping[str, Any]], titles: Mapping[str, str] | None = None
    ) -> None:
        """Columns are those of `titles`, or all. Empty rows and columns are left out."""
        titles = titles or {name: name for cells in rows.values() for name in cells}
        columns = [name for name in titles if any(name in cells for cells in rows.values())]
        lines = [[corner, *(titles[name] for name in columns)], ["---"] * (len(columns) + 1)]
        lines += [
            [row, *(_cell(cells.get(c)) for c in columns)]
            for row, cells in rows.items()
            if set(cells) & set(columns)
        ]
        if columns:
            self._blocks.append("\n".join(f"| {' | '.join(map(_plain, line))} |" for line in lines))

    def picture(self, topic: str) -> Path:
        """Where to draw a figure that the report shows here."""
        name = f"{self._name}-{topic}.png"
        self._blocks.append(f"![{topic}](<{name}>)")
        return self._folder / name

    def add_results(self, results: Sequence[Result]) -> Summary:
        summary = summarise(results)
        self.data |= {"comparisons": summary.comparisons, "sets": summary.sets, "results": results}
        for comparison in summary.comparisons:
            self._add_comparison(comparison)
        if summary.calibration:
            self.data["calibration"] = summary.calibration
            self.heading("Scores of first results, against how often their page is right")
            self.table("Method", summary.calibration, {"error": "Calibration error"})
        for number, (name, of_set) in enumerate(summary.sets.items(), 1):
            self._add_set(name, of_set, number)
        return summary

    def save(self) -> Path:
        text = json.dumps(self.json, ensure_ascii=False, indent=1)
        (self._folder / f"{self._name}.json").write_text(text, encoding="utf-8")
        (path := self._folder / f"{self._name}.md").write_text(self.markdown, encoding="utf-8")
        return path

    def _add_comparison(self, comparison: Comparison) -> None:
        self.heading(f"{_COMPARED[comparison.measure]} ({comparison.against})")
        self.paragraph(f"Sets: {', '.join(comparison.sets)}. Differences and ratios are paired by question.")
        self.table("Method", comparison.overall, _COMPARISON_COLUMNS)
        if len(comparison.sets) > 1:
            self.table(f"Difference from {comparison.against}", comparison.differences)

    def _add_set(self, name: str, summary: SetSummary, number: int) -> None:
        self.heading(name)
        self.paragraph(f"Questions: {summary.questions}. Documents: {summary.documents}.")
        for titles in _SECTIONS:
            self.table("Method", summary.overall, titles)
        panels = {title: column(summary.overall, measure) for measure, title in HEADLINES.items()}
        if panels := {title: series for title, series in panels.items() if series}:
            draw_bars(panels, self.picture(str(number)))
        for measure, title in HEADLINES.items():
            columns = {kind: column(table, measure) for kind, table in summary.by_kind.items()}
            counts = {kind: point.questions for kind, series in columns.items() for point in series.values()}
            self.table(
                f"{title}, by kind", {f"{kind} ({count})": columns[kind] for kind, count in counts.items()}
            )


def column(table: Table, name: str) -> dict[str, Estimate]:
    return {row: cell for row, cells in table.items() if (cell := cells.get(name))}


def _cell(value: Any) -> str:
    if isinstance(value, Estimate):
        places = 0 if abs(value.value) >= 20 else 3
        return f"{value.value:.{places}f} [{value.low:.{places}f}, {value.high:.{places}f}]"
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _plain(text: str) -> str:
    """Names from the user's files stay text: no tags, links or table cells."""
    return re.sub(r"[\\|<*`]|(?<=\])[(\[]", r"\\\g<0>", " ".join(text.split()))


def _as_json(value: Any) -> Any:
    if isinstance(value, Estimate):
        value = value._asdict()
    elif is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

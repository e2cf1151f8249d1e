// Passages drawn over a document's pages: numbered, and as strong as their scores.

import { el } from "./dom.js";
import { weightOf } from "./passages.js";

const TALLEST_ROW = 0.12;
const LEAST_SHARE = 0.1;

/** The parts of `passages` that lie in a document, one for each page that a passage touches. */
export function partsIn(documentId, passages) {
  const parts = [];
  passages.forEach((passage, n) => {
    for (let part = passage; part?.document_id === documentId; part = part.continuation) {
      parts.push({ rank: n + 1, page: part.page, boxes: part.boxes, score: passage.score, table: passage.table });
    }
  });
  return parts;
}

export function highlightsOn(page, parts, chosen) {
  const elements = [];
  const taken = [];
  for (const part of parts.filter((each) => each.page === page && each.boxes.length)) {
    const drawn = [...part.boxes.map((box) => over(box, isFigure(box) ? "highlight.figure" : "highlight")), badge(part, taken)];
    for (const element of drawn) {
      element.style.setProperty("--weight", weightOf(part));
      element.classList.toggle("chosen", part.rank === chosen.rank);
    }
    elements.push(...drawn);
  }
  return page === chosen.page ? [...elements, ...chosen.cells.map((box) => over(box, "cell"))] : elements;
}

/** A PDF's highlights are all alike, so passages far weaker than the best are left out unless chosen. */
export function boxesByPage(parts, chosenRank) {
  const least = LEAST_SHARE * Math.max(...parts.map((part) => part.score));
  const boxes = {};
  for (const part of parts) {
    if (part.score >= least || part.rank === chosenRank) (boxes[part.page] ??= []).push(...part.boxes);
  }
  return boxes;
}

/** Without a table's header, which its rows share and which may be far above. */
export const ownBoxes = ({ boxes, table }) => (table ? boxes.slice(-table.rows.length) : boxes);

export const around = (boxes) =>
  [Math.min, Math.min, Math.max, Math.max].map((pick, edge) => pick(...boxes.map((box) => box[edge])));

/** A figure's colours may be the answer, so it is only framed. */
const isFigure = ([x0, y0, x1, y1]) => Math.min(x1 - x0, y1 - y0) > TALLEST_ROW;

const percent = (fraction) => `${100 * fraction}%`;

function over([x0, y0, x1, y1], kind) {
  const element = el(`div.${kind}`);
  const [left, top, width, height] = [x0, y0, x1 - x0, y1 - y0].map(percent);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

/** Beside the passage's first row that has no number yet. */
function badge(part, taken) {
  const left = around(part.boxes)[0];
  const crowding = (top) => taken.filter(([x, y]) => Math.abs(x - left) < 0.05 && Math.abs(y - top) < 0.01).length;
  const tops = ownBoxes(part).map((box) => box[1]);
  const top = tops.find((each) => !crowding(each)) ?? tops[0];
  const element = el("span.rank", {}, String(part.rank));
  Object.assign(element.style, { left: `max(24px, ${percent(left)} - ${22 * crowding(top)}px)`, top: percent(top) });
  taken.push([left, top]);
  return element;
}

// The passages that a search found, numbered as they are on the page.

import { copyButton, el } from "./dom.js";

export const placeOf = (passage) => `${passage.source}, page ${passage.page_label}`;

/** How strongly to draw a passage, from 0 to 1. The root keeps a modest score visible. */
export const weightOf = (passage) => Math.sqrt(passage.score);

export function passageList(passages, open) {
  if (!passages.length) return el("p.hint", {}, "No evidence was found.");
  return el("ol.passages", {}, passages.map((passage, n) => item(passage, n + 1, open)));
}

function tableView({ title, units, columns, rows }, section) {
  const line = (tag, cells) => el("tr", {}, cells.map((text) => el(tag, {}, text)));
  const body = rows.flatMap(({ group, cells }, n) => [
    group && group !== rows[n - 1]?.group && el("tr", {}, el("th", { colSpan: cells.length }, group)),
    line("td", cells),
  ]);
  const caption = [!section.includes(title) && title, !columns.includes(units) && units].filter(Boolean).join(" · ");
  const table = el("table", {}, caption && el("caption.hint", {}, caption), columns.some(Boolean) && line("th", columns), body);
  return el("div.rows", { dir: "auto" }, table);
}

function item(passage, rank, open) {
  const place = el(
    "button.place",
    { ariaLabel: `Passage ${rank}: ${placeOf(passage)}`, title: passage.source },
    el("span.rank", {}, String(rank)),
    el("bdi", {}, passage.source.replace(/.*[/\\](?=.)/s, "")),
    el("span", {}, `page ${passage.page_label}`),
  );
  const copy = copyButton(`Copy passage ${rank}`, `${passage.text}\nSource: ${placeOf(passage)}`);
  const element = el(
    "li.passage",
    {},
    el("div", {}, place, el("span.score", { title: "Score, from 0 to 1" }, passage.score.toFixed(2)), copy),
    passage.section && el("p.hint", { dir: "auto" }, passage.section.replaceAll(" > ", " › ")),
    passage.table ? tableView(passage.table, passage.section) : el("p.quote", { dir: "auto" }, passage.text),
  );
  element.style.setProperty("--weight", weightOf(passage));
  element.onclick = ({ target }) => {
    const selecting = !getSelection().isCollapsed && !place.contains(target);
    if (target !== copy && !selecting) open(rank);
  };
  return element;
}

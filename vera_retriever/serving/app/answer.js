// An answer's text, with a numbered link after each sentence and the unsupported ones marked.

import { copyButton, el } from "./dom.js";
import { placeOf } from "./passages.js";

const MARKS = /(\[not supported by the documents\]|\[cut off\])/;

export function answerView({ answer, written, question }, follow) {
  if (!answer) return written && el("div.answer", {}, el("p", { dir: "auto" }, marked(written)));
  const notes = [
    !answer.found && "The nearest passages are below.",
    answer.verbatim && "Quoted from the best passage.",
    answer.question !== question.replace(/\s+/g, " ") && ["Understood as: ", el("bdi", {}, answer.question)],
    ...answer.citations.filter((each) => each.reason).map((each) => el("bdi", {}, each.reason)),
  ];
  return el(
    answer.found ? "div.answer" : "div.answer.not-found",
    {},
    el("p", { dir: "auto" }, cited(answer, follow)),
    copyButton("Copy the answer", withSources(answer)),
    notes.filter(Boolean).map((note) => el("small", {}, note)),
  );
}

function cited(answer, follow) {
  const parts = [];
  let rest = answer.text;
  for (const citation of answer.citations) {
    const start = rest.indexOf(citation.text);
    if (start >= 0) {
      parts.push(...marked(rest.slice(0, start)));
      // The link takes the place of the model's own "[1]", which may name the wrong passage.
      const text = answer.verbatim ? citation.text : citation.text.replace(/\s*\[\d\d?(, ?\d\d?)*\]/g, "");
      parts.push(citation.supported ? text : el("span.unsupported", {}, text));
      rest = rest.slice(start + citation.text.length);
    }
    if (citation.supported && citation.passage) {
      const place = placeOf(citation.evidence);
      const properties = { title: place, ariaLabel: `Source ${citation.passage}: ${place}` };
      parts.push(el("button.rank", { ...properties, onclick: () => follow(citation) }, String(citation.passage)));
    }
  }
  return [...parts, ...marked(rest)];
}

const marked = (text) => text.split(MARKS).map((part, n) => (n % 2 ? el("mark", {}, part.slice(1, -1)) : part));

function withSources({ text, citations }) {
  const places = new Set(citations.filter((each) => each.supported).map((each) => placeOf(each.evidence)));
  return [text, ...[...places].map((place) => `Source: ${place}`)].join("\n");
}

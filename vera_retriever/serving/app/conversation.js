// The questions of this tab. Each waits for the one before, and they last across a reload.

import { askTurn } from "./asking.js";
import { byId } from "./dom.js";
import { chosenScope } from "./library.js";
import { turnView } from "./turn.js";

const KEPT_TURNS = 50;
const REMEMBERED_TURNS = 6;

const question = byId("question");
const unfinished = new Set();
let turns = JSON.parse(sessionStorage.turns ?? "[]");
let queue = Promise.resolve();

export function startConversation() {
  for (const turn of turns) byId("turns").append(turnView(turn).element);
  byId("turns").lastElementChild?.scrollIntoView();
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    const nothingToAsk = document.body.matches(".empty") && !byId("uploads").childElementCount;
    byId("nothing-to-ask").hidden = !nothingToAsk;
    if (nothingToAsk) return; // The question stays in its box.
    if (question.value.trim()) ask(question.value.trim());
    question.value = "";
  };
  question.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  };
  byId("stop").onclick = stop;
  byId("clear").onclick = clear;
}

/** Stops the question under way. Those that wait go on. */
export function stop() {
  const [running] = unfinished;
  running?.abort();
}

function ask(text) {
  const turn = {
    question: text,
    mode: byId("mode").value,
    k: Number(byId("passages").value),
    scope: chosenScope(),
    findings: [],
  };
  const stopping = new AbortController();
  const view = turnView(turn, "Waiting for the question before");
  byId("turns").append(view.element);
  view.element.scrollIntoView();
  unfinished.add(stopping);
  byId("stop").hidden = false;
  queue = queue.then(async () => {
    await askTurn(turn, history(), view, stopping.signal);
    if (view.element.isConnected) keep([...turns, turn].slice(-KEPT_TURNS));
    unfinished.delete(stopping);
    if (document.activeElement === byId("stop")) question.focus();
    byId("stop").hidden = !unfinished.size;
  });
}

const history = () =>
  turns
    .filter((turn) => turn.answer)
    .slice(-REMEMBERED_TURNS)
    .map((turn) => [turn.question, turn.answer.text]);

function keep(finished) {
  turns = finished;
  try {
    sessionStorage.turns = JSON.stringify(turns);
  } catch {
    delete sessionStorage.turns; // The browser's quota is full.
  }
}

function clear() {
  for (const stopping of unfinished) stopping.abort();
  keep([]);
  byId("turns").replaceChildren();
  question.focus();
}

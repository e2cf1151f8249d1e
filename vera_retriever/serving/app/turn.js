// One question on the screen, with its answer and its passages under it.

import { answerView } from "./answer.js";
import { el, problem } from "./dom.js";
import { passageList } from "./passages.js";
import { showPassage } from "./viewer.js";

export function turnView(turn, waiting) {
  const status = el("div", {}, waiting && el("p.hint", {}, waiting));
  const answer = el("div");
  const findings = el("div");
  const scope = turn.scope && el("p.hint", {}, "In ", el("bdi", {}, turn.scope.name));
  const element = el("article.turn", {}, el("h2", { dir: "auto" }, turn.question), scope, status, answer, findings);

  const open = (finding, rank, options) => {
    for (const other of document.querySelectorAll(".passage[aria-current]")) other.ariaCurrent = null;
    const section = findings.children[turn.findings.indexOf(finding)];
    section.querySelectorAll(".passage")[rank - 1].ariaCurrent = "true";
    showPassage(turn.answer?.question ?? turn.question, finding.passages, rank, options);
  };
  const addFindings = () => {
    for (const finding of turn.findings.slice(findings.children.length)) {
      const heading = finding.name && [el("h3", {}, finding.name), el("p.hint", {}, finding.hint)];
      findings.append(el("section", {}, heading, passageList(finding.passages, (rank) => open(finding, rank))));
    }
  };
  const showAnswer = () => {
    const follow = ({ passage, boxes, evidence }) => open(turn.findings[0], passage, { cells: boxes, page: evidence.page });
    const parts = [
      answerView(turn, follow),
      turn.stopped && el("p.hint", {}, "Stopped."),
      turn.problem && problem(turn.problem),
    ];
    answer.replaceChildren(...parts.filter(Boolean));
  };

  addFindings();
  showAnswer();
  return {
    element,
    showAnswer,
    showProgress: (progress) => status.replaceChildren(progress),
    showFindings() {
      addFindings();
      const [first, ...later] = turn.findings;
      if (later.length || !first.passages.length) return;
      open(first, 1, { quietly: true });
      element.scrollIntoView();
    },
  };
}

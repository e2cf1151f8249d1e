// Putting one turn's question to the server, and noting in the turn what comes back.

import { streamed } from "./api.js";
import { refreshLibrary } from "./library.js";
import { startProgress } from "./progress.js";
import { uploadsDone } from "./uploads.js";

/** The slowest is last, so that it can be stopped without losing the others. */
const METHODS = [
  { method: "fused", name: "Fused", hint: "Text search and the model's attention together." },
  { method: "text", name: "Text search alone", hint: "What you get without the vision model." },
  { method: "paper", name: "Attention alone", hint: "The paper's recipe. It looks at every page, so it is slow." },
];

export async function askTurn(turn, history, view, signal) {
  const progress = startProgress("Waiting for files to be added");
  view.showProgress(progress.element);
  try {
    await Promise.race([uploadsDone(), new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    signal.throwIfAborted();
    progress.show({ stage: "Searching" });
    const documents = await searchable(turn.scope);
    const request = { question: turn.question, k: turn.k, where: turn.scope && { $id: turn.scope.id } };
    const post = (path, more, on) =>
      streamed(path, { json: { ...request, ...more }, signal }, { progress: progress.show, ...on });
    const found = (passages, label) => {
      // With its version, a passage is never drawn on a document that has changed since.
      for (const each of passages) each.version = documents.find(({ id }) => id === each.document_id)?.version;
      turn.findings.push({ ...label, passages });
      view.showFindings();
    };
    if (turn.mode === "ask") {
      const evidence = (passages) => {
        found(passages);
        progress.show({ stage: "Writing the answer" });
      };
      const text = (piece) => {
        turn.written = (turn.written ?? "") + piece;
        view.showAnswer();
      };
      turn.answer = await post("ask", { history }, { evidence, text });
    } else if (turn.mode === "search") {
      found(await post("search"));
    } else {
      for (const { method, ...label } of METHODS) {
        progress.show({ stage: `Searching: ${label.name}` });
        found(await post("search", { method }), label);
      }
    }
  } catch (error) {
    if (signal.aborted) turn.stopped = true;
    else turn.problem = error.message;
  }
  progress.end();
  view.showAnswer();
}

async function searchable(scope) {
  const documents = await refreshLibrary();
  if (!documents.length) throw new Error("There were no documents to search.");
  if (scope && !documents.some(({ id }) => id === scope.id)) {
    throw new Error(`${scope.name} is no longer in the index.`);
  }
  return documents;
}

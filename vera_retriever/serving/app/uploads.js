// Files on their way into the index, one after another. Each keeps its row until it is in or dismissed.

import { getBlob, streamed } from "./api.js";
import { byId, el, problem } from "./dom.js";
import { chosenLanguages } from "./languages.js";
import { refreshLibrary } from "./library.js";
import { showPane } from "./panes.js";
import { startProgress } from "./progress.js";

let queue = Promise.resolve();
let limitMb = Infinity;

/** Resolves once the files given so far are in, or have failed. */
export const uploadsDone = () => queue;

export function acceptUploads(status) {
  limitMb = status.max_upload_mb;
  const picker = Object.assign(byId("files"), { accept: status.suffixes.join(",") });
  picker.onchange = () => {
    addFiles(picker.files);
    picker.value = "";
  };
  byId("add").onclick = byId("add-first").onclick = () => picker.click();
  byId("sample").onclick = async () => addFiles([new File([await getBlob("app/sample.pdf")], "sample.pdf")]);

  const dragging = (on) => document.body.classList.toggle("dragging", on);
  document.ondragleave = (event) => event.relatedTarget || dragging(false);
  document.ondragover = document.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dragging(event.type === "dragover");
    if (event.type !== "drop") return;
    for (const item of event.dataTransfer.items) {
      if (item.webkitGetAsEntry()?.isDirectory) newRow(item.getAsFile()).say(problem("Drop the files in it."));
      else if (item.kind === "file") addFiles([item.getAsFile()]);
    }
  };
}

function addFiles(files) {
  for (const file of files) enqueue(file, newRow(file));
}

function newRow(file) {
  const stopping = new AbortController();
  const state = el("div.state");
  const dismiss = el("button.quiet", { ariaLabel: `Dismiss ${file.name}` }, "✕");
  const element = el("li", {}, el("span.name", { dir: "auto" }, file.name), dismiss, state);
  const close = () => {
    stopping.abort();
    element.remove();
    if (document.body.dataset.pane === "library" && !byId("uploads").children.length) showPane("conversation");
  };
  dismiss.onclick = close;
  byId("uploads").append(element);
  showPane("library");
  return { signal: stopping.signal, close, say: (...parts) => state.replaceChildren(...parts) };
}

function enqueue(file, row, password) {
  if (file.size > limitMb * 1e6) return row.say(problem(`The file is over the limit of ${limitMb} MB.`));
  const body = new FormData();
  body.set("file", file);
  if (password) body.set("password", password);
  if (chosenLanguages()) body.set("ocr_language", chosenLanguages());
  row.say(el("p.hint", {}, "Waiting"));
  queue = queue.then(() => upload(file, body, row));
}

async function upload(file, body, row) {
  const progress = startProgress("Sending");
  row.say(progress.element);
  try {
    await streamed("documents", { body, signal: row.signal }, { progress: progress.show });
    await refreshLibrary();
    row.close();
  } catch (error) {
    if (error.needs_password) askForPassword(file, row, body.has("password"));
    else row.say(problem(error.message));
  } finally {
    progress.end();
  }
}

function askForPassword(file, row, again) {
  const input = el("input", { type: "password", required: true, autocomplete: "off", placeholder: "Password" });
  input.ariaLabel = `Password of ${file.name}`;
  const form = el("form", {}, input, el("button", {}, "Unlock"));
  form.onsubmit = (event) => {
    event.preventDefault();
    enqueue(file, row, input.value);
  };
  row.say(again ? problem("The password is wrong.") : el("p.hint", { role: "alert" }, "This file is locked."), form);
  // Never from a field in use: the rest of a question would be typed into this one.
  if (!document.activeElement.value) input.focus();
}

// The documents in the index, kept up to date, and the choice of where to search.

import { getJson } from "./api.js";
import { byId, counted, el, problem } from "./dom.js";

const LISTED = 200;
const FILTER_FROM = 12;
const POLL_MS = 5000;

const scope = byId("scope");
let documents = [];
let listing = "";
let requests = 0;

/** Fires "open" with a document that the user chose, and "change". */
export const library = new EventTarget();

export const findDocument = (id) => documents.find((each) => each.id === id);

export const chosenScope = () => (scope.value ? { id: scope.value, name: scope.selectedOptions[0].text } : null);

export async function refreshLibrary() {
  const request = ++requests;
  const found = await getJson("documents");
  const text = JSON.stringify(found);
  if (request === requests && text !== listing) {
    [documents, listing] = [found, text];
    showList();
    showScopes();
    library.dispatchEvent(new Event("change"));
  }
  return found;
}

/** Other clients and a watched folder change the index too. */
export async function keepLibraryFresh() {
  try {
    if (!document.hidden || !listing) await refreshLibrary();
    byId("offline").hidden = true;
  } catch (error) {
    Object.assign(byId("offline"), { hidden: false, textContent: error.message });
  }
  setTimeout(keepLibraryFresh, Math.max(POLL_MS, 3 * documents.length));
}

function showList() {
  const filter = byId("filter");
  filter.hidden = documents.length < FILTER_FROM;
  const wanted = filter.hidden ? "" : filter.value.toLowerCase();
  const matching = documents.filter((each) => each.source.toLowerCase().includes(wanted));
  const more = matching.length - LISTED;
  byId("documents").replaceChildren(...matching.slice(0, LISTED).map(item));
  if (more > 0) byId("documents").append(el("li.hint", {}, `and ${more.toLocaleString("en")} more`));
  byId("count").textContent = documents.length ? counted(documents.length, "document") : "No documents yet";
  document.body.classList.toggle("empty", !documents.length);
}

function showScopes() {
  const chosen = chosenScope();
  const options = documents.map((each) => new Option(each.source, each.id));
  scope.replaceChildren(new Option("All documents", ""), ...options);
  if (findDocument(chosen?.id)) scope.value = chosen.id;
}

function item(entry) {
  const [, folder, name] = entry.source.match(/^(?:(.*)[/\\])?(.*)$/s);
  const open = el(
    "button.name",
    { title: entry.source, onclick: () => library.dispatchEvent(new CustomEvent("open", { detail: entry })) },
    el("span", { dir: "auto" }, name),
    el("small", {}, counted(entry.pages, "page"), folder && [" · ", el("bdi", {}, folder)]),
  );
  const row = el("li", {}, open);
  const properties = { ariaLabel: `Remove ${entry.source}`, title: "Remove", onclick: () => remove(entry, row) };
  row.append(el("button.quiet.changes", properties, "✕"));
  return row;
}

async function remove(entry, row) {
  if (!confirm(`Erase ${entry.source} from the index? The file itself is not touched.`)) return;
  row.inert = true;
  try {
    await getJson(`documents/${entry.id}`, { method: "DELETE" });
    await refreshLibrary();
    byId("add").focus();
  } catch (error) {
    row.inert = false;
    row.append(problem(error.message));
  }
}

byId("filter").oninput = showList;

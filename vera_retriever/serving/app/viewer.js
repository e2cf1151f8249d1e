// Which document is open, at which passage, and the controls above its pages.

import { getBlob, getJson } from "./api.js";
import { byId, el } from "./dom.js";
import { followHeat, offerHeat } from "./heatmap.js";
import { around, boxesByPage, highlightsOn, ownBoxes, partsIn } from "./highlights.js";
import { findDocument, library } from "./library.js";
import { isShown, showPane } from "./panes.js";
import * as sheets from "./sheets.js";

const ZOOM_STEP = 1.25;
const LEGIBLE_PIXELS = 640;

const scroller = byId("sheets");
let shown = null;
let requests = 0;
/** Scrolls to what was opened. A hidden pane cannot scroll, so this waits for it to be shown. */
let arrive = null;

/** `cells` are the exact words that an answer rests on. `quietly` leaves the pane and the focus alone. */
export async function showPassage(question, passages, rank, { cells = [], page, quietly } = {}) {
  const passage = passages[rank - 1];
  if (!(await open(passage.document_id, passage.source, passage.version, quietly))) return;
  const parts = partsIn(passage.document_id, passages);
  const chosen = { rank, cells, page: page ?? passage.page };
  shown.highlights = boxesByPage(parts, rank);
  sheets.overlay((number) => highlightsOn(number, parts, chosen));
  offerHeat(question);
  goTo(passage.page, passage.boxes.length ? around(ownBoxes(passage)) : null);
}

async function showDocument({ id, source, version }) {
  if (!(await open(id, source, version))) return;
  shown.highlights = {};
  sheets.overlay(() => []);
  offerHeat(null);
  goTo(1, null);
}

async function open(id, name, version, quietly) {
  const request = ++requests;
  if (!quietly) showPane("viewer");
  if (shown?.id !== id || shown.version !== version) {
    const found = await getJson(`documents/${id}`).catch((error) => error);
    if (request !== requests) return false;
    if (found instanceof Error) return close(findDocument(id) ? found.message : `${name} is no longer in the index.`);
    if (version && found.version !== version) return close(`${name} has changed since. Ask again to see the place.`);
    shown = found;
    sheets.layOut(found);
    byId("shown-name").textContent = byId("shown-name").title = found.source;
    byId("page-count").textContent = `of ${found.pages}`;
    byId("page-number").max = found.pages;
  }
  byId("toolbar").hidden = scroller.hidden = false;
  byId("viewer-note").hidden = true;
  if (!quietly && !isShown("conversation")) scroller.focus();
  return true;
}

function close(why) {
  shown = arrive = null;
  offerHeat(null);
  sheets.clear();
  byId("toolbar").hidden = scroller.hidden = true;
  tell(why);
  return false;
}

const tell = (text) => Object.assign(byId("viewer-note"), { textContent: text, hidden: false });

function goTo(page, box) {
  arrive = () => {
    if (!scroller.clientWidth) return;
    arrive = null;
    // On a phone, the passage fills the width rather than the page.
    const legible = LEGIBLE_PIXELS / scroller.clientWidth;
    if (!isShown("conversation")) sheets.zoomTo(box ? Math.max(1, Math.min(legible, 0.9 / (box[2] - box[0]))) : 1);
    sheets.scrollToPlace(page, box);
    notePage();
  };
  arrive();
}

function notePage() {
  if (!shown) return;
  const { page, label } = sheets.currentSheet();
  byId("page-number").value = page;
  byId("page-count").textContent = `of ${shown.pages}${label === String(page) ? "" : ` (“${label}”)`}`;
}

async function download() {
  const { id, source, highlights } = shown;
  const stem = source.replace(/.*[/\\]/s, "").replace(/\.\w+$/, "");
  try {
    const href = URL.createObjectURL(await getBlob(`documents/${id}/pdf`, { json: { highlights } }));
    el("a", { href, download: `${stem}${Object.keys(highlights).length ? " (highlighted)" : ""}.pdf` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    tell(error.message);
  }
}

const turnPage = (step) => sheets.scrollToPlace(sheets.currentSheet().page + step);

byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("page-number").onchange = ({ target }) => sheets.scrollToPlace(Math.round(target.value) || 1);
byId("zoom-out").onclick = () => sheets.zoomBy(1 / ZOOM_STEP);
byId("zoom-in").onclick = () => sheets.zoomBy(ZOOM_STEP);
byId("fit").onclick = () => sheets.zoomTo(1);
byId("download").onclick = download;

let settling;
scroller.onscroll = () => {
  sheets.notePlace();
  notePage();
  clearTimeout(settling);
  settling = setTimeout(followHeat, 400);
};
scroller.onwheel = (event) => {
  if (!event.ctrlKey) return; // A pinch on a touchpad arrives so too.
  event.preventDefault();
  sheets.zoomBy(Math.exp(-event.deltaY / 300));
};
new ResizeObserver(() => {
  sheets.keepPlace();
  arrive?.();
  sheets.notePlace();
}).observe(scroller);

library.addEventListener("open", ({ detail }) => showDocument(detail));
library.addEventListener("change", () => {
  const now = shown && findDocument(shown.id);
  if (shown && now?.version !== shown.version) close(`${shown.source} ${now ? "has changed" : "is no longer in the index"}.`);
});

// A document's pages in one scrolling column. Only those near the screen hold a picture.

import { getBlob } from "./api.js";
import { byId, el, problem } from "./dom.js";

const SIZES = [1200, 1800, 2600, 4096];
const [LEAST_ZOOM, MOST_ZOOM] = [0.4, 5];

const scroller = byId("sheets");
const near = new Set();
const observer = new IntersectionObserver(noteNearness, { root: scroller, rootMargin: "60% 0px" });
let sheets = [];
let zoom = 1;
/** The middle of the view as a share of the column's height, and the width at which that was noted. */
const place = { middle: 0, width: 0 };

export function layOut({ id, page_list: pages }) {
  clear();
  sheets = pages.map(({ page, label, width, height }) => {
    const picture = el("img", { alt: `Page ${label}`, draggable: false });
    const element = el("div.sheet", {}, picture);
    element.style.aspectRatio = `${width} / ${height}`;
    element.dataset.page = page;
    observer.observe(element);
    return { element, picture, page, label, path: `documents/${id}/pages/${page}`, size: 0 };
  });
  scroller.replaceChildren(...sheets.map((sheet) => sheet.element));
}

export function clear() {
  observer.disconnect();
  near.forEach(unload);
  near.clear();
  sheets = [];
  scroller.replaceChildren();
}

export function overlay(elementsOn) {
  for (const { element, picture, page } of sheets) element.replaceChildren(picture, ...elementsOn(page));
}

/** The sheet that fills most of the view. */
export function currentSheet() {
  const view = scroller.getBoundingClientRect();
  const seen = ({ element }) => {
    const { top, bottom } = element.getBoundingClientRect();
    return Math.round(Math.min(bottom, view.bottom) - Math.max(top, view.top));
  };
  return sheets.reduce((best, sheet) => (seen(sheet) > seen(best) ? sheet : best), sheets[0]);
}

/** Brings a box of a page to the middle of the view, or without one the page's top to the top. */
export function scrollToPlace(page, box) {
  const { element } = sheets[Math.min(Math.max(page, 1), sheets.length) - 1];
  const pageTop = element.offsetTop - 12;
  if (!box) return scroller.scrollTo({ top: pageTop });
  const centred = (start, end, offset, length, view) =>
    offset + Math.min(((start + end) / 2) * length - view / 2, start * length - 28);
  scroller.scrollTo({
    left: centred(box[0], box[2], element.offsetLeft, element.offsetWidth, scroller.clientWidth),
    top: Math.max(pageTop, centred(box[1], box[3], element.offsetTop, element.offsetHeight, scroller.clientHeight)),
  });
}

export const zoomBy = (factor) => zoomTo(zoom * factor);

/** 1 fits the width. The middle of the view stays where it is. */
export function zoomTo(wanted) {
  const { clientWidth, clientHeight } = scroller;
  const x = (scroller.scrollLeft + clientWidth / 2) / scroller.scrollWidth;
  const y = (scroller.scrollTop + clientHeight / 2) / scroller.scrollHeight;
  zoom = Math.min(Math.max(wanted, LEAST_ZOOM), MOST_ZOOM);
  scroller.style.setProperty("--zoom", zoom);
  scroller.scrollTo(x * scroller.scrollWidth - clientWidth / 2, y * scroller.scrollHeight - clientHeight / 2);
  byId("fit").textContent = `${Math.round(100 * zoom)}%`;
  near.forEach(load);
}

export function notePlace() {
  const { scrollTop, scrollHeight, clientHeight, clientWidth } = scroller;
  if (clientWidth && clientWidth === place.width) place.middle = (scrollTop + clientHeight / 2) / scrollHeight;
}

/** Pages are as wide as the window, so resizing it or turning a phone would scroll to another page. */
export function keepPlace() {
  if (!scroller.clientWidth || scroller.clientWidth === place.width) return;
  if (place.width) scroller.scrollTop = place.middle * scroller.scrollHeight - scroller.clientHeight / 2;
  place.width = scroller.clientWidth;
  near.forEach(load);
}

function noteNearness(entries) {
  for (const { target, isIntersecting } of entries.filter((entry) => entry.target.isConnected)) {
    const sheet = sheets[target.dataset.page - 1];
    near[isIntersecting ? "add" : "delete"](sheet);
    (isIntersecting ? load : unload)(sheet);
  }
}

async function load(sheet) {
  const needed = Math.max(sheet.element.offsetWidth, sheet.element.offsetHeight) * devicePixelRatio;
  const size = SIZES.find((each) => each >= needed) ?? SIZES.at(-1);
  if (size <= sheet.size) return;
  sheet.loading?.abort();
  const { signal } = (sheet.loading = new AbortController());
  sheet.size = size;
  sheet.element.querySelector(".problem")?.remove();
  try {
    const blob = await getBlob(`${sheet.path}/image?size=${size}`, { signal });
    URL.revokeObjectURL(sheet.picture.src);
    sheet.picture.src = URL.createObjectURL(blob);
  } catch (error) {
    if (signal.aborted) return;
    sheet.size = 0;
    sheet.element.append(problem(error.message));
  }
}

function unload(sheet) {
  sheet.loading?.abort();
  sheet.size = 0;
  URL.revokeObjectURL(sheet.picture.src);
  sheet.picture.removeAttribute("src");
}

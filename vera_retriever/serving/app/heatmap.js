// The model's attention over the page in view. Each page costs a look, so only that one is asked for.

import { getBlob } from "./api.js";
import { byId, el } from "./dom.js";
import { currentSheet } from "./sheets.js";

const button = byId("heat");
let question = null;
let looking = null;

/** Without a question there is nothing to attend to. */
export function offerHeat(asked) {
  question = asked;
  button.hidden = !asked;
  turn(false);
}

export async function followHeat() {
  const sheet = button.ariaPressed === "true" && currentSheet();
  if (!sheet || looking?.sheet === sheet) return;
  looking?.abort();
  const { signal } = (looking = Object.assign(new AbortController(), { sheet }));
  const status = byId("heat-status");
  status.textContent = "";
  if (sheet.element.querySelector(".heat")) return;
  status.textContent = `Looking at page ${sheet.label}…`;
  try {
    const src = URL.createObjectURL(await getBlob(`${sheet.path}/heatmap`, { json: { question }, signal }));
    const onload = () => URL.revokeObjectURL(src);
    sheet.element.append(el("img.heat", { src, onload, alt: `Heat map of page ${sheet.label}` }));
    status.textContent = "";
  } catch (error) {
    if (!signal.aborted) status.textContent = error.message;
  }
}

function turn(on) {
  looking?.abort();
  looking = null;
  button.ariaPressed = String(on);
  byId("legend").hidden = !on;
  byId("sheets").classList.toggle("heated", on);
  followHeat();
}

button.onclick = () => turn(button.ariaPressed !== "true");

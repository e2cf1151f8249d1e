// On a narrow screen, one pane shows at a time.

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("nav button")];

export function showPane(name) {
  document.body.dataset.pane = name;
  for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.pane === name);
}

export const isShown = (name) => byId(name).offsetParent !== null;

for (const tab of tabs) tab.onclick = () => showPane(tab.dataset.pane);

// What the server is doing, and for how long. The bar fills only while a stage has steps left to count.

import { getJson } from "./api.js";
import { el } from "./dom.js";

const SIZES = {
  text: "the text models (about 220 MB by default)",
  vision: "the vision model (about 1 GB by default)",
  reader: "the model that picks answers (about 500 MB by default)",
};

export function startProgress(firstStage) {
  const stage = el("span", { dir: "auto" }, firstStage);
  const clock = el("span.clock", { ariaHidden: "true" });
  const bar = el("progress", { ariaLabel: "Progress" });
  const note = el("small");
  const element = el("div.progress", {}, stage, clock, bar, note);
  const started = Date.now();
  const timer = setInterval(() => (clock.textContent = `${Math.round((Date.now() - started) / 1000)} s`), 1000);
  explainDownloads(note);
  return {
    element,
    show({ stage: name, done = 0, total = 0 }) {
      const counts = done > 0 && done < total;
      stage.textContent = counts ? `${name} (${done} of ${total})` : name;
      if (counts) bar.value = done / total;
      else bar.removeAttribute("value");
    },
    end() {
      clearInterval(timer);
      element.remove();
    },
  };
}

async function explainDownloads(note) {
  const { to_download = [] } = await getJson("status").catch(() => ({}));
  if (!to_download.length) return;
  const models = new Intl.ListFormat("en").format(to_download.map((kind) => SIZES[kind]));
  note.textContent = `When first needed, VERA downloads ${models}. That happens once, and can take minutes.`;
}

// The languages in which scans are read, chosen from those that Tesseract has.

import { byId, el } from "./dom.js";

const names = new Intl.DisplayNames(["en"], { type: "language" });
let chosen = null;

/** As Tesseract codes, or null while the server's own choice stands. */
export const chosenLanguages = () => chosen;

export function offerLanguages({ ocr_languages: installed, ocr_language: usual }) {
  const list = byId("language-list");
  const summarise = (codes) => (byId("chosen-languages").textContent = codes.map(nameOf).join(", "));
  for (const code of installed.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)))) {
    const box = el("input", { type: "checkbox", value: code, checked: usual.split("+").includes(code) });
    list.append(el("label", {}, box, nameOf(code)));
  }
  if (!installed.length) list.append(el("p.hint", {}, "Tesseract is not installed, so scans cannot be read."));
  summarise(usual.split("+"));
  list.onchange = () => {
    chosen = [...list.querySelectorAll(":checked")].map((box) => box.value).join("+") || null;
    summarise((chosen ?? usual).split("+"));
  };
}

function nameOf(code) {
  const [, language, variant] = code.match(/^([a-z]{3})(?:_(\w+))?$/) ?? [];
  return language ? names.of(language) + (variant ? ` (${variant})` : "") : code;
}

// Building elements. Strings become text nodes, so nothing from a document is ever parsed as HTML.

export const byId = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const problem = (text) => el("p.problem", { role: "alert", dir: "auto" }, text);

export function copyButton(ariaLabel, text) {
  const button = el("button.quiet", { ariaLabel }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      prompt("Copy this:", text); // Browsers keep the clipboard from plain HTTP, except on loopback.
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  return button;
}

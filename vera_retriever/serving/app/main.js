// Starts the app, and binds the keys that work anywhere in it.

import { getJson } from "./api.js";
import { startConversation, stop } from "./conversation.js";
import { byId } from "./dom.js";
import { offerLanguages } from "./languages.js";
import { keepLibraryFresh } from "./library.js";
import { showPane } from "./panes.js";
import { acceptUploads } from "./uploads.js";

const BUTTONS = { n: "next", p: "previous", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit" };

document.onkeydown = (event) => {
  if (event.key === "Escape" && !event.isComposing) return stop();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    showPane("conversation");
    byId("question").focus();
  } else if (Object.hasOwn(BUTTONS, event.key) && byId("sheets").offsetParent) {
    byId(BUTTONS[event.key]).click();
  }
};

startConversation();
keepLibraryFresh();
const status = await getJson("status");
if (!status.read_only) {
  offerLanguages(status);
  acceptUploads(status);
  document.body.classList.add("writable");
}

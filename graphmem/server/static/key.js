// The API key: asked for when the server wants one, and kept for this tab only.

import { byId } from "./dom.js";

const STORED = "graphmem-key";
let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Resolves when another key has been given. Requests that are refused together share one prompt. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    const form = byId("key-form");
    byId("key-refused").hidden = !currentKey();
    dialog.onclose = () => asking && !dialog.open && dialog.showModal(); // nothing works without it
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORED, form.elements.key.value.trim());
      form.reset();
      asking = null;
      dialog.close();
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

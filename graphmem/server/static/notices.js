// Errors stay until they are dealt with. News of a success fades.

import { byId } from "./dom.js";

const NOTICE_MS = 6000;
let fading;

export function showError(error) {
  byId("error-text").textContent = error.message;
  byId("error").hidden = false;
}

export function clearError() {
  byId("error").hidden = true;
}

export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MS);
}

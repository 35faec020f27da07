// Errors stay until they are dealt with. News of a success fades, unless it offers an action.

import { byId, el, fill } from "./dom.js";

const NOTICE_MS = 6000;
let fading;

export function showError(error) {
  byId("error-text").textContent = error.message;
  byId("error").hidden = false;
}

export function clearError() {
  byId("error").hidden = true;
}

export function notify(text, action) {
  const dismiss = () => fill(byId("notice"));
  fill(byId("notice"), text, action && [action, el("button", { onclick: dismiss, ariaLabel: "Dismiss" }, "×")]);
  clearTimeout(fading);
  if (!action) fading = setTimeout(dismiss, NOTICE_MS);
}

// The side panel shows the chosen fact, else the answer to the question, else the entity.

import { answer } from "./answer.js";
import { byId, el, fill, problem } from "./dom.js";
import { explanation } from "./explanation.js";
import { go, state } from "./state.js";
import { summary } from "./summary.js";

const panel = byId("panel");
let showing;

export function closeDetail() {
  if (state.fact || state.question) go(state.fact ? { fact: null } : { question: null });
}

/** Keyboard focus stays in the panel when the control that had it goes. */
function replace(...content) {
  const hadFocus = panel.contains(document.activeElement);
  fill(panel, content);
  if (hadFocus) panel.focus({ preventScroll: true });
}

async function showDetail(key, load) {
  const back = el("button.link.back", { onclick: closeDetail, ariaKeyShortcuts: "Escape" }, "← Back");
  panel.ariaBusy = "true";
  if (!state.fact) replace(back, el("p.question", {}, state.question), el("p.hint", {}, "Looking…"));
  const content = await load().catch((error) => {
    if (error.status === 404 && state.known_at) return el("p.caveat", {}, `This fact was not known at ${state.known_at}.`);
    return [problem(error.message), el("div.actions", {}, el("button", { onclick: () => showDetail(key, load) }, "Try again"))];
  });
  if (showing !== key) return;
  replace(back, content);
  panel.scrollTop = 0;
  panel.scrollIntoView({ block: "nearest" }); // in a narrow window it is below the timeline
  panel.ariaBusy = "false";
}

/** `view` is null in a scope without entities, where questions may still find messages. */
export function showPanel(view, times, { edition, written }) {
  const { scope, fact, question, known_at } = state;
  panel.hidden = !(view || fact || question);
  const key = fact || question ? JSON.stringify([scope, fact, question, known_at, edition]) : view;
  const changed = key !== showing;
  showing = key;
  if (fact || question) {
    if (changed) showDetail(key, () => (fact ? explanation(state, times.present, written) : answer(state)));
  } else if (view) {
    replace(summary(view, times));
    panel.ariaBusy = "false";
    if (changed) panel.scrollTop = 0;
  }
}

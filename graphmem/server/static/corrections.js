// Ending and retracting a fact. Both add a claim, which Undo takes back; neither deletes anything.

import { el, fill, problem } from "./dom.js";
import { endOf, isWithdrawn, sentence } from "./facts.js";
import { notify } from "./notices.js";

const ACTIONS = {
  end: { label: "End", done: "Ended", meaning: "It was true, and has stopped. It stays on the timeline with its end." },
  retract: { label: "Retract", done: "Retracted", meaning: "It was never true. Whatever it displaced holds again." },
};

/** A failure is shown by the page's handler for rejected promises. */
async function undo(memory, report, fact, written) {
  const { warnings } = await memory.post("undo", { report: report.id });
  notify(warnings.join(" ") || `Undone: ${sentence(fact)}`);
  written();
}

function form(memory, fact, action, { cancel, written }) {
  const { label, done, meaning } = ACTIONS[action];
  const outcome = el("div");
  const confirm = el("button.danger", {}, `${label} this fact`);
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const { at, reason } = event.target.elements;
      const report = await memory.post(`facts/${action}`, { fact: fact.id, at: at?.value || null, reason: reason.value.trim() || null });
      notify(`${done}: ${sentence(fact)}`, el("button", { onclick: () => undo(memory, report, fact, written) }, "Undo"));
      written();
    } catch (error) {
      fill(outcome, problem(error.message));
      confirm.disabled = false;
    }
  }
  return el("form.correction", { onsubmit },
    el("p", {}, meaning),
    action === "end" && el("label", {}, "Ended on (if empty, now)", el("input", { type: "date", name: "at" })),
    el("label", {}, "Reason (optional)", el("input", { name: "reason", autocomplete: "off" })),
    outcome,
    el("footer", {}, el("button", { type: "button", onclick: cancel }, "Cancel"), confirm));
}

/** The buttons that apply to a fact. `written` is called once one has changed the memory. */
export function corrections(memory, fact, written) {
  if (isWithdrawn(fact)) return null;
  const box = el("div.actions");
  const actions = fact.valid_from && endOf(fact) > Date.now() ? ["end", "retract"] : ["retract"];
  const show = (content) => {
    fill(box, content);
    box.querySelector("input, button").focus();
  };
  const buttons = actions.map((action) => {
    const onclick = () => show(form(memory, fact, action, { cancel: () => show(buttons), written }));
    return el("button", { onclick, title: ACTIONS[action].meaning }, `${ACTIONS[action].label}…`);
  });
  fill(box, buttons);
  return box;
}

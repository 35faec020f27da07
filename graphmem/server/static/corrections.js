// Ending and retracting a fact. Both add a claim; neither deletes anything.

import { el, fill, problem } from "./dom.js";
import { endOf, isWithdrawn, sentence } from "./facts.js";
import { notify } from "./notices.js";

const ACTIONS = {
  end: { label: "End", done: "Ended", meaning: "It was true, and has stopped. It stays on the timeline with its end." },
  retract: { label: "Retract", done: "Retracted", meaning: "It was never true. Whatever it displaced holds again." },
};

function statement(fact, action, fields) {
  return {
    subject: fact.subject_id,
    relation: fact.relation,
    ...(fact.object_id ? { object: fact.object_id } : { value: fact.object }),
    at: action === "end" ? fields.at.value || null : fact.valid_from, // a retraction names which period
    reason: fields.reason.value.trim() || null,
  };
}

function form(memory, fact, action, { cancel, written }) {
  const { label, done, meaning } = ACTIONS[action];
  const outcome = el("div");
  const confirm = el("button.danger", {}, `${label} this fact`);
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const report = await memory.post(`facts/${action}`, statement(fact, action, event.target.elements));
      if (!report.facts_ended) throw new Error(report.warnings.join(" ") || "Nothing changed.");
      notify(`${done}: ${sentence(fact)}`);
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

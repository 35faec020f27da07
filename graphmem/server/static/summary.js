// The side panel when nothing is chosen: the entity's facts, by where they stand at the chosen time.

import { el } from "./dom.js";
import { isoDay, periodText, relationText, standing } from "./facts.js";
import { openFact, state } from "./state.js";

/** With `whole`, the row names the subject too. */
export function factRow(fact, looks, whole = fact.incoming) {
  return el("li", {}, el(`button.fact.${looks}`, { onclick: () => openFact(fact.id) },
    el("span.words", {},
      whole && el("b", {}, fact.subject, " "), el("span.relation", {}, relationText(fact), " "), el("b", {}, fact.object)),
    el("span.when", {}, periodText(fact))));
}

export function summary({ focus, own, partial }, { moment, present }) {
  const headings = {
    holds: state.at || state.known_at ? `True on ${isoDay(moment)}` : "True now",
    over: "Earlier",
    later: "Later",
    withdrawn: "Corrected",
  };
  const sections = Object.entries(headings).map(([name, heading]) => {
    const rows = own.filter((fact) => standing(fact, moment) === name).map((fact) => factRow(fact, name));
    if (!rows.length && name !== "holds") return null;
    const content = rows.length ? el("ul.facts", {}, rows) : el("p.hint", {}, "Nothing is known to hold.");
    return el("section", { ariaLabel: heading }, el("h3", {}, heading), content);
  });
  return [
    el("p.kicker", {}, focus.type ?? "entity"),
    el("h1", {}, focus.name),
    state.known_at && el("p.caveat", {}, `Only what had been said by ${isoDay(present)} counts.`),
    partial && el("p.caveat", {}, `It has more facts than these ${own.length}. Ask a question to reach the others.`),
    sections,
  ];
}

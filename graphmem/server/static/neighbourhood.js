// Loads a bounded piece of the graph around one entity, however large the scope is.

import { api, remembered } from "./api.js";
import { dayFrom } from "./facts.js";

export const DEFAULT_DEPTH = 2;
export const DEFAULT_LIMIT = 30;
export const LARGEST_LIMIT = 480;
const END_OF_TIME = "9998-01-01";
const CHANGES = 300;

const days = (times) => [...new Set(times.filter(Boolean).map(dayFrom))].sort();

const subgraph = ({ scope, ...around }, known_at) => api(scope).get("subgraph", { ...around, history: true, known_at });

/** Everything ever said. The layout and the sliders' stops come from it, so they stay put as the clocks move. */
const whole = remembered(async (around) => {
  const { scope, entity } = around;
  const [graph, changes, own] = await Promise.all([
    subgraph(around),
    api(scope).get("changes", { entity, until: END_OF_TIME, limit: CHANGES }),
    api(scope).get("timeline", { subject: entity, limit: CHANGES }),
  ]);
  const focus = graph.nodes.find((node) => node.depth === 0);
  if (!focus) throw new Error(`Nothing called “${entity}” is known in the scope “${scope}”.`);
  const claims = [...changes.items.map((change) => change.fact), ...own.items].flatMap((fact) => fact.evidence);
  const causes = changes.items.map((change) => change.cause);
  const ownIds = new Set(own.items.map((fact) => fact.id));
  return {
    graph,
    focus,
    // A fact that points at the entity, and yet is on its own timeline, has a symmetric relation.
    symmetric: new Set(graph.facts.filter((f) => f.object_id === focus.id && ownIds.has(f.id)).map((f) => f.relation)),
    changeDays: days(graph.facts.flatMap((fact) => [fact.valid_from, fact.valid_to])),
    saidDays: days([...claims, ...causes].map((claim) => claim?.said_at)),
  };
});

/** The entity's own facts. `incoming` ones are another's facts about it. */
function factsOf({ focus, symmetric }, facts) {
  return facts.flatMap((fact) => {
    if (fact.subject_id === focus.id) return fact;
    if (fact.object_id !== focus.id) return [];
    if (!symmetric.has(fact.relation)) return { ...fact, incoming: true };
    return { ...fact, subject: fact.object, subject_id: focus.id, object: fact.subject, object_id: fact.subject_id };
  });
}

/** `edition` changes after a write, so that nothing remembered is used. */
export const neighbourhood = remembered(async (around, knownAt, edition) => {
  const [all, known] = await Promise.all([whole(around, edition), knownAt && subgraph(around, knownAt)]);
  const graph = known || all.graph;
  return { all, graph, focus: all.focus, own: factsOf(all, graph.facts) };
});

// Loads one entity's facts and a bounded piece of the graph around it, however large the scope is.

import { api, remembered } from "./api.js";
import { dayFrom } from "./facts.js";

export const DEFAULT_DEPTH = 2;
export const DEFAULT_LIMIT = 30;
export const LARGEST_LIMIT = 120;
const FACTS_AN_ENTITY = 5;
const LONG_LIST = 6;
const END_OF_TIME = "9998-01-01";

const days = (times) => [...new Set(times.filter(Boolean).map(dayFrom))].sort();

/** Relations with many values go last, so that a hundred likes do not bury where someone lives. */
function shortListsFirst(facts) {
  const lists = [...Map.groupBy(facts, (fact) => `${fact.incoming} ${fact.relation}`).values()];
  const crowded = new Set(lists.filter((list) => list.length > LONG_LIST).flat());
  return facts.toSorted((a, b) => crowded.has(a) - crowded.has(b));
}

/** `own` are the entity's facts, where `incoming` ones are another's about it. If `partial`, there are more. */
async function load({ scope, entity, depth, limit }, known_at) {
  const timeline = (end) => api(scope).get("timeline", { [end]: entity, known_at, limit: limit * FACTS_AN_ENTITY });
  const [graph, ...pages] = await Promise.all([
    api(scope).get("subgraph", { entity, depth, limit, history: true, known_at }),
    timeline("subject"),
    timeline("object"),
  ]);
  const focus = graph.nodes.find((node) => node.depth === 0);
  const own = new Map();
  // A symmetric fact is on both timelines, and the first has it the right way round. Those of a hub are
  // cut short at their oldest facts, whereas the graph has its latest.
  for (const fact of [...pages.flatMap((page) => page.items), ...graph.facts]) {
    if (own.has(fact.id) || ![fact.subject_id, fact.object_id].includes(focus?.id)) continue;
    own.set(fact.id, { ...fact, incoming: fact.subject_id !== focus.id });
  }
  return { graph, focus, own: shortListsFirst([...own.values()]), partial: pages.some((page) => page.next_offset) };
}

/** Everything ever said. The layout and the sliders' stops come from it, so they stay put as the clocks move. */
const whole = remembered(async (around) => {
  const { scope, entity, limit } = around;
  const [view, changes] = await Promise.all([
    load(around),
    api(scope).get("changes", { entity, until: END_OF_TIME, limit: limit * FACTS_AN_ENTITY }),
  ]);
  if (!view.focus) throw new Error(`Nothing called “${entity}” is known in the scope “${scope}”.`);
  const claims = [...view.own.flatMap((fact) => fact.evidence), ...changes.items.flatMap(({ fact, cause }) => [...fact.evidence, cause])];
  return {
    ...view,
    changeDays: days([...view.own, ...view.graph.facts].flatMap((fact) => [fact.valid_from, fact.valid_to])),
    saidDays: days(claims.map((claim) => claim?.said_at)),
  };
});

/** `edition` changes after a write, so that nothing remembered is used. */
export const neighbourhood = remembered(async (around, knownAt, edition) => {
  const [all, known] = await Promise.all([whole(around, edition), knownAt && load(around, knownAt)]);
  return { ...(known || all), focus: all.focus, all };
});

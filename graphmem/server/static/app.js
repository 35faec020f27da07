// Draws whatever the state asks for, and wires the controls that change it.

import { api, listScopes, remembered } from "./api.js";
import { showClocks, times } from "./clocks.js";
import { byId, counted, el, fill } from "./dom.js";
import "./finder.js";
import { showGraph } from "./graph.js";
import { acceptTranscripts } from "./importing.js";
import { DEFAULT_DEPTH, DEFAULT_LIMIT, LARGEST_LIMIT, neighbourhood } from "./neighbourhood.js";
import { clearError, showError } from "./notices.js";
import { closeDetail, showPanel } from "./panel.js";
import { adjust, go, onChange, openScope, state } from "./state.js";
import { showTimeline } from "./timeline.js";

const POLL_MS = 2000;

let edition = 0; // counts writes and retries, after which everything is loaded again
let renders = 0;

const scopes = remembered(listScopes);
const mostProminent = remembered(async (scope) => {
  const { items } = await api(scope).get("entities", { limit: 10 });
  // A speaker is seldom named, so a town can have more mentions than the person whose story it is.
  return (items.find(({ type, facts }) => facts && ["person", "project"].includes(type)) ?? items[0])?.id;
});
const limit = () => Math.min(Number(state.limit) || DEFAULT_LIMIT, LARGEST_LIMIT);

const emptiness = remembered(async (scope) => {
  if (!scope) return "Nothing is remembered yet";
  const [{ items }, { pending }] = await Promise.all([api(scope).get("messages", { limit: 1 }), api(scope).get("backlog")]);
  if (pending) {
    setTimeout(reload, POLL_MS);
    return `${counted(pending, "message is", "messages are")} still being read`;
  }
  return items.length ? `“${scope}” has messages, but no facts yet` : `Nothing is remembered in “${scope}” yet`;
});

function reload() {
  edition++;
  render();
}

function showScopes(names) {
  const picker = byId("scope");
  const all = [...new Set([...names, state.scope])].filter(Boolean);
  if (all.length !== picker.length || all.some((name, index) => picker.options[index].value !== name)) {
    fill(picker, all.map((name) => el("option", { value: name }, name)));
  }
  picker.value = state.scope;
  picker.hidden = !all.length;
  document.body.classList.toggle("has-scope", Boolean(state.scope));
}

/** Where the state leaves a choice open, this makes it and gives nothing: the change starts another render. */
async function load() {
  const names = await scopes(edition);
  if (!state.scope && names.length) return adjust({ scope: names[0] });
  showScopes(names);
  const { scope, entity, depth, known_at } = state;
  if (!entity) {
    const first = scope && (await mostProminent(scope, edition));
    if (!first) return { view: null, title: await emptiness(scope, edition) };
    return scope === state.scope && !state.entity && adjust({ entity: first });
  }
  return { view: await neighbourhood({ scope, entity, depth: depth ?? DEFAULT_DEPTH, limit: limit() }, known_at, edition) };
}

function draw({ view, title }) {
  const clocks = times();
  byId("empty").hidden = Boolean(view);
  byId("stage").hidden = !view;
  document.title = [view?.focus.name, "graphmem"].filter(Boolean).join(" · ");
  showPanel(view, clocks, { edition, written: reload });
  if (!view) return fill(byId("empty-title"), title);
  byId("depth").value = state.depth ?? DEFAULT_DEPTH;
  byId("more").hidden = !(view.graph.truncated || view.partial) || limit() === LARGEST_LIMIT;
  showClocks(view.all, clocks);
  showTimeline(view, clocks, state.fact);
  showGraph(view, clocks.moment, state.fact);
}

async function render() {
  const turn = ++renders;
  document.body.ariaBusy = "true";
  try {
    const loaded = await load();
    if (turn !== renders) return;
    clearError();
    draw(loaded);
  } catch (error) {
    if (turn !== renders) return;
    byId("stage").hidden = byId("panel").hidden = byId("empty").hidden = true; // they show something else
    showError(error);
  }
  if (document.activeElement !== byId("question")) byId("question").value = state.question ?? "";
  document.body.ariaBusy = "false";
}

function onKey(event) {
  if (event.target.closest("input:not([type=range]), select, dialog") || event.ctrlKey || event.metaKey) return;
  const box = { "/": "find", "?": "question" }[event.key];
  if (box) {
    event.preventDefault();
    byId(box).focus();
  }
  if (event.key === "Escape") closeDetail();
}

byId("scope").onchange = ({ target }) => openScope(target.value);
byId("depth").onchange = ({ target }) => go({ depth: target.value });
byId("more").onclick = () => go({ limit: String(limit() * 2) });
byId("retry").onclick = reload;
byId("start-over").onclick = () => {
  edition++;
  openScope(null);
};
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  go({ question: byId("question").value.trim() || null, fact: null });
};
addEventListener("keydown", onKey);
addEventListener("unhandledrejection", ({ reason }) => showError(reason));
acceptTranscripts((scope) => {
  edition++;
  if (scope === state.scope) render();
  else openScope(scope);
});
onChange(render);
render();

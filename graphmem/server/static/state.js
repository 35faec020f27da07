// What is shown lives in the URL's fragment, which can be shared and never reaches the server's logs.

const NAMES = ["scope", "entity", "depth", "limit", "at", "known_at", "fact", "question"];
const listeners = [];
const SETTLE_MS = 150;

export const state = {};
let unwritten;

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of NAMES) state[name] = given.get(name) || null;
}

function write(method) {
  clearTimeout(unwritten);
  unwritten = null;
  const fragment = `#${new URLSearchParams(NAMES.filter((name) => state[name]).map((name) => [name, state[name]]))}`;
  if (fragment !== location.hash) history[method](null, "", fragment);
}

const announce = () => listeners.forEach((listener) => listener());

export const onChange = (listener) => listeners.push(listener);

/** A step that the Back button undoes. */
export function go(changes) {
  if (unwritten) write("replaceState");
  Object.assign(state, changes);
  write("pushState");
  announce();
}

/** A change that leaves no step. Browsers limit how often the URL may change, and sliders are fast. */
export function adjust(changes) {
  Object.assign(state, changes);
  unwritten ??= setTimeout(write, SETTLE_MS, "replaceState");
  announce();
}

export const openScope = (scope) => go({ ...Object.fromEntries(NAMES.map((name) => [name, null])), scope });
export const openEntity = (entity) => go({ entity, fact: null, question: null, limit: null });
export const openFact = (fact) => go({ fact });

read();
addEventListener("popstate", () => {
  clearTimeout(unwritten);
  unwritten = null;
  read();
  announce();
});

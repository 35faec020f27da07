// The HTTP API. Every failure becomes an Error whose message can be shown as it is.

import { askForKey, currentKey } from "./key.js";

async function send(url, options) {
  const key = currentKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is graphmem serve still running?");
  });
  if (response.status !== 401) return response;
  if (key === currentKey()) await askForKey();
  return send(url, options);
}

async function call(path, parameters = {}, options = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  const response = await send(`v1/${path}?${query}`, options);
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const message = body?.error?.message ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const listScopes = async () => (await call("scopes", { limit: 10000 })).items;

export function api(scope) {
  const path = (route) => `scopes/${encodeURIComponent(scope)}/${route}`;
  return {
    get: (route, parameters) => call(path(route), parameters),
    post(route, fields) {
      const body = JSON.stringify(fields, (_, value) => value ?? undefined);
      return call(path(route), {}, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    },
    ingest(file, parameters) {
      const body = new FormData();
      body.append("file", file);
      return call(path("ingest"), parameters, { method: "POST", body });
    },
  };
}

/** Remembers the last call, so that moving a slider fetches nothing again. */
export function remembered(load) {
  let key, result;
  return (...given) => {
    const wanted = JSON.stringify(given);
    if (wanted !== key) [key, result] = [wanted, load(...given)];
    return result;
  };
}

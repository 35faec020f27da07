// Dropping or choosing transcripts. They are read once without storing anything, so that the user sees how.

import { api } from "./api.js";
import { byId, counted, el, fill, problem } from "./dom.js";
import { notify } from "./notices.js";
import { state } from "./state.js";

const LISTED = 5;
const POLL_MS = 1000;
const [dialog, form, preview, progress, add] = ["dialog", "form", "preview", "progress", "add"].map((part) => byId(`import-${part}`));
const fields = form.elements;
let files = [];
let readable = [];
let readings = 0;
let storing = false;

const options = () => Object.fromEntries(["tz", "time", "me", "date_order"].map((name) => [name, fields[name].value.trim()]));
const problemText = ({ file, line, cause }) => `${file}${line ? `:${line}` : ""}: ${cause}`;
const some = (items, show) => [items.slice(0, LISTED).map(show), items.length > LISTED && el("p.hint", {}, `and ${items.length - LISTED} more`)];

function described({ file, format, messages, speakers, start, end, assumptions }) {
  const period = start && [...new Set([start, end].map((time) => time.slice(0, 10)))].join(" to ");
  return el("div.file", {},
    el("b", {}, file),
    el("p", {}, [counted(messages, "message"), period, format].filter(Boolean).join(" · ")),
    el("p", {}, speakers.slice(0, 2 * LISTED).join(", "), speakers.length > 2 * LISTED && ", …"),
    assumptions.map((text) => el("p.hint", {}, text)));
}

function findings(report) {
  const { calls, prompt_tokens: tokens } = report.usage;
  return [
    some(report.files.filter((file) => file.format), described),
    some(report.problems, (one) => problem(problemText(one))),
    calls > 0 && el("p.caveat", {}, `The server's LLM will get about ${counted(tokens, "token")} in ${counted(calls, "call")}.`),
  ];
}

async function rehearse() {
  const reading = ++readings;
  add.disabled = true;
  progress.textContent = "Reading…";
  const memory = api(fields.scope.value || "default");
  const read = (file, how) => memory.ingest(file, { ...options(), [how]: true });
  // An estimate is a dry run with the LLM's cost. A server without an LLM refuses it.
  const results = await Promise.allSettled(files.map((file) => read(file, "estimate").catch(() => read(file, "dry_run"))));
  if (reading !== readings) return;
  readable = files.filter((_, index) => results[index].value?.messages_read);
  fill(preview, results.map(({ value, reason }) => (value ? findings(value) : problem(reason.message))));
  progress.textContent = "";
  add.disabled = !readable.length;
  if (add.disabled) byId("import-options").open = true;
  else if (!byId("import-fields").contains(document.activeElement)) add.focus();
}

function open(chosen) {
  if (!chosen.length) return;
  if (!storing) {
    files = [...chosen];
    form.reset();
    fields.scope.value = state.scope ?? "default";
    fields.tz.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
    fill(preview);
    rehearse();
  }
  if (!dialog.open) dialog.showModal();
  if (!storing) byId("import-close").focus();
}

async function storeFiles(memory) {
  const reports = [];
  for (const file of readable) reports.push(await memory.ingest(file, options()));
  const sum = (name) => reports.reduce((total, report) => total + report[name], 0);
  const known = sum("messages_known") ? ` ${counted(sum("messages_known"), "message was", "messages were")} already known.` : "";
  const corrected = sum("messages_corrected") ? ` ${counted(sum("messages_corrected"), "was", "were")} corrected.` : "";
  const warnings = [...new Set(reports.flatMap((report) => report.warnings))];
  notify(`Added ${counted(sum("messages_added"), "message")} and ${counted(sum("facts_added"), "fact")}.${known}${corrected}`);
  return warnings;
}

async function store(written) {
  const scope = fields.scope.value;
  const memory = api(scope);
  storing = add.disabled = byId("import-fields").disabled = true;
  progress.textContent = "Finding facts…";
  const poll = setInterval(async () => {
    const { pending } = await memory.get("backlog").catch(() => ({}));
    if (storing && pending) progress.textContent = `Finding facts: ${counted(pending, "message")} to go…`;
  }, POLL_MS);
  try {
    const warnings = await storeFiles(memory);
    fill(preview, el("p", {}, "The messages are stored."), warnings.map((text) => el("p.caveat", {}, text)));
    if (!warnings.length) dialog.close();
    written(scope);
  } catch (error) {
    fill(preview, problem(error.message));
    add.disabled = false;
    if (!dialog.open) dialog.showModal();
  } finally {
    clearInterval(poll);
    storing = byId("import-fields").disabled = false;
    progress.textContent = "";
  }
}

function acceptDrops() {
  const veil = byId("drop");
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = false;
  });
  addEventListener("dragleave", (event) => (veil.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    veil.hidden = true;
    if (event.dataTransfer.files.length) event.preventDefault();
    open(event.dataTransfer.files);
  });
}

/** `written` is called with the scope that the messages went to. */
export function acceptTranscripts(written) {
  acceptDrops();
  for (const button of document.querySelectorAll(".choose-file")) button.onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    open(target.files);
    target.value = "";
  };
  byId("import-options").onchange = rehearse;
  fields.scope.onchange = () => readable.length || rehearse(); // the key may not have covered the first
  byId("import-close").onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    store(written);
  };
}

// One entity's facts as bars, a row for each relation, with a cursor at the chosen time.

import { Timeline, moment as visMoment } from "./vendor/vis-timeline.min.js";
import { byId, el, fill } from "./dom.js";
import {
  DAY, endOf, isEvent, isWithdrawn, isoDay, periodText, relationText, sentence, standing, startIsUnknown, startOf,
} from "./facts.js";
import { adjust, openFact, state } from "./state.js";

const LABEL_ROOM = 14;
const BARS_A_ROW = 80; // stacking is quadratic
const container = byId("timeline");
let timeline, shown;

const rowOf = (fact) => (isEvent(fact) ? "events" : `${fact.incoming ? "← " : ""}${relationText(fact)}`);
const clamp = (time) => Math.min(Math.max(time, Date.parse("0002-01-01")), Date.parse("9998-01-01"));

/** The stretch in which anything changes, with room to see that open facts go on, and today if it is near. */
function extent(facts) {
  const times = facts.flatMap((fact) => [startOf(fact), endOf(fact)]).filter(Number.isFinite);
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [Date.now(), Date.now()];
  const span = Math.max(last - first || Date.now() - first, 30 * DAY);
  const end = Math.max(last + span * 0.22, Date.now() < last + span / 2 ? Date.now() + span * 0.04 : -Infinity);
  return { start: first - span * 0.04, end, horizon: Math.max(last, Date.now()) + span * 3 };
}

function item(fact, present, horizon) {
  const looks = isWithdrawn(fact) ? "withdrawn" : standing(fact, present) === "over" ? "over" : "holds";
  const title = `${sentence(fact)}, ${periodText(fact)}${isWithdrawn(fact) ? `, ${fact.status}` : ""}`;
  const content = el("span.label", { title }, fact.incoming ? fact.subject : fact.object);
  const common = { id: fact.id, group: rowOf(fact), start: startOf(fact), content };
  if (isEvent(fact)) return { ...common, type: "point", className: `event ${looks}` };
  const className = `bar ${looks}${startIsUnknown(fact) ? " vague" : ""}`;
  return { ...common, type: "range", end: Math.min(endOf(fact), horizon), className };
}

/** A label that does not fit in its bar goes beside it, where its row has room. */
function placeLabels() {
  const frame = container.querySelector(".vis-center").getBoundingClientRect();
  const bars = [...container.querySelectorAll(".vis-range")].map((bar) => {
    const { top, left, right } = bar.getBoundingClientRect();
    return { bar, top, left, right, needs: (bar.querySelector(".label")?.scrollWidth ?? 0) + LABEL_ROOM };
  });
  for (const one of bars) {
    const free = (left, right) =>
      left >= frame.left && right <= frame.right &&
      !bars.some((other) => other !== one && other.top === one.top && other.left < right && other.right > left);
    let side = "inside";
    if (one.right - one.left < one.needs) {
      if (free(one.left - one.needs, one.left - 2)) [side, one.left] = ["before", one.left - one.needs];
      else if (free(one.right + 2, one.right + one.needs)) [side, one.right] = ["after", one.right + one.needs];
    }
    one.bar.dataset.label = side;
  }
}

function create({ items, groups }, { start, end, horizon }) {
  timeline?.destroy();
  timeline = new Timeline(container, items, groups, {
    height: "100%",
    orientation: { axis: "top", item: "top" },
    moment: (date) => visMoment(date).utc(),
    locale: "en",
    margin: { axis: 3, item: { horizontal: -1, vertical: 5 } },
    groupOrder: "order",
    showCurrentTime: false,
    selectable: false,
    snap: null, // else the cursor jumps from one unit of the axis to the next
    verticalScroll: true,
    zoomKey: "ctrlKey",
    zoomMin: 7 * DAY,
    start,
    end,
    min: start - (horizon - start),
    max: horizon,
  });
  timeline.addCustomTime(Date.now(), "at");
  timeline.setCustomTimeTitle("Drag to change the time", "at");
  timeline.on("timechange", ({ time }) => adjust({ at: isoDay(clamp(time.getTime())) }));
  timeline.on("click", ({ item: id }) => id && openFact(id));
  timeline.on("changed", placeLabels);
}

byId("zoom-in").onclick = () => timeline.zoomIn(0.6);
byId("zoom-out").onclick = () => timeline.zoomOut(0.6);

function draw(view, present) {
  const { all, focus, own } = view;
  const dated = own.filter((fact) => fact.valid_from);
  const range = extent(all.own);
  const rows = Map.groupBy(dated.toSorted((a, b) => isEvent(a) - isEvent(b)), rowOf);
  const drawn = [...rows.values()].flatMap((facts) => facts.toSorted((a, b) => startOf(a) - startOf(b)).slice(-BARS_A_ROW));
  const data = {
    groups: [...rows.keys()].map((id, order) => ({ id, order, content: el("span", { title: id }, id) })),
    items: drawn.map((fact) => item(fact, present, range.horizon)),
  };
  if (all === shown?.all) timeline.setData(data);
  else create(data, range);
  byId("timeline-title").textContent = `${view.partial || drawn.length < dated.length ? "Part of the timeline" : "Timeline"} of ${focus.name}`;
  const undated = own.filter((fact) => !fact.valid_from);
  byId("undated").hidden = !undated.length;
  fill(byId("undated"), "With no start", undated.map((fact) =>
    el(`button.bar.${standing(fact, present)}`, { title: periodText(fact), onclick: () => openFact(fact.id) }, sentence(fact))));
}

/** Bars are coloured as of `present`, the time at which they were known; the cursor stands at `moment`. */
export function showTimeline(view, { moment, present }, factId) {
  if (view !== shown) draw(view, present);
  shown = view;
  const { start, end } = timeline.getWindow();
  const moved = state.at && moment !== timeline.getCustomTime("at").getTime();
  if (moved && (moment < start || moment > end)) timeline.moveTo(moment, { animation: false });
  timeline.setCustomTime(moment, "at");
  timeline.setSelection(factId ? [factId] : []);
}

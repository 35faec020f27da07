// Facts in words and in time. A date is written no more exactly than it is known.

export const DAY = 86_400_000;
const FURTHEST_EAST = 13.75 * 3_600_000;
const QUARTER_HOUR = 900_000;
const DIGITS = { decade: 4, year: 4, season: 7, month: 7, week: 10, day: 10 };

export const isoDay = (time) => new Date(time).toISOString().slice(0, 10);

/** A time in the URL, read as the API reads it: in UTC unless it says otherwise. */
export const parseTime = (text) => Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);

/** The first date whose midnight is not before the time: the first `at` that shows its effect. */
export const dayFrom = (time) => isoDay(Math.ceil(Date.parse(time) / DAY) * DAY);

const startsUnit = (time, precision) => precision in DIGITS && time % QUARTER_HOUR === 0;

function dateText(time, precision) {
  // A unit starts at the speaker's midnight, which may be the day before in UTC.
  const shift = startsUnit(time, precision) ? FURTHEST_EAST : 0;
  return isoDay(time + shift).slice(0, DIGITS[precision] ?? 10);
}

/** A period's last day, month or year: up to 1 January 2022 is "2021" or "2021-12-31". */
function endText(time, precision) {
  return dateText(startsUnit(time, precision) ? time - DAY : time - 1, precision);
}

export const startOf = (fact) => Date.parse(fact.valid_from);
export const endOf = (fact) => (fact.valid_to ? Date.parse(fact.valid_to) : Infinity);
export const isEvent = (fact) => fact.relation === "did";
export const isWithdrawn = (fact) => fact.status === "retracted" || fact.status === "overruled";
export const startIsUnknown = (fact) => fact.valid_from_precision === "unknown";

/** Where a fact stands at a moment: "holds", "over", "later" or "withdrawn". */
export function standing(fact, moment) {
  if (isWithdrawn(fact)) return "withdrawn";
  if (!fact.valid_from || fact.status === "past_undated" || endOf(fact) <= moment) return "over";
  return startOf(fact) <= moment ? "holds" : "later";
}

export const relationText = (fact) => (isEvent(fact) ? "" : fact.relation.replaceAll("_", " "));
export const sentence = (fact) => [fact.subject, relationText(fact), fact.object].filter(Boolean).join(" ");

export function periodText(fact) {
  const end = fact.valid_to && endText(endOf(fact), fact.valid_to_precision);
  if (!fact.valid_from) return end ? `until ${end}` : "some time in the past";
  const start = dateText(startOf(fact), fact.valid_from_precision);
  if (["day", "instant"].includes(fact.valid_from_precision) && start === end) return `on ${start}`;
  if (startIsUnknown(fact)) return end ? `≤ ${start} → ${end}` : `since ≤ ${start}`;
  if (start === end) return `in ${start}`;
  return end ? `${start} → ${end}` : `since ${start}`;
}

/** Rounded down, as on the command line. What is exact, or was not scored, gets none. */
export const confidenceText = ({ confidence }) =>
  confidence != null && confidence < 1 && `confidence ${confidence.toFixed(6).slice(0, 4)}`;

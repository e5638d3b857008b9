// How facts and dates read. A day is "YYYY-MM-DD" on the speaker's own calendar, whatever the browser's zone.

const DAY = 86_400_000;
const FORMATS = {
  year: { year: "numeric" },
  month: { month: "short", year: "numeric" },
  day: { day: "numeric", month: "short", year: "numeric" },
};
const formats = new Map();

export const dayOf = (time) => time?.slice(0, 10) ?? null;
export const timeOf = (time) => time.slice(11, 16);
export const timeDue = ({ due, due_precision }) => (due && due_precision === "exact" ? timeOf(due) : "");
export const isDay = (text) => /^[1-8]\d{3}-\d\d-\d\d$/.test(text) && dayOf(new Date(text).toJSON()) === text;
export const dayNumber = (time) => Date.parse(dayOf(time)) / DAY;
export const numberedDay = (number) => dayOf(new Date(number * DAY).toISOString());
export const today = () => numberedDay(Math.floor((Date.now() - new Date().getTimezoneOffset() * 60_000) / DAY));

export function written(time, precision = "day") {
  if (!formats.has(precision)) {
    const parts = FORMATS[precision] ?? FORMATS.day;
    formats.set(precision, new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" }));
  }
  return formats.get(precision).format(Date.parse(dayOf(time)));
}

/** The status at the end of `day`, or the server's own for the present. */
export function statusOn(fact, day) {
  if (day === null) return fact.contests && isOver(fact) ? "ended" : fact.status;
  if (!fact.valid_from || (fact.valid_to && dayOf(fact.valid_to) <= day)) return "ended";
  if (day < dayOf(fact.valid_from)) return "future";
  return fact.contests ? "contested" : "current";
}

const isOver = (fact) => fact.valid_to && Date.parse(fact.valid_to) <= Date.now();

export const neverHeld = (fact) =>
  Boolean(fact.valid_from && fact.valid_to) && Date.parse(fact.valid_to) <= Date.parse(fact.valid_from);

export const STATUS_WORDS = { current: "holds", ended: "ended", future: "not yet", contested: "in doubt" };

export const relation = (fact) =>
  (fact.predicate === "property" && fact.qualifier) || fact.predicate.replaceAll("_", " ");

export function value(fact) {
  const repeated = fact.predicate === "property" || fact.object.toLowerCase().includes(fact.qualifier?.toLowerCase());
  return [fact.object, !repeated && fact.qualifier, fact.quantity, fact.repeats].filter(Boolean).join(" · ");
}

export function period(fact) {
  if (neverHeld(fact)) return "never held";
  const start = fact.valid_from && written(fact.valid_from, fact.precision);
  const end = fact.valid_to && written(fact.valid_to);
  if (!start) return end ? `before ${end}` : "in the past";
  if (fact.is_event && !fact.recurrence) return start;
  return end ? `${start} to ${end}` : `from ${start}`;
}

/** The properties of a button that stands for a fact, in the graph and the timeline alike. */
export function mark(fact, { day, selected, select }) {
  const status = neverHeld(fact) ? "ended" : statusOn(fact, day);
  const label = `${fact.sentence}, ${period(fact)}, ${STATUS_WORDS[status]}`;
  return {
    type: "button",
    title: label,
    onclick: () => select(fact.id),
    "aria-label": label,
    "aria-pressed": fact.id === selected,
    "data-key": fact.id,
    "data-status": status,
    "data-category": fact.category,
  };
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

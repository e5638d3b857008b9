// Every version as a bar, under the slider that sets the date.

import { byId, fill, groupBy, h, roam, setTabStop } from "./dom.js";
import { count, dayNumber, dayOf, mark, neverHeld, numberedDay, relation, today, value, written } from "./facts.js";

const LANES = 4;
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 600, 12_000];
const MOST_TICKS = 8;
// In pixels, for the room that a dot and its label take.
const LETTER = 7;
const DOT = 24;
const LONGEST_LABEL = 240;

const container = byId("timeline");
const opened = new Set();

roam(container);

/** The days that the slider covers: those of the dialogue. "Since 2005", or years of silence, would squeeze them. */
export function spanOf(facts, day) {
  const said = facts.length ? facts.map((fact) => fact.said_at) : [today()];
  const bounds = facts.flatMap((fact) => [fact.valid_from, fact.valid_to]).filter(Boolean);
  const past = bounds.filter((time) => dayOf(time) <= today()).map(dayNumber);
  const [first, lastSaid] = extent([...said, day ?? said[0]].map(dayNumber));
  const last = extent([lastSaid, ...past])[1];
  const reach = Math.max(30, (last - first) / 4);
  const near = [...bounds, today()].map(dayNumber).filter((at) => first - reach <= at && at <= last + reach);
  const [from, to] = extent([first, last, ...near]);
  const length = Math.max(30, to - from);
  return { from: Math.floor(to - length * 1.03), to: Math.ceil(to + length * 0.15) };
}

const extent = (numbers) => [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];

export function drawTimeline(facts, view) {
  const { span, day } = view;
  const place = (time) => Math.max(0, Math.min(1, (dayNumber(time) - span.from) / (span.to - span.from)));
  const shown = day ?? today();
  Object.assign(byId("slider"), { min: span.from, max: span.to }).value = dayNumber(shown);
  byId("slider").ariaValueText = written(shown);
  if (document.activeElement !== byId("day")) byId("day").value = shown;
  byId("now").ariaPressed = day === null;
  fill(byId("ticks"), ticks(span).map(([time, label]) => h("span", { "--at": place(time) }, label)));

  const titleOf = (fact) => (fact.subject === "user" ? relation(fact) : `${fact.subject} · ${relation(fact)}`);
  const track = byId("ticks").clientWidth || innerWidth;
  const drawing = { ...view, place, track, redraw: () => drawTimeline(facts, view) };
  const rows = [...groupBy(facts, titleOf)].sort((a, b) => changes(b[1]) - changes(a[1]));
  const cursor = h("div.cursor", { "--at": place(shown) });
  fill(container, h("div.rows", null, rows.map((entry) => row(...entry, drawing)), cursor));
  setTabStop(container);
}

/** Rows in which one value took over from another come first, then those in which something ended. */
const changes = (versions) =>
  2 * versions.some((fact) => fact.supersedes.length) + versions.some((fact) => fact.valid_to && !fact.is_event);

function row(title, versions, drawing) {
  const lanes = [];
  for (const fact of versions) {
    const bar = barOf(fact, drawing);
    const lane = lanes.find((each) => each.at(-1).end <= bar.start);
    if (lane) lane.push(bar);
    else lanes.push([bar]);
  }
  const folds = lanes.length > LANES + 1;
  const isShown = (lane, index) =>
    !folds || opened.has(title) || index < LANES || lane.some((bar) => bar.fact.id === drawing.selected);
  const hidden = lanes.filter((lane, index) => !isShown(lane, index)).flat().length;
  const onclick = () => {
    if (!opened.delete(title)) opened.add(title);
    drawing.redraw();
  };
  const toggle = { type: "button", onclick, "data-key": title, "aria-expanded": !hidden };
  return h(
    "div.row",
    null,
    h("span.row-title", { title }, title),
    h(
      "div.lanes",
      null,
      lanes.filter(isShown).map((lane) => h("div.lane", null, lane.map((bar) => barButton(bar, drawing)))),
      folds && h("button.more", toggle, hidden ? count(hidden, "more version") : "fewer"),
    ),
  );
}

/** Where a version lies, from 0 to 1. An event, or a version that never held, is a dot with a label beside it. */
function barOf(fact, { place, track }) {
  const start = fact.valid_from ? place(fact.valid_from) : 0;
  const end = fact.valid_to ? place(fact.valid_to) : fact.valid_from ? 1 : place(fact.said_at);
  if (neverHeld(fact) || (fact.is_event && !fact.recurrence)) {
    const room = Math.min(0.5, (DOT + Math.min(LONGEST_LABEL, LETTER * value(fact).length)) / track);
    const fits = start + room <= 1;
    return { fact, shape: fits ? ".dot" : ".dot.last", start: fits ? start : start - room, end: start + room * fits };
  }
  const shape = `${start === 0 ? ".earlier" : ""}${end === 1 ? ".open" : ""}`;
  return { fact, shape, start, end: Math.max(end, start + 0.01) };
}

const barButton = ({ fact, shape, start, end }, drawing) =>
  h(`button.bar${shape}`, { ...mark(fact, drawing), "--at": start, "--to": end }, value(fact));

function ticks({ from, to }) {
  if (to - from < 75) {
    const days = Array.from({ length: to - from }, (_, index) => from + index).filter((day) => day % 7 === 4);
    return days.map(numberedDay).map((day) => [day, written(day).replace(/ \d+$/, "")]);
  }
  const monthOf = (day) => 12 * numberedDay(day).slice(0, 4) + (numberedDay(day).slice(5, 7) - 1);
  const step = MONTH_STEPS.find((months) => (monthOf(to) - monthOf(from)) / months <= MOST_TICKS);
  const found = [];
  for (let month = Math.ceil((monthOf(from) + 1) / step) * step; month <= monthOf(to); month += step) {
    const day = new Date(Date.UTC(Math.floor(month / 12), month % 12)).toISOString();
    found.push([day, written(day, step < 12 ? "month" : "year")]);
  }
  return found;
}

export const revealInTimeline = () =>
  container.querySelector("[aria-pressed=true]")?.closest(".row").scrollIntoView({ block: "nearest" });

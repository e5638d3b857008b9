// The fields of a fact, for stating one and for correcting one. Their values are the arguments of those calls.

import { h } from "./dom.js";
import { dayOf, timeDue } from "./facts.js";

const FREQUENCIES = { "": "never", DAILY: "daily", WEEKLY: "weekly", MONTHLY: "monthly", YEARLY: "yearly" };
const WEEKDAYS = { MO: "Mon", TU: "Tue", WE: "Wed", TH: "Thu", FR: "Fri", SA: "Sat", SU: "Sun" };

export const field = (label, input) => h("label.field", null, label, input);
export const choice = (label, input) => h("label.choice", null, input, label);
export const dateInput = (time, more) =>
  h("input", { type: "date", value: dayOf(time) ?? "", min: "1000-01-01", max: "8999-12-31", ...more });

const textInput = (value, more) => h("input", { value: value ?? "", ...more });
const picker = (labels, value) =>
  h("select", null, Object.entries(labels).map(([key, label]) => new Option(label, key, false, key === value)));

/** Returns the form's elements, and a function that reads them. An empty text stands for no value. */
export function factFields(fact, predicates) {
  const names = [...new Set([fact.predicate, ...predicates.map(({ name }) => name)])].sort();
  const inputs = {
    subject: textInput(fact.subject, { required: true }),
    predicate: picker(Object.fromEntries(names.map((name) => [name, name.replaceAll("_", " ")])), fact.predicate),
    object: textInput(fact.object, { required: true, autofocus: true }),
    qualifier: textInput(fact.qualifier, { placeholder: "cat, sister, deadline" }),
    at: dateInput(fact.valid_from, { required: Boolean(fact.valid_from) }),
    until: dateInput(fact.valid_to),
    amount: textInput(fact.amount, { inputMode: "decimal" }),
    unit: textInput(fact.unit, { placeholder: "EUR, km" }),
  };
  const labels = ["About", "Relation", "Value", "Kind or name", "From", "Until", "Amount", "Unit"];
  const timing = timingFields(fact);
  const fields = Object.values(inputs).map((input, index) => field(labels[index], input));
  const typed = () => Object.entries(inputs).map(([name, input]) => [name, input.value.trim()]);
  return {
    element: h("div.fields", null, fields, timing.elements),
    read: () => ({ ...Object.fromEntries(typed()), ...timing.read() }),
  };
}

/** When it is due and how it repeats. The parts of a rule that have no field stay while its frequency does. */
function timingFields(fact) {
  const rule = Object.fromEntries(fact.recurrence?.split(";").map((part) => part.split("=")) ?? []);
  const hour = rule.BYHOUR && [rule.BYHOUR, rule.BYMINUTE ?? "0"].map((part) => part.padStart(2, "0")).join(":");
  const due = dateInput(fact.due);
  const time = textInput(hour ?? timeDue(fact), { type: "time" });
  const frequency = picker(FREQUENCIES, rule.FREQ);
  const boxes = Object.keys(WEEKDAYS).map((value) =>
    h("input", { type: "checkbox", value, checked: rule.BYDAY?.split(",").includes(value) }),
  );
  const choices = boxes.map((box) => choice(WEEKDAYS[box.value], box));
  const days = h("div.choices", { role: "group", ariaLabel: "On" }, choices);
  (frequency.onchange = () => (days.hidden = frequency.value !== "WEEKLY"))();

  function recurrence() {
    const [BYHOUR, BYMINUTE] = time.value ? time.value.split(":").map(Number) : [];
    const BYDAY = boxes.filter((box) => box.checked).map((box) => box.value).join() || undefined;
    const parts = { FREQ: frequency.value, ...(frequency.value === rule.FREQ && rule), ...(!days.hidden && { BYDAY }) };
    const given = Object.entries({ ...parts, BYHOUR, BYMINUTE }).filter(([, part]) => part !== undefined);
    return given.map((part) => part.join("=")).join(";");
  }
  return {
    elements: [field("Due", due), field("Time of day", time), field("Repeats", frequency), days],
    read: () => ({
      due: due.value && time.value && !frequency.value ? `${due.value}T${time.value}` : due.value,
      recurrence: frequency.value && recurrence(),
    }),
  };
}

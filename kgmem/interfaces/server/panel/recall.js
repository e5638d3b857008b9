// What a query brings: search results with their reasons, and the context that an agent would get.

import { button, h, hint } from "./dom.js";
import { count, written } from "./facts.js";
import { awaited, hit } from "./side.js";

const WAITING = "Searching… The first search loads a model, which can take a while.";
const LIST = new Intl.ListFormat("en-GB");
/** The words of a hit's path, as what is true of the hit. */
const MATCHES = {
  predicate: "is the kind of fact that you asked for",
  meaning: "is close in meaning",
  words: "shares words with your query",
  date: "is about the time that you named",
  feedback: "helped with a similar query",
};
const STEPS = {
  "said in": "It states a fact",
  states: "It comes from a message",
  "answered by": "It answers a message",
  "summed up in": "It sums up something",
};

export const results = (view) => [
  sharing(view),
  awaited(
    "results",
    view,
    (hits) => [
      hint(count(hits.length, "result") + asOf(view)),
      hits.map((found) => hit(found, view, reasons(found))),
    ],
    WAITING,
  ),
];

const asOf = ({ day }) => (day ? ` as of ${written(day)}` : "");

function why({ path: [, first, ...rest] }) {
  if (first.startsWith("entity ")) {
    const steps = [first.replace("entity ", ""), ...rest.slice(0, -1).map((hop) => hop.replace(/^.*?: /, ""))];
    return `It was reached through ${steps.join(" → ")}.`;
  }
  const matches = /^matches .* by (.*)$/.exec(first)?.[1].split(", ").map((name) => MATCHES[name]);
  const match = matches ? LIST.format(matches) : "is among the nearest, though not a close match";
  if (!rest.length) return `It ${match}.`;
  const step = Object.keys(STEPS).find((words) => rest[0].startsWith(words));
  return `${STEPS[step] ?? "It was said next to a message"} that ${match}.`;
}

function reasons(found) {
  const signals = Object.entries({ score: found.score, ...found.signals }).filter(([, strength]) => strength !== 0);
  const signal = ([name, strength]) => [h("dt", null, name.replaceAll("_", " ")), h("dd", null, strength.toFixed(2))];
  return h(
    "details.reasons",
    { "data-key": `why ${found.id}` },
    h("summary", null, why(found)),
    h("p", null, "The score is the rules’ weighted sum of the signals below, plus the network’s correction."),
    h("dl", null, signals.map(signal)),
  );
}

export const context = (view) => [
  sharing(view),
  !view.asked.agent && hint("Type a request to see the lines that would go into the agent’s prompt."),
  awaited("agent", view, (found) => (found.text ? lines(found, view) : hint("The agent would get nothing.")), WAITING),
];

function lines({ text, hits, line_hits }, view) {
  // The first line and the last are the tags.
  const line = (words, index) => {
    const found = hits[line_hits[index - 1]];
    const source = found?.kind === "semantic" ? { ...found, id: found.sources[0] } : found;
    return source?.id ? button(words, () => view.follow(source), ".line") : h("p.line", null, words);
  };
  const block = h("div.context", null, text.split("\n").map(line));
  return [hint(`The exact text${asOf(view)}. A line opens its source.`), block];
}

/** Chooses the other memories, such as a team's, that are read with this one. */
function sharing({ user, users, shared, asker, readWith }) {
  const choice = (other) => {
    const onchange = ({ target }) =>
      readWith({ shared: target.checked ? [...shared, other] : shared.filter((each) => each !== other) });
    const box = h("input", { type: "checkbox", checked: shared.includes(other), onchange, "data-key": other });
    return h("label.choice", null, box, other);
  };
  const others = users.filter((other) => other !== user);
  // Later, since a redraw that removes the box also fires this.
  const onchange = ({ target }) => setTimeout(readWith, 0, { asker: target.value.trim() });
  const title = shared.length ? `Read with ${LIST.format(shared)}` : "Read with shared memories";
  return (
    others.length &&
    h(
      "details.sharing",
      { "data-key": "sharing" },
      h("summary", null, title),
      h("div.choices", null, others.map(choice)),
      h("label.choice", null, "Your name there", h("input", { value: asker, onchange, "data-key": "asker" })),
    )
  );
}

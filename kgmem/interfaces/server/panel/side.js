// What stands beside the graph: an overview, search results, one fact with its sources, and open conflicts.

import { button, h } from "./dom.js";
import { STATUS_WORDS, count, mark, period, value, written } from "./facts.js";

const LONG_TEXT = 400;
const KIND_WORDS = { episode: "message", fact: "fact", semantic: "derived note" };
const ENDINGS = {
  superseded: "Replaced by",
  retracted: "Ended by",
  corrected: "Corrected by",
  expired: "Ended by",
  settled: "Settled by",
};

const head = (title, ...controls) => h("div.card-head", null, h("h2", null, title), controls);
const section = (title, items) => items.length && [h("h3", null, title), items];

/** A long text is folded, and opens on request. */
function prose(text) {
  if (text.length <= LONG_TEXT) return h("p.text", { dir: "auto" }, text);
  const opening = [...text.slice(0, LONG_TEXT / 2)].slice(0, -1).join("");
  return h("details.long", null, h("summary.text", null, `${opening}…`), h("p.text", { dir: "auto" }, text));
}

function pinButton(id, view, style) {
  const pinned = view.pinned.has(id);
  return button(pinned ? "Unpin" : "Pin", () => view.write(pinned ? "unpin" : "pin", { id }), style, `pin ${id}`);
}

const eraseLink = (id, view) => button("Erase", () => view.erase({ message_id: id }), ".link", `erase ${id}`);

function message({ id, text, name, role, said_at }, view) {
  const controls = [pinButton(id, view, ".link"), eraseLink(id, view)];
  const byline = h("div.byline", null, h("span", null, `${name ?? role} · ${written(said_at)}`), controls);
  return h("article.message", null, prose(text), byline);
}

const version = (fact, view, label = value(fact)) =>
  h("button.version", mark(fact, view), h("span", null, label), h("span.muted", null, dates(fact)));

const dates = (fact) => (fact.contests ? `in doubt, ${period(fact)}` : period(fact));

export function overview({ messages, more, blocks }, view) {
  const pinned = view.facts.filter((fact) => view.pinned.has(fact.id));
  const notes = Object.entries(blocks).map(([name, text]) =>
    h("article.message", null, prose(text), h("div.byline", null, name)),
  );
  return [
    head("Overview"),
    h(
      "div.body",
      null,
      h("p.muted", null, "Choose a fact to see where it came from, or drag the slider to see what held then."),
      section("Pinned facts", pinned.map((fact) => version(fact, view, fact.sentence))),
      section("Notes in every prompt", notes),
      section("Messages, oldest first", messages.map((each) => message(each, view))),
      more && button("More messages", more),
    ),
  ];
}

export function details(fact, messages, view) {
  const status = mark(fact, view)["data-status"];
  const said = (ids) => messages.filter((each) => ids.includes(each.id)).map((each) => message(each, view));
  const versions = view.facts.filter((other) => other.slot === fact.slot && !other.is_event);
  const { subject, predicate, object, qualifier } = fact;
  const retract = () => view.write("retract", { subject, predicate, object, qualifier });
  const properties = [
    period(fact),
    fact.due && `due ${written(fact.due, fact.due_precision)}`,
    fact.recurrence,
    `confidence ${Math.round(100 * fact.confidence)}%`,
  ];
  const unseen = fact.sources.length - said(fact.sources).length;
  return [
    head("Fact", button("Close", () => view.select(null), ".quiet")),
    h(
      "div.body",
      null,
      h("p.sentence", null, fact.sentence),
      h(
        "p.properties",
        null,
        h("span.status", { "data-status": status }, STATUS_WORDS[status]),
        properties.filter(Boolean).join(" · "),
      ),
      h(
        "div.actions",
        null,
        pinButton(fact.id, view),
        button("Correct", () => view.correct(fact)),
        fact.status === "current" && !fact.is_event && button("No longer true", retract),
        button("Erase", () => view.erase({ fact_id: fact.id }), ".warning"),
      ),
      section("Said in", said(fact.sources)),
      unseen > 0 && h("p.muted", null, `and ${count(unseen, "earlier message")}`),
      !fact.sources.length && h("p.muted", null, "It was stated directly, and comes from no message."),
      section(ENDINGS[fact.end_reason] ?? "Ended by", said(fact.end_sources)),
      versions.length > 1 && section("Versions", versions.map((each) => version(each, view))),
    ),
  ];
}

export function results(hits, view) {
  const title = hits ? count(hits.length, "result") + (view.day ? ` as of ${written(view.day)}` : "") : "Searching…";
  const waiting = !hits && h("p.muted", null, "The first search loads a model, which can take a while.");
  const ids = new Set([...view.facts, ...(hits ?? [])].flatMap((each) => [each.id, ...each.sources]));
  return [
    head(title, button("Close", view.endSearch, ".quiet")),
    h("div.body", null, waiting, hits?.map((each) => hit(each, route(each.path, ids), view))),
  ];
}

/** The steps from the query to a hit, without the ids that they name. */
function route(path, ids) {
  const plain = (all, kind, id) => (ids.has(id) ? KIND_WORDS[kind] : all);
  return path.map((step) => step.replace(/\b(fact|episode|semantic) (\S+)/g, plain)).join(" → ");
}

function hit(found, why, view) {
  const about = [found.speaker, found.at && written(found.at)].filter(Boolean).join(" · ");
  const signals = Object.entries(found.signals).filter(([, strength]) => strength !== 0);
  const controls = {
    fact: () => button("Sources", () => view.select(found.id), ".link", found.id),
    episode: () => eraseLink(found.id, view),
  };
  return h(
    "article.hit",
    null,
    h(
      "div.byline",
      null,
      h("span", null, h("span.kind", { "data-kind": found.kind }, KIND_WORDS[found.kind]), about),
      pinButton(found.id, view, ".link"),
      controls[found.kind]?.(),
    ),
    prose(found.text),
    h(
      "details.reasons",
      null,
      h("summary", null, `${found.score.toFixed(2)} · ${why}`),
      h("dl", null, signals.map(([name, strength]) => signal(name, strength))),
    ),
  );
}

const signal = (name, strength) => [
  h("dt", null, name.replaceAll("_", " ")),
  h("dd", { "--strength": Math.max(0, Math.min(1, strength)) }, strength.toFixed(2)),
];

export function conflicts(open, view) {
  return [head(count(open.length, "open conflict")), h("div.body", null, open.map((each) => conflict(each, view)))];
}

function conflict({ id, question, standing, contested }, view) {
  const alike = value(standing) === value(contested);
  const choices = alike
    ? { standing: "Still true", contested: "No longer true" }
    : { standing: `Keep ${value(standing)}`, contested: `Change to ${value(contested)}` };
  const buttons = Object.entries(choices).map(([keep, label]) =>
    button(label, () => view.write("settle", { conflict_id: id, keep })),
  );
  return h("article.conflict", null, h("p.text", null, question), h("div.actions", null, buttons));
}

export const emptyMemory = (user) =>
  h(
    "div.empty",
    null,
    h("p.sentence", null, user ? "No facts yet" : "This store is empty"),
    h("p.muted", null, "Add a message and reload this page:"),
    h("code", null, `memory.add("I live in Porto.", user_id=${JSON.stringify(user ?? "ada")})`),
  );

// What stands beside the graph: one fact with its sources, conversations, what is kept at hand, and open conflicts.

import { button, groupBy, h, hint } from "./dom.js";
import { STATUS_WORDS, count, dayOf, mark, neverHeld, period, timeDue, timeOf, value, written } from "./facts.js";

const LONG_TEXT = 400;
const KIND_WORDS = { episode: "message", fact: "fact", semantic: "derived note" };
const ENDINGS = { superseded: "Replaced by", corrected: "Corrected by", settled: "Settled by" };

const heading = (title, control) => h("div.heading", null, h("h3", null, title), control);
const section = (title, items) => items.length && [heading(title), items];
const orElse = (items, text) => (items.length ? items : hint(text));

/** Draws a reply once it has come, or says why it failed. */
export function awaited(name, view, draw, waiting = "Loading…") {
  const got = view.got[name];
  if (got instanceof Error) return h("p.error", { role: "alert" }, got.message);
  return got ? draw(got) : view.awaited[name] && view.asked[name] && hint(waiting);
}

/** A long text is folded, and opens on request. */
function prose(text, key) {
  const whole = h("p.text", { dir: "auto" }, text);
  if (text.length <= LONG_TEXT) return whole;
  const opening = [...text.slice(0, LONG_TEXT / 2)].slice(0, -1).join("");
  return h("details.long", { "data-key": `all ${key}` }, h("summary.text", null, `${opening}…`), whole);
}

function pinButton(id, view, style) {
  const pinned = view.pinned.has(id);
  return button(pinned ? "Unpin" : "Pin", () => view.write(pinned ? "unpin" : "pin", { id }), style, `pin ${id}`);
}

const link = (label, key, onclick) => button(label, onclick, ".link", `${label} ${key}`);
const byline = (about, ...controls) => h("div.byline", null, h("span", null, about), controls);

function message({ id, text, name, role, said_at }, view, { when = written(said_at), opens = true } = {}) {
  const controls = [
    opens && link("Open", id, () => view.read(id)),
    pinButton(id, view, ".link"),
    role !== "document" && link("Erase", id, () => view.erase({ message_id: id })),
  ];
  const properties = { "data-key": id, "aria-current": !opens && id === view.asked.talk.sought };
  return h("article.message", properties, prose(text, id), byline(`${name ?? role} · ${when}`, controls));
}

/** A search result or a pin. One from a shared memory is changed in that memory. */
export function hit(found, view, ...more) {
  const { id, kind, title, speaker, at, user_id } = found;
  const isOwn = !user_id || user_id === view.user;
  const when = at && written(at, found.fact?.precision);
  const about = [speaker, when, !isOwn && `memory ${user_id}`].filter(Boolean).join(" · ");
  return h(
    "article.hit",
    null,
    byline(
      [h("span.kind", { "data-kind": kind }, title ? "document" : KIND_WORDS[kind]), about],
      kind !== "semantic" && link("Open", id, () => view.follow(found)),
      isOwn && pinButton(id, view, ".link"),
    ),
    found.outdated.map((text) => h("p.outdated", null, text)),
    prose(found.text, id),
    more,
  );
}

const version = (fact, view, label = fact.sentence) =>
  h("button.version", mark(fact, view), h("span", null, label), h("span.muted", null, dates(fact)));

const dates = (fact) => (fact.contests ? `in doubt, ${period(fact)}` : period(fact));

/** The ids of the messages behind a fact, under their headings. A corrected one rests on those of the mistake. */
export function sourcesOf(fact, facts) {
  const mistakes = (right) =>
    facts
      .filter((other) => right.supersedes.includes(other.id) && other.end_reason === "corrected")
      .flatMap((wrong) => [...mistakes(wrong), ...wrong.sources]);
  return {
    "Said in": fact.sources,
    "Corrects what was said in": mistakes(fact),
    [ENDINGS[fact.end_reason] ?? "Ended by"]: fact.end_sources,
  };
}

export function details(fact, view) {
  const status = mark(fact, view)["data-status"];
  const versions = view.facts.filter((other) => other.slot === fact.slot && (!other.is_event || other.recurrence));
  const isReopenable = fact.end_reason === "retracted" && fact.valid_from && !fact.end_sources.length;
  const mayEnd = ["current", "future"].includes(fact.status) && (!fact.is_event || fact.recurrence || fact.due);
  const properties = [
    fact.repeats ?? (fact.due && `due ${written(fact.due, fact.due_precision)} ${timeDue(fact)}`),
    period(fact),
    `confidence ${Math.round(100 * fact.confidence)}%`,
  ];
  const said = (messages) =>
    Object.entries(sourcesOf(fact, view.facts)).map(([title, ids]) => {
      const own = messages.filter((each) => ids.includes(each.id));
      const unseen = own.length && ids.length - own.length;
      return [section(title, own.map((each) => message(each, view))), unseen && hint(`and ${unseen} earlier`)];
    });
  return [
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
      fact.valid_from && !fact.contests && !neverHeld(fact) && button("Correct", () => view.correct(fact)),
      isReopenable
        ? button("Undo ending", () => view.write("reopen_fact", { fact_id: fact.id }), "", "end")
        : mayEnd && button("No longer true", () => view.end(fact), "", "end"),
      button("Erase", () => view.erase({ fact_id: fact.id }), ".warning"),
    ),
    !fact.sources.length && hint("It was stated directly."),
    awaited("sources", view, said),
    versions.length > 1 && section("Versions", versions.map((each) => version(each, view, value(each)))),
  ];
}

/** Messages under a heading for each day of each session. */
function sittings(messages, view, opens) {
  const groups = groupBy(messages, ({ said_at, session_id }) => `${dayOf(said_at)} ${session_id}`);
  return [...groups.values()].map((same) => {
    const { said_at, session_id, role, name } = same[0];
    const about = role === "document" ? name : ![dayOf(said_at), "default"].includes(session_id) && session_id;
    const title = [written(said_at), about].filter(Boolean).join(" · ");
    return section(title, same.map((each) => message(each, view, { when: timeOf(each.said_at), opens })));
  });
}

export const conversations = (view) =>
  awaited("talks", view, (messages) => {
    const { count, until } = view.asked.talks;
    const listed = sittings(messages.slice(0, count), view, true);
    return [
      orElse(listed, until ? `Nothing had been said by ${written(until)}.` : "No messages yet."),
      messages.length > count && button("Older messages", view.older),
    ];
  });

export const conversation = (view) =>
  awaited("talk", view, ({ items, next_offset }) => {
    const turn = (label, { id }) => button(label, () => view.read(id, view.asked.talk.sought));
    const before = items.findIndex((each) => each.id === view.asked.talk.around);
    return [
      items[0].position > 0 && before >= view.asked.talk.limit / 2 && turn("Earlier", items[0]),
      sittings(items, view, false),
      next_offset && turn("Later", items.at(-1)),
    ];
  });

const holding = (view, ...categories) =>
  view.facts.filter((fact) => categories.includes(fact.category) && fact.status === "current");

export function kept(view) {
  const notes = Object.entries(view.blocks).map(([name, text]) =>
    h("article.message", null, prose(text, name), byline(name, link("Edit", name, () => view.editBlock(name)))),
  );
  return [
    hint("These go into every context, while they fit."),
    heading("Pinned"),
    orElse(view.pins.map((pin) => hit(pin, view)), "Nothing is pinned."),
    heading("Notes", view.isLoaded && link("Add a note", "", () => view.editBlock(null))),
    orElse(notes, "No notes."),
    heading("Rules and style"),
    orElse(holding(view, "rule", "style").map((fact) => version(fact, view)), "No rules."),
  ];
}

export function reference(view) {
  const paper = ({ title, at, tags, passages }) =>
    h(
      "article.message",
      null,
      h("p.text", null, title),
      byline(
        [written(at), count(passages.length, "passage"), ...tags].join(" · "),
        link("Open", title, () => view.read(passages[0], null)),
        link("Erase", title, () => view.removeDocument(title)),
      ),
    );
  return [
    heading("Documents", view.isLoaded && link("Add a document", "", view.addDocument)),
    awaited("documents", view, (documents) => orElse(documents.map(paper), "No documents.")),
    heading("Properties"),
    orElse(holding(view, "property").map((fact) => version(fact, view)), "No named values, such as a deadline."),
  ];
}

export function learned(view) {
  const added = view.got.learned;
  if (!added) return null;
  const listed = (some) =>
    view.facts.filter((fact) => some.some(({ id }) => id === fact.id)).map((fact) => version(fact, view));
  const stored = added.episodes.length ? "The message is stored and can be found." : "This was stored already.";
  return [
    !added.facts.length && !added.superseded.length && hint(`${stored} It gave no new fact.`),
    section("Learned", listed(added.facts)),
    section("No longer true", listed(added.superseded)),
  ];
}

export const conflicts = (view) =>
  view.conflicts.map(({ id, question, standing, contested }) => {
    const alike = value(standing) === value(contested);
    const choices = alike
      ? { standing: "Still true", contested: "No longer true" }
      : { standing: `Keep ${value(standing)}`, contested: `Change to ${value(contested)}` };
    const buttons = Object.entries(choices).map(([keep, label]) =>
      button(label, () => view.write("settle", { conflict_id: id, keep })),
    );
    return h("article.conflict", null, h("p.text", null, question), h("div.actions", null, buttons));
  });

export function emptyMemory({ user, failure, facts, isLoaded }, exists, tell) {
  if (failure) return h("p.empty.error", { role: "alert" }, failure);
  if (facts.length) return h("p.empty.muted", null, "No fact has these words.");
  if (user !== null && !isLoaded) return h("p.empty.muted", null, "Loading…");
  const title = user === null ? "This store is empty" : exists ? "No facts yet" : `No memory is named “${user}”`;
  return h("div.empty", null, h("p.sentence", null, title), button("Tell it something", tell, ".primary"));
}

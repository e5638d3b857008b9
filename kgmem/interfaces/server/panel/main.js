// The panel's state, and what changes it.

import { allPages, call, token } from "./api.js";
import * as dialogs from "./dialogs.js";
import { byId, fill, h } from "./dom.js";
import { count, numberedDay, relation, statusOn, today, written } from "./facts.js";
import { drawGraph, revealInGraph } from "./graph.js";
import * as side from "./side.js";
import { drawTimeline, revealInTimeline, spanOf } from "./timeline.js";

const SOURCES = 20;
const MESSAGES = 20;
const DONE = { pin: "Pinned.", unpin: "Unpinned.", retract: "Ended. Its history stays.", settle: "Settled." };

const blank = (user) => ({
  user,
  facts: [],
  conflicts: [],
  pinned: new Set(),
  blocks: {},
  messages: { items: [], next_offset: null },
  day: null, // null is the present
  span: spanOf([], null),
  selected: null,
  sources: [],
  search: null,
});

// Each user gets a new state, so a slow reply about the last one lands where it is never drawn.
let state = blank(null);
let noticeTimer, frame;

function notify(text, isError = false) {
  Object.assign(byId("notice"), { textContent: text, className: isError ? "error" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").textContent = ""), isError ? 15_000 : 4000);
}

/** Wraps what the user starts, so that a failure is shown and a missing token is asked for. */
const action =
  (work) =>
  async (...given) => {
    try {
      await work(...given);
    } catch (error) {
      if (error.status !== 401) return notify(error.message, true);
      if (document.querySelector("dialog")) return;
      state = blank(null);
      draw();
      await dialogs.signIn();
      await start();
    }
  };

const start = action(async () => {
  const users = await allPages("v1/users");
  fill(byId("users"), users.map((user) => h("option", { value: user })));
  byId("sign-out").hidden = !token.get();
  const named = new URLSearchParams(location.hash.slice(1)).get("user");
  await open(users.includes(named) ? named : (users[0] ?? null));
});

async function open(user) {
  state = blank(user);
  history.replaceState(null, "", user === null ? "#" : `#${new URLSearchParams({ user })}`);
  byId("user").value = user ?? "";
  byId("query").value = byId("filter").value = "";
  await (user === null ? draw() : load());
  revealInGraph();
}

async function load() {
  const mine = state;
  const query = { user_id: mine.user };
  const [facts, conflicts, pinned, blocks, messages] = await Promise.all([
    call("panel/graph", query),
    allPages("v1/conflicts", query),
    allPages("v1/pinned", query),
    call("v1/blocks", query),
    call("v1/messages", { ...query, limit: MESSAGES }),
  ]);
  Object.assign(mine, { facts, conflicts, blocks, messages, pinned: new Set(pinned), span: spanOf(facts, mine.day) });
  draw();
  await Promise.all([loadSources(), runSearch()]);
}

const selectedFact = () => state.facts.find((fact) => fact.id === state.selected);

async function loadSources() {
  const [mine, fact] = [state, selectedFact()];
  const ids = fact ? [...fact.sources.slice(-SOURCES), ...fact.end_sources.slice(-SOURCES)] : [];
  const found = ids.length ? (await call("v1/messages", { user_id: mine.user, ids })).items : [];
  if (fact === selectedFact()) mine.sources = found;
  drawSide();
}

async function runSearch() {
  if (!state.search) return;
  const search = (state.search = { query: state.search.query, hits: null });
  drawSide();
  try {
    search.hits = await call("v1/search", { user_id: state.user }, { query: search.query, as_of: state.day });
  } finally {
    if (!search.hits && state.search === search) state.search = null;
    drawSide();
  }
}

async function changed(news) {
  notify(news);
  await load();
  if (document.activeElement === document.body) byId("side").focus();
}

const view = () => ({
  ...state,
  nothing: () =>
    state.facts.length ? h("div.empty.muted", null, "No fact has these words.") : side.emptyMemory(state.user),
  select: action(async (id) => {
    const fromSide = byId("side").contains(document.activeElement);
    state.selected = id;
    draw();
    if (id) [revealInGraph, revealInTimeline].forEach((reveal) => reveal());
    if (fromSide && document.activeElement === document.body) byId("side").focus();
    await loadSources();
  }),
  write: action(async (route, body) => {
    await call(`v1/${route}`, { user_id: state.user }, body);
    await changed(DONE[route]);
  }),
  correct: action(async (fact) => (await dialogs.correct(fact, state.user)) && changed("Corrected.")),
  erase: action(async (target) => (await dialogs.erase(target, state.user)) && changed("Erased.")),
  endSearch() {
    state.search = null;
    byId("query").value = "";
    byId("query").focus();
    drawSide();
  },
});

function draw() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const matches = (fact) => words.every((word) => `${fact.sentence} ${relation(fact)}`.toLowerCase().includes(word));
  const facts = state.facts.filter(matches);
  const holding = state.facts.filter((fact) => statusOn(fact, state.day) === "current").length;
  const when = state.day ? `on ${written(state.day)}` : "now";
  byId("summary").textContent = `${count(holding, "fact")} ${when}, ${count(state.facts.length, "version")} in all`;
  byId("erase").disabled = byId("query").disabled = state.user === null;
  drawGraph(facts, view());
  drawTimeline(facts, view());
  drawSide();
}

function drawSide() {
  const { messages, blocks, search } = state;
  const fact = selectedFact();
  const overview = { messages: messages.items, blocks, more: messages.next_offset && moreMessages };
  const details = fact ? side.details(fact, state.sources, view()) : !search && side.overview(overview, view());
  drawCard("side", fact?.id, details);
  drawCard("results", search?.query, search && side.results(search.hits, view()));
  drawCard("conflicts", null, state.conflicts.length && side.conflicts(state.conflicts, view()));
}

/** A card is hidden when it has nothing to show, and keeps its scroll position while its subject stays. */
function drawCard(id, subject, content) {
  const card = byId(id);
  const scrolled = card.dataset.subject === String(subject) && card.querySelector(".body")?.scrollTop;
  card.hidden = !content;
  card.dataset.subject = subject;
  fill(card, content);
  card.querySelector(".body")?.scrollTo(0, scrolled || 0);
}

const moreMessages = action(async () => {
  const [mine, { items, next_offset }] = [state, state.messages];
  const page = await call("v1/messages", { user_id: mine.user, limit: MESSAGES, offset: next_offset });
  mine.messages = { items: [...items, ...page.items], next_offset: page.next_offset };
  drawSide();
});

function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

const goTo = action(async (day) => {
  Object.assign(state, { day, span: spanOf(state.facts, day) });
  draw();
  await runSearch();
});

byId("slider").oninput = ({ target }) => {
  const day = numberedDay(Number(target.value));
  // The present may lie beyond the slider, and its end then stands for it.
  state.day = target.value === target.max && day < today() ? null : day;
  drawSoon();
};
byId("slider").onchange = action(runSearch);
byId("day").onchange = ({ target }) => target.value && target.validity.valid && goTo(target.value);
byId("now").onclick = () => goTo(null);
byId("filter").oninput = drawSoon;
byId("user").onchange = action(({ target }) => target.value && target.value !== state.user && open(target.value));
// A list only suggests what matches the text, so the box is emptied while it has the focus.
byId("user").onfocus = ({ target }) => Object.assign(target, { placeholder: state.user ?? "", value: "" });
byId("user").onblur = ({ target }) => (target.value = state.user ?? "");
byId("erase").onclick = action(async () => (await dialogs.chooseErasure(state.user)) && changed("Erased."));
byId("sign-out").onclick = () => {
  token.clear();
  location.reload();
};
byId("search").onsubmit = action(async (event) => {
  event.preventDefault();
  const query = byId("query").value.trim();
  Object.assign(state, { search: query ? { query } : null, selected: null });
  draw();
  await runSearch();
});
addEventListener("hashchange", start);
addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=range])") || document.querySelector("dialog")) return;
  if (event.key === "Escape" && state.selected) view().select(null);
  if (event.key === "/") {
    event.preventDefault();
    byId("query").focus();
  }
});

start();

// The panel's state, and what changes it.

import { allPages, call, messagesWith, token } from "./api.js";
import * as dialogs from "./dialogs.js";
import { byId, fill, keyed } from "./dom.js";
import { count, isDay, numberedDay, relation, statusOn, today, written } from "./facts.js";
import { drawGraph, revealInGraph } from "./graph.js";
import * as recall from "./recall.js";
import * as side from "./side.js";
import { drawTimeline, revealInTimeline, spanOf } from "./timeline.js";

const SOURCES = 20;
const MESSAGES = 50;
const DONE = { pin: "Pinned.", unpin: "Unpinned.", settle: "Settled.", reopen_fact: "The ending is undone." };
const TABS = [...document.querySelectorAll("nav button")];
const NARROW = matchMedia("(width < 900px)");

/** What stands beside the graph, by the id of its card. One is in view, and the others keep their scrolling. */
const PLACES = {
  talks: side.conversations,
  talk: side.conversation,
  kept: side.kept,
  reference: side.reference,
  learned: side.learned,
  agent: recall.context,
  results: recall.results,
};

const blank = (user) => ({
  user,
  isLoaded: false,
  failure: null,
  facts: [],
  conflicts: [],
  pins: [],
  blocks: {},
  day: null, // null is the present
  span: spanOf([], null),
  selected: null,
  opener: null, // Where the focus returns when the fact is closed
  places: ["charts"], // A tab, then what was opened over it
  shared: [],
  asker: "",
  // What was asked for, and what came, by the names in REQUESTS
  asked: { talks: { count: MESSAGES } },
  got: {},
  awaited: {},
});

// Each user gets a new state, so a slow reply about the last one lands where it is never drawn.
let state = blank(null);
let users = [];
let noticeTimer, frame, isChanging;

const whose = () => ({ user_id: state.user });
const recalled = (route, asked) =>
  call(route, whose(), { ...asked, as_of: state.day, shared: state.shared, asker: state.asker || null });

const REQUESTS = {
  talks: ({ count, until }) => allPages("v1/messages", { ...whose(), newest_first: true, until }, count + 1),
  talk: ({ around, limit }) => call("v1/messages", { ...whose(), around, limit }),
  sources: (ids) => messagesWith(ids, state.user),
  documents: () => allPages("v1/documents", whose()),
  results: (asked) => recalled("v1/search", asked),
  agent: (asked) => recalled("v1/context", asked),
};

/** Fetches one part again, or for a new question. Only the latest reply counts. */
async function request(name, question) {
  const mine = state;
  if (question) [mine.asked[name], mine.got[name]] = [question, undefined];
  if (!mine.asked[name]) return;
  const reply = (mine.awaited[name] = REQUESTS[name](mine.asked[name]));
  drawSide();
  const got = await reply.catch((error) => error);
  if (mine !== state || mine.awaited[name] !== reply) return;
  mine.got[name] = got;
  drawSide();
  if (got.status === 401) throw got;
}

const recallAgain = () => Promise.all([request("results"), request("agent")]);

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
      const address = location.href;
      state = blank(null);
      draw();
      history.replaceState(null, "", address);
      await dialogs.signIn();
      await start();
    }
  };

/**
 * Wraps a write, which resolves to nothing if the user left it. One runs at a time, until the page shows what it did.
 * The page is read again however it went, since a write may fail after some of its work.
 */
const change = (work, done) =>
  action(async (...given) => {
    if (isChanging) return;
    isChanging = true;
    let result;
    try {
      result = await work(...given);
    } finally {
      isChanging = Boolean(result);
      await load().finally(() => (isChanging = false));
    }
    if (result) await done(result);
    keepFocus();
    await Promise.all(Object.keys(REQUESTS).map((name) => request(name)));
  });

const saying = (news) => () => notify(news);

const start = action(async () => {
  // Before any wait, since drawing writes the address.
  const { user, day, tab } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  users = await allPages("v1/users");
  byId("sign-out").hidden = !token.get();
  const places = [TABS.some((each) => each.value === tab) ? tab : "charts"];
  await open(user || (users[0] ?? null), { day: isDay(day) ? day : null, places });
});

async function open(user, chosen) {
  const mine = (state = { ...blank(user), ...chosen });
  for (const id of ["query", "filter", "jump", "request"]) byId(id).value = "";
  draw();
  await load().catch((error) => {
    if (error.status === 401) throw error;
    mine.failure = error.message;
  });
  if (mine !== state) return;
  // The graph's card says what is wrong.
  if (!users.includes(user) || mine.failure) return show("charts");
  revealInGraph();
  await Promise.all([request("talks"), state.places[0] === "reference" && request("documents", true)]);
}

async function load() {
  const [mine, query] = [state, whose()];
  if (mine.user === null) return;
  const [facts, conflicts, pins, blocks, known] = await Promise.all([
    call("panel/graph", query),
    allPages("v1/conflicts", query),
    allPages("v1/pins", query),
    call("v1/blocks", query),
    allPages("v1/users"),
  ]);
  users = known;
  Object.assign(mine, { facts, conflicts, pins, blocks, span: spanOf(facts, mine.day), isLoaded: true });
  draw();
}

const selectedFact = () => state.facts.find((fact) => fact.id === state.selected);

/** A narrow screen shows the charts as a tab. A wide one always shows them, beside the conversations at first. */
const place = (last = state.places.at(-1)) => (last === "charts" && !NARROW.matches ? "talks" : last);

function show(...places) {
  state.places = places;
  // There a fact covers the page.
  if (NARROW.matches) state.selected = null;
  draw();
}

const showOver = (name) => show(...state.places.filter((other) => other !== name), name);

function keepFocus() {
  if (document.activeElement.checkVisibility() && document.activeElement !== document.body) return;
  byId(selectedFact() ? "fact" : place())?.focus({ preventScroll: true });
}

async function select(id) {
  const from = document.activeElement;
  if (id && !byId("fact").contains(from)) state.opener = { card: from.closest(".card"), key: from.dataset.key };
  state.selected = id;
  draw();
  if (!id) return keyed(state.opener?.card, state.opener?.key)?.focus({ preventScroll: true });
  if (!NARROW.matches) [revealInGraph, revealInTimeline].forEach((reveal) => reveal());
  byId("fact").querySelector(".body").scrollTo(0, 0);
  byId("fact").focus({ preventScroll: true });
  const said = selectedFact() ? side.sourcesOf(selectedFact(), state.facts) : {};
  await request("sources", Object.values(said).flatMap((ids) => ids.slice(-SOURCES)));
}

async function read(around, sought = around) {
  showOver("talk");
  await request("talk", { around, sought, limit: MESSAGES });
  keyed(byId("talk"), around)?.scrollIntoView({ block: "center" });
  keepFocus();
}

const tell = change(
  (isNew) => dialogs.tell(isNew ? null : state.user),
  async ({ user, added }) => {
    if (user !== state.user) await open(user);
    state.got.learned = added;
    showOver("learned");
  },
);

const view = () => ({
  ...state,
  users,
  pinned: new Set(state.pins.map((pin) => pin.id)),
  nothing: () => side.emptyMemory(state, users.includes(state.user), () => tell(false)),
  select: action(select),
  read: action(read),
  /** Opens the fact or the message behind a hit, in the memory that it is from. */
  follow: action(async ({ id, kind, user_id }) => {
    if (user_id && user_id !== state.user) await open(user_id);
    await (kind === "fact" ? select(id) : read(id));
  }),
  older: action(() => {
    state.asked.talks.count += MESSAGES;
    return request("talks");
  }),
  readWith: action((chosen) => {
    Object.assign(state, chosen);
    return recallAgain();
  }),
  write: change((route, body) => call(`v1/${route}`, whose(), body).then(() => DONE[route]), notify),
  end: change((fact) => dialogs.end(fact, state.user), saying("Ended. Its history stays.")),
  correct: change(
    (fact) => dialogs.correct(fact, state.facts, state.user),
    (id) => Promise.all([notify("Corrected."), select(id)]),
  ),
  editBlock: change((name) => dialogs.editBlock(name, state.blocks, state.user), saying("Saved.")),
  addDocument: change(() => dialogs.addDocument(state.user), saying("Saved.")),
  removeDocument: change((title) => dialogs.removeDocument(title, state.user), saying("Erased.")),
  erase: change((target) => dialogs.erase(target, state.user), afterErasure),
});

function afterErasure(erased) {
  notify("Erased.");
  // An open conversation is fetched around one of its messages, which may have gone.
  if (erased.messages.includes(state.asked.talk?.around)) {
    const around = state.got.talk?.items?.findLast(({ id }) => !erased.messages.includes(id))?.id;
    state.asked.talk = around && { ...state.asked.talk, around };
    if (!around) [state.got.talk, state.places] = [null, state.places.filter((name) => name !== "talk")];
  }
}

function draw() {
  const { user, day, failure, places } = state;
  const named = Object.entries({ user, day, tab: places[0] === "charts" ? null : places[0] });
  history.replaceState(null, "", `#${new URLSearchParams(named.filter(([, value]) => value))}`);
  const names = [...new Set([...users, user ?? []].flat())];
  fill(byId("user"), names.map((name) => new Option(name, name)));
  byId("user").value = user;
  const isReadable = user !== null && !failure;
  byId("erase").disabled = !(isReadable && users.includes(user));
  byId("query").disabled = byId("request").disabled = byId("jump").disabled = !isReadable;
  byId("tell").disabled = Boolean(failure);
  drawSide();
  drawCharts();
}

function drawCharts() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const matches = (fact) => words.every((word) => `${fact.sentence} ${relation(fact)}`.toLowerCase().includes(word));
  const facts = state.facts.filter(matches);
  const holding = state.facts.filter((fact) => statusOn(fact, state.day) === "current").length;
  const when = state.day ? `on ${written(state.day)}` : "now";
  byId("summary").textContent = `${count(holding, "fact")} ${when}, ${count(state.facts.length, "version")} in all`;
  drawGraph(facts, view());
  drawTimeline(facts, view());
}

function drawSide() {
  const [drawing, fact] = [view(), selectedFact()];
  document.body.dataset.place = place();
  for (const tab of TABS) tab.ariaPressed = tab.value === place();
  for (const [id, content] of Object.entries(PLACES)) drawCard(id, id === place(), content(drawing));
  drawCard("fact", fact, fact && side.details(fact, drawing));
  drawCard("conflicts", state.conflicts.length, side.conflicts(drawing));
}

function drawCard(id, isShown, content) {
  byId(id).hidden = !isShown;
  fill(byId(id).querySelector(".body"), content);
}

function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(drawCharts);
}

const goTo = action((day, span = spanOf(state.facts, day)) => {
  Object.assign(state, { day, span });
  draw();
  return recallAgain();
});

const onSubmit = (id, work) =>
  (byId(id).onsubmit = action((event) => {
    event.preventDefault();
    return work();
  }));

byId("slider").oninput = ({ target }) => {
  const day = numberedDay(Number(target.value));
  // The present may lie beyond the slider, and its end then stands for it.
  state.day = target.value === target.max && day < today() ? null : day;
  drawSoon();
};
byId("slider").onchange = () => goTo(state.day, state.span);
byId("day").onchange = ({ target }) => isDay(target.value) && goTo(target.value);
byId("now").onclick = () => goTo(null);
byId("filter").oninput = drawSoon;
byId("jump").onchange = action(
  ({ target }) => target.validity.valid && request("talks", { count: MESSAGES, until: target.value || null }),
);
byId("user").onchange = action(({ target }) => open(target.value, { places: state.places.slice(0, 1) }));
byId("new").onclick = () => tell(true);
byId("tell").onclick = () => tell(false);
byId("erase").onclick = change(() => dialogs.chooseErasure(state.user), afterErasure);
byId("sign-out").onclick = () => {
  token.clear();
  history.replaceState(null, "", "#");
  location.reload();
};
byId("close").onclick = () => view().select(null);
for (const back of document.querySelectorAll(".back")) {
  back.onclick = () => {
    show(...state.places.slice(0, -1));
    keepFocus();
  };
}
for (const tab of TABS) {
  tab.onclick = action(() => {
    show(tab.value);
    return tab.value === "reference" && state.isLoaded && !state.got.documents && request("documents", true);
  });
}
onSubmit("search", () => {
  state.selected = null;
  showOver("results");
  return request("results", { query: byId("query").value });
});
onSubmit("ask", () => request("agent", { query: byId("request").value, max_tokens: byId("budget").valueAsNumber }));
NARROW.onchange = draw;
addEventListener("hashchange", start);
// The second half of a double click would repeat a write, or press whatever button has taken the first one's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=range]), select") || document.querySelector("dialog")) return;
  if (event.key === "Escape" && state.selected) view().select(null);
  if (event.key === "/") {
    event.preventDefault();
    byId("query").focus();
  }
});

start();

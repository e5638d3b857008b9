// The graph, unfolded from its busiest subject like a mind map. The browser lays out the labels, so none can
// overlap, and the edges are drawn between them afterwards. Every version keeps its place as the date moves.

import { byId, fill, groupBy, h, roam, setTabStop } from "./dom.js";
import { mark, neverHeld, relation, statusOn, value } from "./facts.js";

const SHOWN = 5;
const DEEPEST = 3;
const SMALLEST_SCALE = 0.8;
const SLACK = 0.03;
const SVG = "http://www.w3.org/2000/svg";
const URGENCY = { current: 0, contested: 1, ended: 2, future: 3 };

const container = byId("graph");
const opened = new Set();
let edges = [];
let scale = 1;

roam(container);
new ResizeObserver(layOut).observe(container);

export function drawGraph(facts, view) {
  const unplaced = groupBy(facts.filter((fact) => !neverHeld(fact)), (fact) => fact.subject_key);
  const busiestFirst = [...unplaced.keys()].sort((a, b) => unplaced.get(b).length - unplaced.get(a).length);
  const drawing = { ...view, unplaced, redraw: () => drawGraph(facts, view) };
  edges = [];
  const maps = busiestFirst.map((key) => unplaced.has(key) && mindMap(key, drawing));
  fill(container, facts.length ? h("div.maps", null, document.createElementNS(SVG, "svg"), maps) : view.nothing());
  setTabStop(container);
  layOut();
}

function mindMap(key, drawing) {
  const root = h("div.root", null, drawing.unplaced.get(key)[0].subject);
  const branches = branchesOf(key, root, 1, drawing);
  const half = branches.reduce((sum, branch) => sum + branch.rows, 0) / 2;
  const [left, right] = [h("div.side.left"), h("div.side.right")];
  let rows = 0;
  for (const branch of branches) {
    (rows + branch.rows / 2 <= half ? right : left).append(branch.element);
    rows += branch.rows;
  }
  return h("div.map", null, left, root, right);
}

/** One branch for each of a subject's predicates. Those of one category stand together. */
function branchesOf(key, parent, depth, drawing) {
  const facts = drawing.unplaced.get(key) ?? [];
  drawing.unplaced.delete(key);
  const groups = [...groupBy(facts, (fact) => fact.category).values()].flatMap((same) => [
    ...groupBy(same, relation),
  ]);
  return groups.map(([name, versions]) => {
    const id = `${key} ${name}`;
    const label = h("span.relation", { title: name }, name);
    const shown = opened.has(id) ? versions : mostUrgent(versions, drawing);
    const leaves = shown.map((fact) => leafOf(fact, label, depth, drawing));
    const toggle = versions.length > SHOWN + 1 && moreButton(id, versions.length - shown.length, drawing);
    const holds = leaves.some((leaf) => leaf.status === "current");
    edges.push({ from: parent, to: label, category: versions[0].category, status: holds ? "current" : "ended" });
    return {
      element: h("div.branch", null, label, h("div.side", null, leaves.map((leaf) => leaf.element), toggle)),
      rows: leaves.reduce((sum, leaf) => sum + leaf.rows, toggle ? 1 : 0),
    };
  });
}

function leafOf(fact, label, depth, drawing) {
  const pin = drawing.pinned.has(fact.id) ? ".pinned" : "";
  const node = h(`button.node${pin}`, mark(fact, drawing), value(fact));
  // Someone with more to their name than a branch can hold gets a map of their own.
  const fits = depth < DEEPEST && drawing.unplaced.get(fact.object_key)?.length <= 2 * SHOWN;
  const branches = fits ? branchesOf(fact.object_key, node, depth + 1, drawing) : [];
  const further = branches.length && h("div.side.further", null, branches.map((branch) => branch.element));
  const status = node.dataset.status;
  edges.push({ from: label, to: node, category: fact.category, status });
  return {
    element: h("div.leaf", null, node, further),
    rows: branches.reduce((sum, branch) => sum + branch.rows, 0) || 1,
    status,
  };
}

function mostUrgent(versions, { day, selected, pinned }) {
  if (versions.length <= SHOWN + 1) return versions;
  const rank = (fact) => (fact.id === selected ? -2 : pinned.has(fact.id) ? -1 : URGENCY[statusOn(fact, day)]);
  const chosen = new Set([...versions].reverse().sort((a, b) => rank(a) - rank(b)).slice(0, SHOWN));
  return versions.filter((fact) => chosen.has(fact));
}

function moreButton(id, hidden, { redraw }) {
  const onclick = () => {
    if (!opened.delete(id)) opened.add(id);
    redraw();
  };
  const properties = { type: "button", onclick, "data-key": id, "aria-expanded": !hidden };
  return h("button.more", properties, hidden ? `${hidden} more` : "fewer");
}

/** Shrinks the maps a little if that makes them fit, and draws the edges. */
function layOut() {
  const maps = container.querySelector(".maps");
  if (!maps) return;
  const room = Math.min(container.clientWidth / maps.offsetWidth, container.clientHeight / maps.offsetHeight);
  const fitting = Math.max(SMALLEST_SCALE, Math.min(1, scale * room - SLACK));
  // A new scale costs a second layout, which dragging the slider over a large graph cannot afford.
  if (room < 1 ? fitting < scale : fitting > scale + SLACK) container.style.setProperty("--scale", (scale = fitting));
  const origin = maps.getBoundingClientRect();
  const paths = edges.map(({ from, to, category, status }) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", curve(from.getBoundingClientRect(), to.getBoundingClientRect(), origin));
    Object.assign(path.dataset, { category, status });
    return path;
  });
  maps.querySelector("svg").replaceChildren(...paths);
}

function curve(from, to, origin) {
  const [x1, x2] = (to.left > from.left ? [from.right, to.left] : [from.left, to.right]).map((x) => x - origin.left);
  const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - origin.top);
  const middle = (x1 + x2) / 2;
  return `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
}

/** Scrolls to the selected fact, or else to the middle of the first map. */
export function revealInGraph() {
  const selected = container.querySelector("[aria-pressed=true]");
  if (selected) return selected.scrollIntoView({ block: "nearest", inline: "nearest" });
  const [root, box] = [container.querySelector(".root"), container].map((each) => each?.getBoundingClientRect());
  if (!root) return;
  container.scrollBy(root.x - box.x - (box.width - root.width) / 2, root.y - box.y - (box.height - root.height) / 2);
}

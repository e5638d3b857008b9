// Served beside the local Neo4j Browser. Puts kgmem's style and favourites where Browser keeps its own,
// then opens it on the graph of the user named in the URL's fragment.
const { style, favourites, graph } = await (await fetch("kgmem.json")).json();
const folder = "kgmem";

function update(name, empty, change) {
  const key = `neo4j.${name}`;
  localStorage.setItem(key, JSON.stringify(change(JSON.parse(localStorage.getItem(key)) ?? empty)));
}

// Any site can link here, so an id that could end a Cypher string never becomes part of a statement.
const named = new URLSearchParams(location.hash.slice(1)).get("user") ?? "";
const user = /["\\\p{Cc}]/u.test(named) ? "" : named;
const open = "as_of: null, subject: null, predicate: null, fact_id: null, entity: null, below: null";

update("grass", {}, (own) => {
  // The last rule that fits a node wins, so the order of ours is kept.
  const others = Object.entries(own).filter(([selector]) => !(selector in style));
  return { node: {}, relationship: {}, ...Object.fromEntries(others), ...style };
});
update("folders", [], (own) => [{ id: folder, name: folder }, ...own.filter(({ id }) => id !== folder)]);
update("documents", [], (own) => [
  ...Object.entries(favourites).map(([name, content]) => ({ id: `kgmem-${name}`, folder, content })),
  ...own.filter(({ id }) => !id?.startsWith("kgmem-")),
]);
update("settings", {}, (own) => ({
  ...own,
  initCmd: graph.replace("$user_id", () => `"${user}"`),
  allowUserStats: false,
  allowCrashReports: false,
}));

const query = new URLSearchParams(location.search);
query.set("cmd", "param");
query.set("arg", `{user_id: "${user}", ${open}}`);
location.replace(`./?${query.toString().replaceAll("+", "%20")}`);

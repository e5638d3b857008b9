// Calls the server. The token is kept for this tab only.

const IDS = 50;

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

/** A GET, or with a body a POST. Paths are relative, so that a proxy may serve the panel under any prefix. */
export async function call(path, query = {}, body = undefined) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  const headers = {
    ...(token.get() && { Authorization: `Bearer ${token.get()}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(`${path}?${new URLSearchParams(pairs)}`, request).catch(() => {
    throw new ApiError(0, "The server does not answer. Is kgmem serve still running?");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new ApiError(response.status, problem.detail);
}

/** The items of a paged route: all of them, or the first `most`. */
export async function allPages(path, query = {}, most = Infinity) {
  const items = [];
  for (let offset = 0; offset !== null && offset < most; ) {
    const page = await call(path, { ...query, limit: Math.min(1000, most - offset), offset });
    items.push(...page.items);
    offset = page.next_offset;
  }
  return items;
}

/** The messages with these ids, oldest first. A URL holds only so many. */
export async function messagesWith(ids, user_id) {
  const messages = [];
  for (let first = 0; first < ids.length; first += IDS) {
    messages.push(...(await allPages("v1/messages", { user_id, ids: ids.slice(first, first + IDS) })));
  }
  return messages.sort((a, b) => Date.parse(a.said_at) - Date.parse(b.said_at));
}

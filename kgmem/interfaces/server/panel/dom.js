// Builds elements. Strings only ever become text nodes, and the page's policy forbids any other way.

export const byId = (id) => document.getElementById(id);

/** h("button.quiet", {onclick}, "Label"). A property with a dash is an attribute, or a CSS variable. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

/** Replaces what a container holds. The focus and open folds stay with the elements of the same keys. */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  const open = [...container.querySelectorAll("details[open]")].map((fold) => fold.dataset.key);
  container.replaceChildren(...present(children));
  for (const fold of container.querySelectorAll("details")) fold.open = open.includes(fold.dataset.key);
  if (focused) keyed(container, focused)?.focus({ preventScroll: true });
}

export const keyed = (container, key) => container?.querySelector(`[data-key="${CSS.escape(key)}"]`);

const present = (children) => children.flat(Infinity).filter((child) => child);

export const button = (label, onclick, style = "", key = label) =>
  h(`button${style}`, { type: "button", onclick, "data-key": key }, label);

export const hint = (text) => h("p.muted", null, text);

/** Makes the buttons in a container one tab stop, within which the arrow keys move. */
export function roam(container) {
  const moves = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };
  container.addEventListener("focusin", () => setTabStop(container));
  container.addEventListener("keydown", (event) => {
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    const buttons = [...container.querySelectorAll("button")];
    const next = buttons.indexOf(document.activeElement) + moves[event.key];
    buttons[Math.max(0, Math.min(buttons.length - 1, next))]?.focus();
    event.preventDefault();
  });
}

export function setTabStop(container) {
  const buttons = [...container.querySelectorAll("button")];
  const stop =
    buttons.find((each) => each === document.activeElement) ??
    buttons.find((each) => each.ariaPressed === "true") ??
    buttons[0];
  for (const each of buttons) each.tabIndex = each === stop ? 0 : -1;
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

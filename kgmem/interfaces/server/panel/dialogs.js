// Questions that must be answered before anything changes.

import { allPages, call, messagesWith, token } from "./api.js";
import { button, h, hint } from "./dom.js";
import { count, relation, today, value, written } from "./facts.js";
import { choice, dateInput, factFields, field } from "./form.js";

/** Shows a form until `submit` succeeds or the user leaves. Resolves to what `submit` gave, if it succeeded. */
async function ask({ title, body, action, submit, style = ".primary", required = false }) {
  const error = h("p.error", { role: "alert" });
  const confirm = h(`button${style}`, null, action);
  const cancel = !required && button("Cancel", () => dialog.close());
  const actions = h("fieldset.actions", null, cancel, confirm);
  const form = h("form", null, h("h2", null, title), body, error, actions);
  // What has been sent cannot be called back.
  const dialog = h("dialog", { "aria-label": title, oncancel: () => !actions.disabled }, form);
  let outcome;
  form.onsubmit = (event) => {
    event.preventDefault();
    [actions.disabled, confirm.textContent, error.textContent] = [true, "Working…", ""];
    outcome = (async () => {
      try {
        const result = await submit();
        dialog.close();
        return result ?? true;
      } catch (failure) {
        if (!dialog.open) throw failure;
        [actions.disabled, confirm.textContent, error.textContent] = [false, action, failure.message];
      }
    })();
  };
  document.body.append(dialog);
  dialog.showModal();
  (form.querySelector("[autofocus]") ?? cancel).focus();
  await new Promise((resolve) => (dialog.onclose = resolve));
  dialog.remove();
  // A browser lets a second Escape close any dialog, so this may still be under way.
  return outcome;
}

const needed = (tag, more) => h(tag, { required: true, autofocus: true, ...more });
const post = (route, user_id, body) => call(`v1/${route}`, { user_id }, body);
const where = (object, holds) => Object.fromEntries(Object.entries(object).filter(([name, text]) => holds(text, name)));

export async function signIn() {
  const input = needed("input", { type: "password", autocomplete: "off", pattern: "[ -~]+" });
  const submit = async () => {
    token.set(input.value.trim());
    await call("v1/users", { limit: 1 });
  };
  const help = h("p.muted", null, "The server's owner makes one with ", h("code", null, "kgmem token create"), ".");
  const question = { title: "Sign in", body: [field("Token", input), help], action: "Sign in", submit, required: true };
  while (!(await ask(question)));
}

/** Takes a message or a fact, for a new memory if there is no `user`. Resolves to the user and what was added. */
export async function tell(user) {
  const [name, speaker] = [needed("input"), h("input", { placeholder: "user" })];
  const text = needed("textarea", { rows: 4, placeholder: "I moved to Porto last week." });
  const fact = factFields({ subject: "user", predicate: "likes" }, await allPages("v1/predicates"));
  const parts = {
    "A message": h("fieldset", null, field("Message", text), field("Said by", speaker)),
    "A fact": h("fieldset", { disabled: true }, fact.element),
  };
  const modes = Object.entries(parts).map(([label, own]) => {
    const onchange = () => Object.values(parts).forEach((part) => (part.disabled = part !== own));
    return choice(label, h("input", { type: "radio", name: "mode", checked: !own.disabled, onchange }));
  });
  // With an id, a message is new even if its words were said before, and a second try does not double it.
  const id = `panel-${Date.now()}`;
  async function submit() {
    const user_id = user ?? name.value.trim();
    const message = { content: text.value, name: speaker.value.trim() || null, id };
    const added = await (parts["A fact"].disabled
      ? post("add", user_id, { messages: [message], session_id: "panel" })
      : post("remember", user_id, where(fact.read(), Boolean)));
    return { user: user_id, added };
  }
  const body = [user === null && field("Whose memory", name), h("div.choices", null, modes), Object.values(parts)];
  return ask({ title: user === null ? "Begin a memory" : "Tell the memory something", body, action: "Tell", submit });
}

export function end(fact, user_id) {
  const day = dateInput(today(), { required: true, autofocus: true });
  return ask({
    title: "No longer true",
    body: [
      h("p", null, fact.sentence),
      field("Since", day),
      fact.is_safety && h("p.warning", null, "This bears on safety. Your agent will no longer be warned of it."),
      hint("Its history stays, and you can undo this."),
    ],
    action: "End it",
    submit: () => post("end_fact", user_id, { fact_id: fact.id, at: day.value === today() ? null : day.value }),
  });
}

/** Resolves to the id of the right fact. */
export async function correct(fact, facts, user_id) {
  const { element, read } = factFields(fact, await allPages("v1/predicates"));
  const before = read();
  const names = {
    subject: fact.subject !== "user" && fact.subject,
    object: facts.find((other) => other.subject_key === fact.object_key)?.subject,
  };
  // A new name for a relative is mostly the same person, and a new employer or subject another.
  const isPerson = ["family", "social"].includes(fact.category);
  const renamings = Object.entries(where(names, Boolean)).map(([part, name]) => {
    const box = h("input", { type: "checkbox", checked: part === "object" && isPerson });
    return { part, name, box };
  });
  async function submit() {
    const changes = where(read(), (text, part) => text !== before[part]);
    if (!Object.keys(changes).length) throw new Error("Nothing has changed. Edit a field, or cancel.");
    const merges = [];
    for (const { part, name } of renamings.filter(({ part, box }) => box.checked && changes[part])) {
      // The "cat" of "cat Pickle" is no part of the name.
      const kind = fact[part].endsWith(` ${name}`) ? fact[part].slice(0, -name.length) : "";
      const into = kind ? changes[part].split(" ").at(-1) : changes[part];
      if (into.toLowerCase() === name.toLowerCase()) continue;
      merges.push({ mention: name, into });
      if (changes[part] === kind + into) delete changes[part];
    }
    const added = await post("correct", user_id, { fact_id: fact.id, ...changes });
    for (const merge of merges) await post("merge_entities", user_id, merge);
    return added.facts[0]?.id ?? fact.id;
  }
  return ask({
    title: "Correct this fact",
    body: [
      h("p", null, fact.sentence),
      element,
      renamings.map(({ name, box }) => choice(`If ${name} gets a new name, use it in all facts`, box)),
      hint("What was wrong is marked as never having held. The messages stay as they were said."),
    ],
    action: "Correct",
    submit,
  });
}

export function editBlock(name, blocks, user_id) {
  const title = needed("input", { placeholder: "human" });
  const text = needed("textarea", { rows: 6, value: name === null ? "" : blocks[name], required: name === null });
  function submit() {
    if (name === null && Object.hasOwn(blocks, title.value)) throw new Error("A note has this name. Edit that one.");
    return post("set_block", user_id, { name: name ?? title.value, text: text.value });
  }
  const body = [name === null && field("Name", title), field("Text", text), name && hint("Empty text removes it.")];
  return ask({ title: name === null ? "Add a note" : `Edit the note ${name}`, body, action: "Save", submit });
}

export function addDocument(user_id) {
  const [title, text] = [needed("input"), needed("textarea", { rows: 10 })];
  return ask({
    title: "Add a document",
    body: [field("Title", title), field("Text or Markdown", text), hint("It replaces any document of that title.")],
    action: "Save",
    submit: () => post("add_document", user_id, { title: title.value, text: text.value }),
  });
}

const confirmErasure = (title, body, submit) =>
  ask({ title, body: [body, hint("This cannot be undone.")], action: "Erase for good", style: ".danger", submit });

export const removeDocument = (title, user_id) =>
  confirmErasure("Erase this document?", h("p", null, title), () => post("remove_document", user_id, { title }));

/** Asks what to erase: some text, or everything. */
export async function chooseErasure(user_id) {
  const [input, whole] = [needed("input"), h("input", { type: "checkbox", checked: true })];
  const all = h("input", { type: "checkbox", onchange: () => (input.disabled = whole.disabled = all.checked) });
  const target = () => (all.checked ? null : { matching: input.value, whole_words: whole.checked });
  const shown = await ask({
    title: "Erase from this memory",
    body: [
      field("Every sentence that holds this text", input),
      choice("Whole words only", whole),
      choice("Or the whole memory", all),
    ],
    action: "Preview",
    submit: () => preview(target(), user_id),
  });
  return shown && erase(target(), user_id, shown);
}

const erasure = (target, user_id, dry_run) => post(target ? "erase" : "erase_user", user_id, { ...target, dry_run });

/** Shows what would go, and erases if the user agrees. With no target, the whole memory goes. */
export async function erase(target, user_id, shown) {
  const title = target ? "Erase for good?" : `Erase the whole memory of ${user_id}, with its settings?`;
  return confirmErasure(title, shown ?? (await preview(target, user_id)), () => erasure(target, user_id, false));
}

async function preview(target, user_id) {
  const doomed = await erasure(target, user_id, true);
  const texts = async (ids) => (await messagesWith(target ? ids : [], user_id)).map((one) => cut(one, doomed.spans));
  const [whole, redacted] = await Promise.all([doomed.messages, doomed.redacted].map(texts));
  const facts = doomed.facts.map((fact) => `${fact.subject} · ${relation(fact)} · ${value(fact)}`);
  const going = [
    listing(facts.length, "fact", "", facts),
    listing(doomed.messages.length, "message", "", whole),
    listing(doomed.redacted.length, "message", " that will lose what is marked", redacted),
    listing(doomed.semantic.length, "derived note", "", []),
    listing(doomed.notes.length, "saved item", " that will go or lose some sentences", doomed.notes),
  ];
  if (target && !going.some(Boolean)) throw new Error("Nothing in this memory matches, so nothing would be erased.");
  const copies = listing(doomed.copies.length, "copy location", " that erasure does not reach", doomed.copies);
  return h("div.preview", { tabIndex: 0 }, going, copies);
}

/** A message with what goes from it marked. The server counts in code points. */
function cut({ id, text, name, role, said_at }, spans) {
  const [letters, edges] = [[...text], [0, ...spans[id].flat()]];
  const piece = (from, index) => h(index % 2 ? "del" : "span", null, letters.slice(from, edges[index + 1]).join(""));
  return [h("span.muted", null, `${name ?? role}, ${written(said_at)}: `), edges.map(piece)];
}

const listing = (total, noun, rest, items) =>
  total && [h("h3", null, count(total, noun) + rest), h("ul", null, items.map((item) => h("li", null, item)))];

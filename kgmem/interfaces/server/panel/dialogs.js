// Questions that must be answered before anything changes.

import { call, token } from "./api.js";
import { button, fill, h } from "./dom.js";
import { count, relation } from "./facts.js";

const PREVIEWED = 20;

/** Shows a form until `submit` succeeds or the user leaves. Resolves to whether it was submitted. */
function ask({ title, body, action, submit, style = ".primary", required = false }) {
  const error = h("p.error", { role: "alert" });
  const confirm = h(`button${style}`, null, action);
  const cancel = !required && button("Cancel", () => dialog.close());
  const form = h("form", null, h("h2", null, title), body, error, h("div.actions", null, cancel, confirm));
  const dialog = h("dialog", { "aria-label": title }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit();
      dialog.close("done");
    } catch (failure) {
      error.textContent = failure.message;
      confirm.disabled = false;
    }
  };
  document.body.append(dialog);
  dialog.showModal();
  (form.querySelector("input") ?? cancel).focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}

const field = (label, input) => h("label.field", null, label, input);

export async function signIn() {
  const input = h("input", { type: "password", required: true, autocomplete: "off", pattern: "[ -~]+" });
  const submit = async () => {
    token.set(input.value.trim());
    await call("v1/users", { limit: 1 });
  };
  const help = h("p.muted", null, "The server's owner makes one with ", h("code", null, "kgmem token create"), ".");
  const question = { title: "Sign in", body: [field("Token", input), help], action: "Sign in", submit, required: true };
  while (!(await ask(question)));
}

export function correct(fact, user_id) {
  const input = h("input", { value: fact.object, required: true });
  return ask({
    title: "Correct this fact",
    body: [
      h("p", null, fact.sentence),
      field("The right value", input),
      h("p.muted", null, "The old value is marked as never having held. The messages stay as they were said."),
    ],
    action: "Correct",
    submit: () => call("v1/correct", { user_id }, { fact_id: fact.id, object: input.value }),
  });
}

/** Asks what to erase: some text, or everything. */
export async function chooseErasure(user_id) {
  const input = h("input", { required: true });
  const all = h("input", { type: "checkbox", onchange: () => (input.disabled = all.checked) });
  const chosen = await ask({
    title: "Erase from this memory",
    body: [field("Every sentence that holds this text", input), h("label.choice", null, all, "Or the whole memory")],
    action: "Preview",
    submit: () => {},
  });
  return chosen && erase(all.checked ? null : { matching: input.value }, user_id);
}

/** Shows what a dry run would remove, and erases if the user agrees. With no target, the whole memory goes. */
export async function erase(target, user_id) {
  const run = (dry_run) => call(target ? "v1/erase" : "v1/erase_user", { user_id }, { ...target, dry_run });
  const doomed = await run(true);
  const lists = await Promise.all([doomed.messages, doomed.redacted].map((ids) => textsOf(ids, user_id)));
  const facts = doomed.facts.map((fact) => `${fact.subject} · ${relation(fact)} · ${fact.object}`);
  const preview = h("div.preview", { tabIndex: 0 });
  fill(
    preview,
    listing(facts.length, "fact", "", facts),
    listing(doomed.messages.length, "message", "", lists[0]),
    listing(doomed.redacted.length, "message", " that will lose some sentences", lists[1]),
    listing(doomed.semantic.length, "derived note", "", []),
    listing(doomed.notes.length, "saved item", " that will go or lose some sentences", doomed.notes),
    listing(doomed.copies.length, "copy location", " that erasure does not reach", doomed.copies),
  );
  if (!preview.children.length) preview.append("No fact or message would go.");
  const rest = target ? "" : "Settings go too. ";
  return ask({
    title: target ? "Erase for good?" : `Erase the whole memory of ${user_id}?`,
    body: [preview, h("p.muted", null, `${rest}This cannot be undone.`)],
    action: "Erase for good",
    style: ".danger",
    submit: () => run(false),
  });
}

async function textsOf(ids, user_id) {
  const page = ids.length ? await call("v1/messages", { user_id, ids: ids.slice(0, PREVIEWED) }) : { items: [] };
  return page.items.map((message) => message.text);
}

function listing(total, noun, rest, texts) {
  const items = texts.slice(0, PREVIEWED).map((text) => h("li", null, text));
  const others = items.length && total > items.length && h("li.muted", null, `and ${total - items.length} more`);
  return total && [h("h3", null, count(total, noun) + rest), h("ul", null, items, others)];
}

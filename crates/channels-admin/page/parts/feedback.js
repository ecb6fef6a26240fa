// Telling the operator how things went.

import { byId, h } from "../dom.js";
import { icon } from "../icons.js";

export const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");

export const empty = (picture, title, text, action) =>
  h("div.empty", h("span.emblem", icon(picture)), h("h3", title), h("p", text), action);

export const failure = ({ message, status }) =>
  h(
    "p.callout",
    { "data-tone": "bad", role: "alert" },
    icon("warning"),
    h("span", sentence(message), !(status < 500) && " Trying again…"),
  );

export function toast(text, tone = "good") {
  const node = h("p.toast", { "data-tone": tone }, icon(tone === "good" ? "done" : "warning"), sentence(text));
  byId("toasts").append(node);
  setTimeout(() => node.remove(), tone === "good" ? 3500 : 9000);
}

/** Does `work` once at a time for `control`, and shows what it gives or why it failed. */
export async function attempt(control, work) {
  // Not `disabled`, which would throw the keyboard's focus away.
  if (control.ariaBusy) return;
  control.ariaBusy = true;
  try {
    const done = await work();
    if (done) toast(done);
  } catch (error) {
    toast(error.message, "bad");
  }
  control.ariaBusy = null;
  dispatchEvent(new Event("changed"));
}

/** A button that changes something. `style` is its classes, such as ".primary". */
export const action = (style, id, label, work) =>
  h(`button.button${style}`, { type: "button", "data-testid": id, onclick: (event) => attempt(event.currentTarget, work) }, label);

/** Asks before something that cannot be undone. */
export function confirm(title, text, verb) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h("h2", { id: "question" }, title),
    h("p", text),
    h(
      "div.tools",
      h("button.button", { autofocus: true, onclick: answer("") }, "Cancel"),
      h("button.button.destroy", { "data-testid": "confirm", onclick: answer("yes") }, verb),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => (dialog.remove(), resolve(dialog.returnValue === "yes"))));
}

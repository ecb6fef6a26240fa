// Taking a conversation over, replying in it, and handing it back.

import { call } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { action, attempt } from "./feedback.js";

const newKey = () => `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

/** Gives the node, and `show(paused)`. */
export function takeover(id) {
  // Sending the same draft again after a lost answer posts it once.
  let key = newKey();
  let isAsked = false;

  const change = (verb) => async () => {
    isAsked = true;
    await call("POST", `conversation/${verb}`, { query: id });
  };
  async function reply() {
    const [text, sent] = [box.value, key];
    if (!text.trim()) return;
    await call("POST", "posts", { body: { to: id, text, key } });
    if (key === sent) box.value = "";
    key = newKey();
  }
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    attempt(send, reply);
  }

  const box = h("textarea", {
    rows: 2,
    dir: "auto",
    placeholder: "Reply in the bot’s name…",
    "aria-label": "Reply",
    "data-testid": "reply",
    oninput: () => (key = newKey()),
    onkeydown,
  });
  const send = action(".primary", "send", "Send", reply);
  const take = action("", "take-over", [icon("pause"), "Take over"], change("pause"));
  const watching = h("div.watching", { hidden: true }, h("p.hint", "The agent answers here. Take over to reply yourself."), take);
  const replying = h(
    "div.replying",
    { hidden: true },
    box,
    h(
      "footer",
      h("p.hint", "The agent keeps quiet, and will remember what is said."),
      h("div.tools", action("", "hand-back", "Hand back", change("resume")), send),
    ),
  );

  function show(paused) {
    const isChange = replying.hidden === paused;
    [watching.hidden, replying.hidden] = [paused, !paused];
    if (!isChange || !isAsked) return;
    isAsked = false;
    (paused ? box : take).focus();
  }
  return { node: h("div.dock", watching, replying), show };
}

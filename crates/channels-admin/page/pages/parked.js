// Work that was given up on.

import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { icon } from "../icons.js";
import { facts, heading, placeLink } from "../parts/controls.js";
import { action, confirm, empty, failure, sentence } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

function row({ id, kind, reason, at, conversation }, signal) {
  const path = `parked/${encodeURIComponent(id)}`;
  const texts = h("div.texts");
  get(path, {}, signal).then(
    (work) => fill(texts, work.texts.filter(Boolean).map((text) => h("blockquote.text", { dir: "auto" }, text))),
    (error) => fill(texts, failure({ message: error.message, status: 400 })),
  );
  async function retry() {
    await call("POST", `${path}/retry`);
    return "It is being tried again";
  }
  async function discard() {
    if (!(await confirm("Discard this work?", "It will never be handled or sent. This cannot be undone.", "Discard"))) return;
    await call("DELETE", path);
    return "It is discarded";
  }
  return h(
    "li.item",
    { "data-tone": "bad", "data-testid": "parked" },
    h("span.emblem", icon("parked")),
    h(
      "div.about",
      h("h3", kind === "send" ? "A reply could not be sent" : "An event could not be handled"),
      placeLink(conversation),
      h("p.bad", sentence(reason)),
      texts,
      h(
        "footer",
        facts(["parked ", when(at)]),
        h("div.tools", action("", "discard", "Discard", discard), action(".primary", "retry", [icon("retry"), "Retry"], retry)),
      ),
    ),
  );
}

function mount({ signal }) {
  const list = liveList({
    path: "parked",
    query: () => ({ limit: 20 }),
    id: ({ id }) => id,
    row: (work) => row(work, signal),
    empty: () => empty("done", "Nothing is parked", "A reply that cannot be sent, or an event that cannot be handled, waits here."),
    signal,
  });
  return h("div.page", heading("Parked", "Kept whole, oldest first. Fix the cause, then retry."), h("div.card", list.node));
}

export default { path: "parked", title: "Parked", icon: "parked", badge: "parked", mount };

// Events that the application has not taken yet.

import { call } from "../api.js";
import { h } from "../dom.js";
import { plainJson, plural, when } from "../format.js";
import { icon } from "../icons.js";
import { facts, heading } from "../parts/controls.js";
import { action, confirm, empty, sentence } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

function row({ id, body, failures, problem, next_try: next }) {
  const path = `events/${encodeURIComponent(id)}`;
  async function retry() {
    await call("POST", `${path}/retry`);
    return "It is being sent";
  }
  async function discard() {
    if (!(await confirm("Discard this event?", "The application will never get it.", "Discard"))) return;
    await call("DELETE", path);
    return "It is discarded";
  }
  return h(
    "li.item",
    { "data-tone": !next && "bad", "data-testid": "event" },
    h("span.emblem", icon("out")),
    h(
      "div.about",
      h("h3", body.type),
      problem && h("p.bad", sentence(problem)),
      h("details", h("summary", "Body"), h("pre", plainJson(body))),
      h(
        "footer",
        facts(failures > 0 && plural(failures, "failed attempt"), next ? ["due ", when(next)] : "given up on"),
        h("div.tools", action("", "discard", "Discard", discard), action(".primary", "retry", [icon("retry"), "Send now"], retry)),
      ),
    ),
  );
}

function mount({ signal }) {
  const nothing = () => empty("done", "No event waits", "With [server.events] set, an event stays here until your application takes it.");
  const list = liveList({ path: "events", query: () => ({ limit: 20 }), id: (event) => event.webhook_id, row, empty: nothing, signal });
  return h("div.page", heading("Events", "Webhooks that your application has not taken yet."), h("div.card", list.node));
}

export default { path: "events", title: "Events", icon: "out", mount };

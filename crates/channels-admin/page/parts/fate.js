// What became of a message: its path with times, or why it was not answered.

import { h, name } from "../dom.js";
import { count, duration, millisecond, plural, when } from "../format.js";
import { icon } from "../icons.js";
import * as words from "../words.js";
import { address, facts, pill, place } from "./controls.js";

const STAGES = {
  received: "Received",
  stored: "Stored",
  started: "Run",
  first_text: "First words",
  ended: "Run ended",
  sent: "Sent",
};

export const fateId = ({ conversation, number, received, message }) => [conversation, number, received, message];

export function took({ received, sent, ended }) {
  return (sent || ended) && duration(Math.max(sent, ended) - received);
}

export function path(fate) {
  const { tone, meaning } = words.outcome(fate.outcome);
  const stages = Object.keys(STAGES).filter((stage) => fate[stage]);
  const stage = (key) =>
    h("li", h("b", STAGES[key]), h("span", key === "received" ? millisecond(fate[key]) : `+${duration(fate[key] - fate.received)}`));
  const { input, output } = fate.tokens;
  return h(
    "div.path",
    { "data-tone": tone, "data-testid": "path" },
    h("ol.stages", stages.sort((a, b) => fate[a] - fate[b]).map(stage)),
    meaning && h("p", meaning),
    fate.detail && h("pre.detail", fate.detail),
    facts(
      fate.model_calls && plural(fate.model_calls, "model call"),
      fate.tool_calls && plural(fate.tool_calls, "tool call"),
      input + output && `${count(input)} tokens in, ${count(output)} out`,
      fate.send_attempts && plural(fate.send_attempts, "send attempt"),
      fate.crashes && `cut off ${plural(fate.crashes, "time")} by a crash`,
      fate.was_limited && "waited for its sender’s rate",
      fate.message && ["id ", h("code", fate.message)],
    ),
  );
}

export function fateRow(fate) {
  const { thread, ...channel } = fate.conversation;
  const link = (page, query, label) => h("a.button.small", { href: address(page, query) }, label);
  const summary = h(
    "summary.row.fate",
    icon("fold"),
    h("span.who", fate.user ? name(fate.user_name || fate.user) : "Application", fate.kind !== "message" && h("span.tag", words.kind(fate.kind).label)),
    place(fate.conversation),
    h("span.state", pill(words.outcome(fate.outcome))),
    h("span.took", took(fate)),
    h("span.moment", when(fate.received)),
  );
  const links = h(
    "div.tools",
    fate.number && link("conversations", { ...channel, thread }, "Open the conversation"),
    fate.user && link("people", { ...channel, user: fate.user }, "This person’s data"),
  );
  return h("li", { "data-testid": "fate" }, h("details", summary, h("div.unfolded", path(fate), links)));
}

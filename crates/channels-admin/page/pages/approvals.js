// Calls that wait for a decision, and how earlier ones ended.

import { h } from "../dom.js";
import { plainJson, when } from "../format.js";
import { icon } from "../icons.js";
import { approvalCard } from "../parts/approval.js";
import { facts, heading, nameOf, pill, placeLink } from "../parts/controls.js";
import { empty } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

function decisionRow({ approval: { call, requester }, approved, by, at, conversation }) {
  const [tone, label] = approved ? ["good", "Approved"] : by ? ["bad", "Denied"] : ["quiet", "Lapsed"];
  const summary = h(
    "summary.row.fate",
    icon("fold"),
    h("span.who", h("code", call.name)),
    facts(["for ", nameOf(requester)], by && ["by ", nameOf(by)]),
    h("span.state", pill({ tone, label })),
    h("span.took"),
    h("span.moment", when(at)),
  );
  const more = h("div.unfolded", h("pre", plainJson(call.arguments)), placeLink(conversation));
  return h("li", { "data-testid": "decision" }, h("details", summary, more));
}

function mount({ signal }) {
  const waiting = liveList({
    path: "approvals",
    id: ({ code }) => code,
    row: approvalCard,
    empty: () => empty("approvals", "Nothing waits for you", "A call to a tool that needs approval shows here until someone decides."),
    every: 1500,
    signal,
  });
  const ended = liveList({
    path: "decisions",
    query: () => ({ limit: 20 }),
    id: ({ approval, at }) => [approval.code, at],
    row: decisionRow,
    empty: () => h("p.hint.empty", "No decision yet."),
    signal,
  });
  return h(
    "div.page",
    heading("Approvals", "An approved call runs with the rights of whoever asked."),
    h("div.card", waiting.node),
    h("h2.section", "Decided"),
    h("div.card", ended.node),
  );
}

export default { path: "approvals", title: "Approvals", icon: "approvals", badge: "approvals", mount };

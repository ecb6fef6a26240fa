// A call that waits for a decision.

import { call } from "../api.js";
import { h } from "../dom.js";
import { plainJson, when } from "../format.js";
import { icon } from "../icons.js";
import { facts, nameOf, placeLink } from "./controls.js";
import { action } from "./feedback.js";

export function approvalCard({ code, call: { name, arguments: values }, requester, expires, conversation }) {
  const decide = (approved) => async () => {
    await call("POST", `approvals/${encodeURIComponent(code)}/decision`, { body: { approved } });
    return `Your ${approved ? "approval" : "denial"} of ${name} is stored`;
  };
  return h(
    "li.item.approval",
    { "data-tone": "warn", "data-testid": "approval" },
    h("span.emblem", icon("approvals")),
    h(
      "div.about",
      h("h3", nameOf(requester), " asks to run ", h("code", name)),
      conversation && placeLink(conversation),
      h("pre", plainJson(values)),
      h(
        "footer",
        facts(["code ", h("code", code)], ["expires ", when(expires)]),
        h("div.tools", action("", "deny", "Deny", decide(false)), action(".primary", "approve", "Approve", decide(true))),
      ),
    ),
  );
}

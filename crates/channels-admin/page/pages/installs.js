// Customers' bots and workspaces.

import { call } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { icon } from "../icons.js";
import { address, facts, filtering, heading, pill, segments } from "../parts/controls.js";
import { action, confirm, empty, sentence } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

const STATUS = {
  starting: { tone: "warn", label: "Starting" },
  working: { tone: "good", label: "Working" },
  failed: { tone: "bad", label: "Disabled" },
  removing: { tone: "warn", label: "Being erased" },
};

function row({ agent, id, adapter, instructions, model, tools, webhook, changed, status, problem, channel }) {
  const [path, query] = [`installs/${encodeURIComponent(id)}`, { agent }];
  async function retry() {
    const again = await call("PUT", path, { query, body: { adapter, instructions, model, tools } });
    if (again.problem) throw new Error(again.problem);
    return "It has started again";
  }
  async function remove() {
    const what = ["The credentials and all conversations of ", h("b", id), " are deleted for good."];
    if (!(await confirm("Remove this install?", what, "Remove"))) return;
    await call("DELETE", path, { query });
    return "It is removed";
  }
  const link = (page, label) => channel && h("a.button", { href: address(page, { agent, channel: id }) }, label);
  return h(
    "li.item",
    { "data-tone": STATUS[status].tone, "data-testid": "install" },
    h("span.emblem", icon("installs")),
    h(
      "div.about",
      h("h3", id, " ", pill(STATUS[status])),
      facts(channel?.platform ?? adapter, channel?.summary, model && `model ${model}`, tools && `tools: ${tools.join(", ") || "none"}`),
      problem && h("p.bad", sentence(problem)),
      h("details", h("summary", "Webhook and instructions"), h("pre", webhook), instructions && h("blockquote.text", { dir: "auto" }, instructions)),
      h(
        "footer",
        facts(["changed ", when(changed)]),
        status !== "removing" &&
          h(
            "div.tools",
            link("", "Usage"),
            link("conversations", "Conversations"),
            link("people", "People"),
            status === "failed" && action("", "retry", [icon("retry"), "Start again"], retry),
            action(".danger", "remove", "Remove…", remove),
          ),
      ),
    ),
  );
}

function mount({ query, agents, signal }) {
  const hosts = agents.filter((agent) => agent.installs).map(({ id }) => id);
  const page = (body, ...tools) =>
    h("div.page", heading("Installs", "Customers’ bots and workspaces, added while the server runs.", ...tools), h("div.card", body));
  if (hosts.length === 0) return page(empty("installs", "No agent takes installs", "Offer an adapter under [agents.ID.installs.adapters]."));
  const agent = () => (hosts.includes(query.agent) ? query.agent : hosts[0]);
  const list = liveList({
    path: "installs",
    query: () => ({ agent: agent(), limit: 20 }),
    id: ({ id }) => id,
    row,
    empty: () => empty("installs", "No install yet", "Your application adds one with PUT /api/admin/installs/ID."),
    signal,
  });
  if (hosts.length === 1) return page(list.node);
  const choose = filtering("installs", query, list.restart);
  return page(list.node, segments("Agent", Object.fromEntries(hosts.map((id) => [id, id])), agent(), (agent) => choose({ agent })));
}

export default { path: "installs", title: "Installs", icon: "installs", mount };

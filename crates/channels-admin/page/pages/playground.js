// A chat page for each agent.

import { ROOT } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { facts, heading } from "../parts/controls.js";
import { empty } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

function mount({ agents, signal }) {
  function row({ agent, path }) {
    const { name = agent, tools = [], tool_sources = [] } = agents.find(({ id }) => id === agent) ?? {};
    const link = { href: `${ROOT.href}${path.slice(1)}`, target: "_blank", rel: "noopener", "data-testid": "playground" };
    return h(
      "li.item.offer",
      { "data-tone": "busy" },
      h("span.emblem", icon("playground")),
      h("div.about", h("h3", name), facts(...tools, ...tool_sources.map((source) => `Tools from ${source}`), tools.length + tool_sources.length === 0 && "No tools")),
      h("a.button.primary", link, "Open chat", icon("out")),
    );
  }
  const nothing = () => empty("playground", "The playground is off", "It needs the setting playground, and a build with the feature web.");
  const list = liveList({ path: "playgrounds", id: ({ agent }) => agent, row, empty: nothing, signal, every: 60_000 });
  const lead = "Talk to an agent with its real model and tools. It shows here like any conversation.";
  return h("div.page", heading("Playground", lead), h("div.card", list.node));
}

export default { path: "playground", title: "Playground", icon: "playground", mount };

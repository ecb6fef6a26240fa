// The list of conversations, beside the one that is open.

import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { address, avatar, scope, segments } from "../parts/controls.js";
import { conversation, statesOf, titleOf } from "../parts/conversation.js";
import { empty } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

const idIn = ({ agent, channel, install = "", thread }) => ({ agent, channel, install, thread });

function mount({ query, agents, signal, onQuery }) {
  const filters = {};
  let [open, left] = [];
  const mark = (link) => (link.ariaCurrent = link.getAttribute("href") === open ? "true" : null);

  function row(summary) {
    const { id, kind, author, excerpt, active } = summary;
    const link = h(
      "a.thread",
      { href: address("conversations", idIn(id)), "data-testid": "conversation" },
      avatar(kind === "direct" ? author : { id: id.thread, name: "#" }),
      h(
        "div",
        h("header", h("b", titleOf(summary)), when(active)),
        h("p", { dir: "auto" }, excerpt),
        h("footer", h("span", `${id.agent} / ${id.channel}`), statesOf(summary)),
      ),
    );
    mark(link);
    return h("li", link);
  }

  const nothing = () =>
    filters.paused
      ? empty("pause", "None is taken over", "Open a conversation and take it over to reply yourself.")
      : empty("conversations", "No conversation yet", "Each thread in which an agent is spoken to shows here.");
  const list = liveList({ path: "conversations", query: () => filters, id: ({ id }) => id, row, empty: nothing, signal, every: 2000 });
  const filter = (change) => (Object.assign(filters, change), list.restart());
  const states = segments("State", { "": "All", true: "Taken over" }, "", (paused) => filter({ paused }));
  const pane = h("section.pane");
  const node = h("div.split", h("section.threads", h("h1", "Conversations"), h("div.tools", scope(agents, {}, filter), states), list.node), pane);

  function show(query) {
    const id = query.thread && idIn(query);
    left?.abort();
    [open, left] = [id && address("conversations", id), new AbortController()];
    const agentName = agents.find((agent) => agent.id === query.agent)?.name;
    const hint = () => empty("conversations", "Choose a conversation", ["Follow it live, or take it over. ", h("kbd", "j"), " and ", h("kbd", "k"), " move through a list."]);
    fill(pane, id ? conversation(id, agentName, AbortSignal.any([signal, left.signal])) : hint());
    node.classList.toggle("open", Boolean(id));
    node.querySelectorAll("a.thread").forEach(mark);
  }
  onQuery(show);
  show(query);
  return node;
}

export default { path: "conversations", title: "Conversations", icon: "conversations", mount };

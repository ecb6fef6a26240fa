// Every message's path, or why it was not answered.

import { h } from "../dom.js";
import { address, filtering, heading, placeLink, scope, segments } from "../parts/controls.js";
import { fateId, fateRow } from "../parts/fate.js";
import { empty } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

function mount({ query, agents, signal }) {
  function nothing() {
    if (query.message) return empty("messages", "No message has this id", "It never reached the server, or its path is older than fate_ttl.");
    if (query.unanswered) return empty("done", "Nothing went unanswered", "A message that gets no answer shows here, with the reason.");
    return empty("messages", "No message yet", "Each message that reaches the server shows here, with what became of it.");
  }
  // A search by id looks at every outcome.
  const asked = () => ({ ...query, unanswered: !query.message && query.unanswered });
  const list = liveList({ path: "messages", query: asked, id: fateId, row: fateRow, empty: nothing, signal });
  const filter = filtering("messages", query, list.restart);

  const byId = h("input", {
    type: "search",
    value: query.message,
    placeholder: "Message id",
    "aria-label": "Find a message by its id",
    oninput: ({ target }) => filter({ message: target.value.trim() }),
  });
  const outcomes = segments("Outcome", { "": "All", true: "Unanswered" }, query.unanswered, (unanswered) => filter({ unanswered }));
  const { agent, channel, install, thread } = query;
  const top = thread
    ? heading("Messages", placeLink({ agent, channel, install, thread }), h("a.button", { href: address("messages") }, "Show all threads"))
    : heading("Messages", "The path of each one, or why it was not answered.", byId, scope(agents, query, filter), outcomes);
  return h("div.page", top, h("div.card", list.node));
}

export default { path: "messages", title: "Messages", icon: "messages", mount };

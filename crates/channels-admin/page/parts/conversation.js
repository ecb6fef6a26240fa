// One conversation, followed live.

import { get, listen, poll } from "../api.js";
import { h, name, redraw, redrawOne } from "../dom.js";
import { icon } from "../icons.js";
import * as words from "../words.js";
import { approvalCard } from "./approval.js";
import { address, nameOf, pill, place } from "./controls.js";
import { action, empty, failure } from "./feedback.js";
import { arrange, entry } from "./lines.js";
import { takeover } from "./takeover.js";

export function titleOf({ kind, author, id }) {
  if (kind === "direct" && author) return nameOf(author);
  const room = name(id.thread.split("#")[0]);
  return id.thread.includes("#") ? ["Thread in ", room] : room;
}

export const statesOf = ({ paused, muted, activity }) => [
  paused && pill({ tone: "warn", label: "Taken over" }),
  muted && pill({ tone: "quiet", label: "Muted" }),
  activity !== "idle" && pill(words.activity(activity)),
];

function top(summary) {
  return h(
    "header.top",
    h("a.icon-button.leave", { href: address("conversations"), "aria-label": "All conversations" }, icon("back")),
    h("div", h("h2", titleOf(summary), statesOf(summary)), place(summary.id)),
    h("a.button.small", { href: address("messages", summary.id), title: "What became of each event here" }, icon("messages"), "Events"),
  );
}

const nothingKept = () =>
  empty("conversations", "Nothing is remembered here", "It was erased or has expired, the agent never ran, or its memory is off.");

export function conversation(id, agentName, signal) {
  let [lines, earlier, fates, detail] = [null, null, [], null];
  const [head, problem, nothing] = [h("div"), h("div"), h("div")];
  const [list, approvals] = [h("ol.lines", { role: "log" }), h("ul.asks")];
  const dock = takeover(id);
  const more = action(".small", "earlier", "Show earlier lines", async () => {
    const page = await get("conversation/transcript", { ...id, before: earlier }, signal);
    [lines, earlier] = [[...page.lines, ...lines], page.earlier];
    draw();
  });
  more.hidden = true;

  function draw() {
    if (!detail) return;
    const { kind, author, paused, muted, activity } = detail.summary;
    const entries = arrange(lines, detail.queued, fates);
    redrawOne(head, { id, kind, author, paused, muted, activity }, top);
    redrawOne(nothing, entries.length === 0, nothingKept);
    redraw(list, entries, ({ number }) => number, (line) => entry(line, id, agentName));
    redraw(approvals, detail.approvals, ({ code }) => code, approvalCard);
    more.hidden = !earlier;
    dock.show(paused);
  }

  async function loadFates(signal) {
    fates = (await get("messages", { ...id, limit: 100 }, signal)).items;
    draw();
  }
  const refreshFates = poll(signal, 5000, loadFates);

  function onEvent({ type, data }) {
    if (type === "line") lines.push(data);
    if (type === "cleared") [lines, earlier] = [[], null];
    if (type === "state") (detail = data), refreshFates();
    draw();
  }

  // It starts afresh each time, since lines may have been erased while it was not listening.
  async function follow(signal) {
    const [now, page] = await Promise.all([get("conversation", id, signal), get("conversation/transcript", id, signal)]);
    const first = page.lines[0]?.number;
    const above = page.earlier && lines?.some(({ number }) => number === first) && lines.filter(({ number }) => number < first);
    [detail, lines, earlier] = above?.length ? [now, [...above, ...page.lines], earlier] : [now, page.lines, page.earlier];
    redrawOne(problem, null);
    draw();
    await listen("conversation/events", { ...id, after: lines.at(-1)?.number }, signal, onEvent).catch((error) => {
      throw error instanceof TypeError ? new Error("The connection was lost.") : error;
    });
  }
  poll(signal, 1500, follow, ({ message, status }) => redrawOne(problem, { message, status }, failure));

  redrawOne(head, { id, activity: "idle" }, top);
  const scroller = h("div.scroller", { tabindex: 0, role: "region", "aria-label": "Transcript" }, h("div.column", more, nothing, list, approvals, problem));
  return [head, scroller, dock.node];
}

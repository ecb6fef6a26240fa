// Conversations that are with staff, schedules, and the rules of rooms.

import { call } from "../api.js";
import { h, name } from "../dom.js";
import { when } from "../format.js";
import { icon } from "../icons.js";
import { facts, heading, nameOf, pill, placeLink } from "../parts/controls.js";
import { action, sentence } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";

const nothing = (text) => () => h("p.hint.empty", text);
const quote = (text) => text && h("blockquote.text", { dir: "auto" }, text);
const destination = ({ adapter, room, thread, user }) => name([adapter, room ?? user, thread].filter(Boolean).join(" / "));

const item = (id, tone, picture, ...about) =>
  h("li.item", { "data-tone": tone, "data-testid": id }, h("span.emblem", icon(picture)), h("div.about", about));

function handOverRow({ conversation, person, reason, since, until, answered }) {
  async function handBack() {
    await call("POST", "conversation/resume", { query: conversation });
    return "It is handed back";
  }
  const state = answered ? { tone: "good", label: "Answered" } : { tone: "bad", label: "Waiting for staff" };
  const times = facts(pill(state), ["handed over ", when(since)], ["times out ", when(until)]);
  const footer = h("footer", times, h("div.tools", action("", "hand-back", "Hand back", handBack)));
  return item("hand-over", state.tone, "people", h("h3", nameOf(person)), placeLink(conversation), quote(reason), footer);
}

function scheduleRow({ agent, name: title, cron, time_zone, prompt, to, run_as, last, next, problem }) {
  async function run() {
    const key = `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
    await call("POST", "schedules/run", { body: { agent, name: title, key } });
    return "Its turn has started";
  }
  const times = facts(["last ", when(last)], ["next ", when(next)]);
  return item(
    "schedule",
    problem ? "bad" : "quiet",
    "duties",
    h("h3", `${agent} / ${title}`),
    facts(h("code", cron), time_zone, ["to ", destination(to)], `as ${run_as.id}`),
    problem && h("p.bad", sentence(problem)),
    quote(prompt),
    h("footer", times, h("div.tools", action("", "run", "Run now", run))),
  );
}

function roomRow(place, id, { respond, bots, instructions, tools, run_as, answer_strangers }) {
  const rules = facts(
    respond && `answers ${respond.replace("_", " ")}`,
    bots.length > 0 && `bots: ${bots.join(", ")}`,
    tools && `tools: ${tools.join(", ") || "none"}`,
    run_as && `as service:${run_as}`,
    answer_strangers && "answers strangers",
  );
  const title = h("h3", `${place} / `, id === "*" ? "any room" : name(id));
  return item("room", "quiet", "conversations", title, rules, quote(instructions));
}

function staffRow({ id, hand_over_to, approvals_to }) {
  const places = [hand_over_to && ["hands over to ", destination(hand_over_to)], approvals_to && ["asks for approval in ", destination(approvals_to)]];
  return places.some(Boolean) && item("staff", "quiet", "people", h("h3", id), facts(...places));
}

function mount({ signal, agents }) {
  const handOvers = liveList({ path: "hand-overs", id: ({ id }) => id, row: handOverRow, empty: nothing("No conversation is with staff."), signal });
  const schedules = liveList({ path: "schedules", id: ({ agent, name }) => [agent, name], row: scheduleRow, empty: nothing("No agent has a schedule."), signal });
  const ofChannel = (agent) => (channel) => Object.entries(channel.rooms).map(([id, rule]) => roomRow(`${agent.id} / ${channel.name}`, id, rule));
  const rooms = agents.flatMap((agent) => [staffRow(agent), ...agent.channels.flatMap(ofChannel(agent))]).filter(Boolean);
  return h(
    "div.page",
    heading("Duties", "What is with staff, and what agents do without being asked."),
    h("div.card", handOvers.node),
    h("h2.section", "Schedules"),
    h("div.card", schedules.node),
    h("h2.section", "Rooms"),
    h("div.card", rooms.length > 0 ? h("ul.rows", rooms) : nothing("No room has a rule of its own.")()),
  );
}

export default { path: "duties", title: "Duties", icon: "duties", badge: "hand-overs", mount };

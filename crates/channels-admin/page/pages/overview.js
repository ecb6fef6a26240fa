// How the agents are doing, and whether each connection works.

import { get, poll, ROOT } from "../api.js";
import { h, redraw, redrawOne } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { icon } from "../icons.js";
import { chart } from "../parts/chart.js";
import { address, facts, filtering, heading, pill, scope, segments } from "../parts/controls.js";
import { fateId, fateRow } from "../parts/fate.js";
import { empty, failure, sentence } from "../parts/feedback.js";
import { liveList } from "../parts/list.js";
import * as words from "../words.js";

const CHARTS = [
  {
    title: "Turns",
    tone: "busy",
    format: count,
    parts: ({ turns }) => [turns],
    figure: ({ turns, done }) => [count(turns), done ? `${duration(done.mean_ms)} each on average` : "none has ended"],
  },
  {
    title: "First words",
    tone: "teal",
    format: duration,
    parts: ({ first_text: delay }) => (delay ? [delay.mean_ms, delay.max_ms - delay.mean_ms] : [0]),
    figure: ({ first_text: delay }) => (delay ? [duration(delay.mean_ms), `mean; ${duration(delay.max_ms)} at worst`] : ["–", "no reply"]),
  },
  {
    title: "Errors",
    tone: "bad",
    format: count,
    parts: ({ errors }) => [errors],
    figure: ({ errors }) => [count(errors), errors ? "failed or parked" : "nothing failed"],
  },
  {
    title: "Tokens",
    tone: "blue",
    format: count,
    parts: ({ tokens }) => [tokens.input, tokens.output],
    figure: ({ tokens: { input, output } }) => [count(input + output), `${count(input)} in, ${count(output)} out`],
  },
];

function channelRow(agent, { name, platform, summary, health, problem, running, links }) {
  const state = words.health(health);
  const open = ({ label, path }) =>
    h("a", { href: `${ROOT.href}${path.slice(1)}`, target: "_blank", rel: "noopener" }, label, icon("out"));
  const isPlayground = name === "playground";
  const title = isPlayground ? "Playground" : name.toLowerCase() === platform.toLowerCase() ? platform : name;
  return h(
    "li.row.channel",
    { "data-testid": "channel" },
    h("a.who", { href: address("messages", { agent, channel: name }) }, title),
    problem
      ? h("span.bad", sentence(problem), " ", state.meaning)
      : isPlayground
        ? facts(h("a", { href: address("playground") }, "For trying the agent out"))
        : facts(name.toLowerCase() !== platform.toLowerCase() && platform, summary, state.meaning, ...links.map(open)),
    h("span.state", running > 0 && pill({ tone: "busy", label: `${running} running` }), pill(state)),
  );
}

function agentCard({ id, name, tools, tool_sources, retention_seconds, channels }) {
  const about = facts(
    name !== id && h("code", id),
    tools.length > 0 && h("span", { title: tools.join(", ") }, plural(tools.length, "tool")),
    tool_sources.length > 0 && `tools from ${tool_sources.join(", ")}`,
    retention_seconds && `forgets after ${duration(retention_seconds * 1000)}`,
  );
  const ordered = channels.toSorted((a, b) => (a.name === "playground") - (b.name === "playground"));
  return h("section.card.agent", h("header", h("h3", name), about), h("ul", ordered.map((channel) => channelRow(id, channel))));
}

function mount({ query, agents, signal }) {
  const charts = CHARTS.map(chart);
  const [problem, cards] = [h("div"), h("div.agents")];
  const chosen = () => ({ agent: query.agent, channel: query.channel });

  async function loadAgents(signal) {
    const { items } = await get("agents", {}, signal);
    redraw(cards, items.filter(({ id }) => !query.agent || id === query.agent), ({ id }) => id, agentCard);
  }
  async function loadSeries(signal) {
    const series = await get("series", { ...chosen(), period: query.period }, signal);
    redrawOne(problem, null);
    charts.forEach(({ show }) => show(series));
  }
  poll(signal, 2500, loadAgents);
  poll(signal, 5000, loadSeries, ({ message, status }) => redrawOne(problem, { message, status }, failure));
  const tryIt = () => h("a.button", { href: address("playground") }, "Try the playground");
  const latest = liveList({
    path: "messages",
    query: () => ({ ...chosen(), limit: 6 }),
    id: fateId,
    row: fateRow,
    empty: () => empty("messages", "No message yet", "Write to an agent, and its path shows here.", tryIt()),
    paged: false,
    signal,
  });

  const filter = filtering("", query, () => dispatchEvent(new Event("changed")));
  const periods = segments("Period", { "": "Hour", day: "Day", week: "Week" }, query.period, (period) => filter({ period }));
  return h(
    "div.page",
    heading("Overview", "", scope(agents, query, filter), periods),
    problem,
    h("div.charts", charts.map(({ node }) => node)),
    h("h2.section", "Agents"),
    cards,
    h("h2.section", "Latest messages", h("a", { href: address("messages") }, "See all")),
    h("div.card", latest.node),
  );
}

export default { path: "", title: "Overview", icon: "overview", mount };

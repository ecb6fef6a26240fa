// Exporting and erasing a person's data, and how long conversations are kept.

import { call, request } from "../api.js";
import { fill, h, name } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { icon } from "../icons.js";
import { channelNames, heading, placeLink } from "../parts/controls.js";
import { action, attempt, confirm, empty } from "../parts/feedback.js";

function save(text, fileName) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function report(person, text, lookAgain) {
  const data = JSON.parse(text);
  const within = (key) => data.conversations.reduce((sum, conversation) => sum + conversation[key].length, 0);
  const figures = {
    Conversations: data.conversations.length,
    Lines: within("lines"),
    Waiting: within("queued") + within("unsent") + data.parked.length,
    Files: data.files.length,
    Notes: data.notes.length,
    Approvals: data.approvals.length + data.decisions.length,
    Other: Object.keys(data.other).length,
  };
  if (!Object.values(figures).some(Boolean)) {
    return empty("people", "Nothing is stored", ["There is nothing of ", name(person.user), ` on ${person.agent} / ${person.channel}.`]);
  }
  async function erase() {
    const what = ["All that is stored of ", h("b", name(person.user)), ` on ${person.agent} / ${person.channel} is deleted for good. The platform keeps its own copies.`];
    if (!(await confirm("Erase this person’s data?", what, "Erase"))) return;
    const { conversations, unfinished } = await call("DELETE", "person", { query: person });
    await lookAgain();
    if (unfinished) throw new Error(`The order is stored, and waits in ${plural(unfinished, "busy conversation")}. Look again later`);
    return `Erased from ${plural(conversations, "conversation")}`;
  }
  const download = () => save(text, `${person.agent}-${person.channel}-${person.user}.json`);
  return h(
    "div.about.report",
    h("h3", "Stored of ", name(person.user)),
    h("dl.figures", Object.entries(figures).map(([label, number]) => h("div", h("dt", label), h("dd", count(number))))),
    h("ul", data.conversations.slice(0, 20).map(({ id }) => h("li", placeLink(id)))),
    h("div.tools", action(".danger", "erase", "Erase…", erase), action(".primary", "export", [icon("download"), "Download as JSON"], download)),
  );
}

function retention({ name, retention_seconds: seconds }) {
  const words = seconds ? `Conversations are deleted after ${duration(seconds * 1000)} of silence.` : "Conversations are kept until they are erased.";
  return h("li.row.channel", h("span.who", name), h("span.facts", words));
}

function mount({ query, agents, signal }) {
  const options = agents.flatMap(({ id, channels }) =>
    channelNames({ id, channels }, query).map((name) => h("option", { selected: id === query.agent && name === query.channel }, `${id} / ${name}`)),
  );
  const where = h("select", options);
  const user = h("input", { required: true, value: query.user, "data-testid": "user", spellcheck: "false", autocapitalize: "off" });
  const install = h("input", { value: query.install, placeholder: "None", spellcheck: "false", autocapitalize: "off" });
  const found = h("div.found", { "data-testid": "found" });
  const submit = h("button.button.primary", { "data-testid": "look-up" }, "Look up");

  async function lookUp(person) {
    fill(found);
    const text = await (await request("GET", "person", { query: person, signal })).text();
    fill(found, report(person, text, () => lookUp(person)));
  }
  function onsubmit(event) {
    event?.preventDefault();
    const [agent, channel] = where.value.split(" / ");
    attempt(submit, () => lookUp({ agent, channel, install: install.value.trim(), user: user.value.trim() }));
  }
  if (query.user) onsubmit();

  const form = h("form.lookup", { onsubmit }, h("label", "Channel", where), h("label", "Their id on the platform", user), h("label", "Install", install), submit);
  return h(
    "div.page",
    heading("People’s data", "Export or erase all that is stored of one person. A name in a transcript leads here."),
    h("div.card", form, found),
    h("h2.section", "Retention"),
    h("div.card", h("ul", agents.map(retention))),
    h("p.hint.footnote", "Set ", h("code", 'retention = "90d"'), " on an agent to change this."),
  );
}

export default { path: "people", title: "People’s data", icon: "people", mount };

// Headings, labels, links and filters that the pages share.

import { search } from "../api.js";
import { h, name } from "../dom.js";
import { icon } from "../icons.js";

export const address = (page, query = {}) => `#/${page}?${search(query)}`.replace(/\?$/, "");

export const heading = (title, lead, ...tools) =>
  h("header.heading", h("div", h("h1", title), lead && h("p", lead)), tools.length > 0 && h("div.tools", tools));

export const pill = ({ tone, label }) => h("span.pill", { "data-tone": tone }, label);

export const iconButton = (picture, label, onclick) =>
  h("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(picture));

/** Short facts in a line, with dots between them. */
export const facts = (...parts) => h("span.facts", parts.filter(Boolean).map((part) => h("span", part)));

export const nameOf = (author) => name(author?.name || author?.id || "Someone");

/** A round initial, in a colour that stays with the id. */
export function avatar(author) {
  const node = h("span.avatar", { "aria-hidden": "true" }, [...(author?.name || author?.id || "#")][0].toUpperCase());
  const hue = [...(author?.id ?? "")].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 260);
  node.style.setProperty("--hue", hue);
  return node;
}

export const place = ({ agent, channel, install, thread }) =>
  facts(`${agent} / ${channel}`, install && name(install), name(thread));

export const placeLink = (id) => h("a.place", { href: address("conversations", id) }, place(id));

/** One of a few values. `options` maps each to its label. */
export function segments(label, options, chosen, onChoose) {
  const buttons = Object.entries(options).map(([value, text]) => {
    function onclick({ currentTarget }) {
      buttons.forEach((button) => (button.ariaPressed = button === currentTarget));
      onChoose(value);
    }
    return h("button", { type: "button", "aria-pressed": `${value === (chosen ?? "")}`, onclick }, text);
  });
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

/** Installs are too many to list, so only one that a link has chosen is among an agent's channels. */
export const channelNames = ({ id, channels }, chosen) =>
  [...new Set([...channels.map(({ name }) => name), id === chosen.agent && chosen.channel])].filter(Boolean);

/** Narrows a page to an agent or to one of its channels. `onChoose` gets `{ agent, channel }`. */
export function scope(agents, chosen, onChoose) {
  const option = (text, agent = "", channel = "") => {
    const selected = agent === (chosen.agent ?? "") && channel === (chosen.channel ?? "");
    return h("option", { value: `${agent}/${channel}`, selected }, text);
  };
  const group = (agent) =>
    h("optgroup", { label: agent.name }, option(agent.id, agent.id), channelNames(agent, chosen).map((name) => option(`${agent.id} / ${name}`, agent.id, name)));
  function onchange({ target }) {
    const [agent, channel] = target.value.split("/");
    onChoose({ agent, channel });
  }
  return h("select", { "aria-label": "Agent and channel", onchange }, option("All agents"), agents.map(group));
}

/** Changes a page's filters, and keeps them in the address so that a view can be reloaded and shared. */
export const filtering = (page, query, refresh) => (change) => {
  history.replaceState(null, "", address(page, Object.assign(query, change)));
  refresh();
};

// The lines of a transcript. Everything in them is someone else's text, and is shown as it was written.

import { h } from "../dom.js";
import { plainJson, when } from "../format.js";
import { icon } from "../icons.js";
import * as words from "../words.js";
import { address, avatar, nameOf, pill } from "./controls.js";
import { path, took } from "./fate.js";

/** Puts each result with its call, and each fate with its message. */
export function arrange(lines, queued, fates) {
  const [calls, entries] = [new Map(), []];
  const oldestFirst = fates.filter(({ outcome }) => outcome !== "duplicate").toReversed();
  const byMessage = new Map(oldestFirst.filter(({ kind }) => kind === "message").map((fate) => [fate.message, fate]));
  for (const line of lines) {
    const { from } = line;
    if (from.type === "tool" && calls.has(from.call)) {
      calls.get(from.call).result = line;
      calls.delete(from.call);
      continue;
    }
    const made = from.type === "tool" ? [{ name: from.name, result: line }] : (from.calls ?? []).map((call) => ({ ...call }));
    made.forEach((call) => calls.set(call.id, call));
    entries.push({ ...line, calls: made, fate: from.message && byMessage.get(from.message) });
  }
  const waiting = ({ number, at, author, text }) => ({
    number: `queued ${number}`,
    at,
    text,
    from: author ? { type: "person", author } : { type: "post" },
    files: [],
    calls: [],
    fate: fates.find((fate) => fate.number === number),
  });
  return entries.concat(queued.filter(({ text, kind }) => text && kind !== "wake").map(waiting));
}

function toolCall({ name, arguments: values, result }) {
  const state = !result ? ["busy", "Running"] : result.from.is_error ? ["bad", "Failed"] : null;
  const brief = values === undefined ? "" : plainJson(values).slice(0, 200).replace(/\s+/g, " ");
  return h(
    "details.call",
    { "data-testid": "call" },
    h("summary", icon("tool"), h("code", name), h("span.brief", brief), state && pill({ tone: state[0], label: state[1] }), icon("fold")),
    values !== undefined && [h("h4", "Arguments"), h("pre", plainJson(values))],
    result && [h("h4", "Result"), h("pre", result.text), files(result.files)],
  );
}

const files = (list) => list.map(({ name, mime_type }) => h("span.tag", { title: mime_type }, icon("file"), h("bdi", name)));

function fateOf({ fate, from }, { agent, channel }) {
  if (!fate) return from.message && h("a.trace", { href: address("messages", { agent, channel, message: from.message }) }, "Find its path");
  return h("details.trace", h("summary", pill(words.outcome(fate.outcome)), took(fate), icon("fold")), path(fate));
}

export function entry(line, conversation, agentName) {
  const { from, text } = line;
  if (from.type === "remark") return h("li.remark", { dir: "auto" }, text);
  const isPerson = from.type === "person";
  const { thread, ...channel } = conversation;
  const person = () =>
    h("a", { href: address("people", { ...channel, user: from.author.id }), title: `Id: ${from.author.id}` }, nameOf(from.author));
  return h(
    "li.line",
    { "data-from": from.type, "data-testid": "line" },
    isPerson ? avatar(from.author) : h("span.avatar.bot", icon(from.type === "post" ? "people" : "overview")),
    h(
      "div.said",
      h("header", h("b", isPerson ? person() : from.type === "post" ? "Operator or application" : agentName), when(line.at)),
      text && from.type !== "tool" && h("p.text", { dir: "auto" }, text),
      from.type !== "tool" && files(line.files),
      line.calls.map(toolCall),
      isPerson && fateOf(line, conversation),
    ),
  );
}

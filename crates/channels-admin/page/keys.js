// Keys that work on every page: j and k move through the rows, and / goes to the first field.

import { FOCUSABLE } from "./dom.js";

const visible = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.offsetParent);

function move(by) {
  const rows = visible("main .rows > li");
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : at + by]?.querySelector(FOCUSABLE)?.focus();
}

const KEYS = { j: () => move(1), k: () => move(-1), "/": () => visible("main :is(input, textarea)")[0]?.focus() };

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});

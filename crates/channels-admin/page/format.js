// Numbers and times, as people read them.

import { h } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const count = (number) => (number < 10_000 ? number.toLocaleString("en") : compact.format(number));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
  [1, "ms"],
];
const unitOf = (ms) => UNITS.find(([size]) => ms >= size) ?? UNITS.at(-1);

export function duration(ms) {
  const [size, unit] = unitOf(ms);
  return `${+(Math.max(ms, 0) / size).toFixed(ms < 10 * size ? 1 : 0)} ${unit}`;
}

const clock = (options) => {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (at) => format.format(at);
};
const MINUTE = { hour: "2-digit", minute: "2-digit" };
export const minute = clock(MINUTE);
export const dayAndMinute = clock({ weekday: "short", ...MINUTE });
export const millisecond = clock({ ...MINUTE, second: "2-digit", fractionalSecondDigits: 3 });
const whole = clock({ dateStyle: "medium", timeStyle: "long" });

function distance(at) {
  const ms = Math.abs(Date.now() - at);
  if (ms < 60_000) return at > Date.now() + 5000 ? "within a minute" : "just now";
  const [size, unit] = unitOf(ms);
  return at > Date.now() ? `in ${Math.round(ms / size)} ${unit}` : `${Math.floor(ms / size)} ${unit} ago`;
}

/** How long ago, kept up to date. */
export function when(at) {
  // A limit that was set to for ever is past the last date that there is.
  if (!(typeof at === "number" && at < 8e15)) return "never";
  return h("time", { datetime: new Date(at).toISOString(), title: whole(at) }, distance(at));
}

setInterval(() => {
  for (const node of document.querySelectorAll("time")) node.textContent = distance(Date.parse(node.dateTime));
}, 20_000);

/** JSON in which a character that hides or reorders text shows as its code. */
export const plainJson = (value) =>
  (JSON.stringify(value, null, 2) ?? "").replace(/[\p{Cf}\u2028\u2029\x7f-\x9f]/gu, (found) => `\\u{${found.codePointAt(0).toString(16)}}`);

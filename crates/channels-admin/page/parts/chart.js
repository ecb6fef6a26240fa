// A headline figure over bars. Pointing at a bar, or the arrow keys, put its figure in the headline.

import { fill, h } from "../dom.js";
import { dayAndMinute, minute } from "../format.js";

/**
 * `parts(point)` gives the heights that are stacked in a bar, `format` writes a height, and `figure(point)` gives the
 * headline and the words under it. Gives the node, and `show(series)`.
 */
export function chart({ title, tone, parts, format, figure }) {
  const [value, note, moment, peak] = [h("strong", "–"), h("p.note"), h("span.hint"), h("span.peak")];
  const axis = h("div.axis");
  let series, chosen;

  function read(at) {
    if (!series) return;
    chosen = at === undefined ? at : Math.max(0, Math.min(at, series.points.length - 1));
    [value.textContent, note.textContent] = figure(series.points[chosen] ?? series.total);
    moment.textContent = chosen === undefined ? "" : label(series.points[chosen].at);
    [...bars.children].forEach((bar, index) => bar.classList.toggle("chosen", index === chosen));
  }
  const label = (at) => (series.step_seconds > 60 ? dayAndMinute(at) : minute(at));

  function onpointermove({ clientX }) {
    const { left, width } = bars.getBoundingClientRect();
    read(Math.floor(((clientX - left) / width) * bars.children.length));
  }
  function onkeydown({ key }) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by) read((chosen ?? bars.children.length) + by);
  }
  const leave = () => read();
  const bars = h("div.bars", {
    role: "img",
    tabindex: 0,
    "aria-label": `${title} over time. The arrow keys read each bar.`,
    onpointermove,
    onkeydown,
    onpointerleave: leave,
    onblur: leave,
  });

  function show(latest) {
    series = latest;
    const stacks = series.points.map(parts);
    const highest = Math.max(...stacks.map((stack) => stack.reduce((sum, part) => sum + part)));
    const piece = (part, layer) => {
      const node = h(layer ? "i.upper" : "i");
      node.style.height = `${(100 * part) / highest}%`;
      return part > 0 && node;
    };
    fill(bars, stacks.map((stack) => h("span", stack.map(piece))));
    bars.classList.toggle("dense", stacks.length > 100);
    peak.textContent = highest ? format(highest) : "";
    fill(axis, h("span", label(series.points[0].at)), h("span", "now"));
    read(chosen);
  }

  const top = h("header", h("h2", title), moment);
  return { node: h("section.card.chart", { "data-tone": tone }, top, value, note, peak, bars, axis), show };
}

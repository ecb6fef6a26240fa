// A page of one of the API's lists, kept up to date.

import { get, poll } from "../api.js";
import { h, redraw, redrawOne } from "../dom.js";
import { failure } from "./feedback.js";

/**
 * `query()` gives the filters, `id(item)` an item's identity, `row(item)` its `li`, and `empty()` what stands in for no
 * rows. `restart` goes back to the first page, for when the filters have changed.
 */
export function liveList({ path, query = () => ({}), id, row, empty, signal, paged = true, every = 2500 }) {
  const [problem, rows, nothing] = [h("div"), h("ul.rows", { "aria-busy": "true" }), h("div")];
  let [cursors, next] = [[], null];

  const turn = (label, change) =>
    h("button.button.small", { onclick: () => (change(), (next = null), refresh(), node.scrollIntoView()) }, label);
  const back = turn("Previous", () => cursors.pop());
  const forward = turn("Next", () => next && cursors.push(next));
  const pager = h("nav.pager", { "aria-label": "Pages of the list", hidden: true }, back, forward);
  const node = h("div.list", problem, rows, nothing, pager);

  async function load(signal) {
    const page = await get(path, { ...query(), cursor: cursors.at(-1) }, signal);
    next = page.next;
    rows.ariaBusy = null;
    redrawOne(problem, null);
    redraw(rows, page.items, id, row);
    const isWhole = !next && cursors.length === 0;
    const stretch = () => h("p.hint.empty", "Nothing on this page.");
    redrawOne(nothing, page.items.length === 0 && [isWhole, query()], isWhole ? empty : stretch);
    pager.hidden = isWhole || !paged;
    back.disabled = cursors.length === 0;
    forward.disabled = !next;
  }

  function fail({ message, status }) {
    rows.ariaBusy = null;
    // Rows that are merely old stay. Those of a question that was refused would pass for its answer.
    if (status < 500) redraw(rows, []);
    redrawOne(nothing, null);
    redrawOne(problem, { message, status }, failure);
  }

  const refresh = poll(signal, every, load, fail);
  return { node, restart: () => ((cursors = []), refresh()) };
}

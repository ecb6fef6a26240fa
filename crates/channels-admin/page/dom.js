// Making nodes. A string only ever becomes a text node or an attribute's value.

/** `h("a.button.small", { href, onclick }, "text", node)`. The attributes may be left out, and empty children are. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  fill(node, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value || value === 0) node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...children.flat(Infinity).filter(Boolean));

export const byId = (id) => document.getElementById(id);

/** Someone's name or id, whose direction must not spill into the words round it. */
export const name = (text) => h("bdi", text);

export const FOCUSABLE = "a[href], button, summary, input, select, textarea, [tabindex='0']";
const drawn = new WeakMap();

/**
 * Shows `items` as `parent`'s children. Only an item that has changed is built again, and it keeps its focus and what
 * was unfolded in it, so that a live list can be read and used.
 */
export function redraw(parent, items, idOf, build) {
  const [before, after] = [drawn.get(parent) ?? new Map(), new Map()];
  const focused = document.activeElement;
  let refocus;
  for (const item of items) {
    const data = JSON.stringify(item);
    let id = JSON.stringify(idOf(item));
    while (after.has(id)) id += "'";
    const old = before.get(id);
    const node = old?.data === data ? old.node : build(item);
    if (old && old.node !== node) {
      const [was, now] = [old.node, node].map((root) => (selector) => [...root.querySelectorAll(selector)]);
      const folds = was("details");
      now("details").forEach((fold, at) => (fold.open = folds[at]?.open ?? fold.open));
      refocus ??= now(FOCUSABLE)[was(FOCUSABLE).indexOf(focused)];
    }
    if (node.contains(focused)) refocus = focused;
    after.set(id, { data, node });
  }
  for (const [id, { node }] of before) if (after.get(id)?.node !== node) node.remove();
  [...after.values()].forEach(({ node }, at) => parent.children[at] === node || parent.insertBefore(node, parent.children[at] ?? null));
  if (refocus !== document.activeElement) refocus?.focus({ preventScroll: true });
  drawn.set(parent, after);
}

/** The same for one thing, or for nothing if it is empty. */
export const redrawOne = (parent, item, build) => redraw(parent, item ? [item] : [], () => 0, build);

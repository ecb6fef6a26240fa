// Signing in, the menu, and which page is open.

import { get, isSignedIn, poll, signIn, signOut } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import "./keys.js";
import { PAGES } from "./pages.js";
import { iconButton } from "./parts/controls.js";
import { failure, toast } from "./parts/feedback.js";

const LARGEST_BADGE = 20;

/** Ends at sign-out. */
let session = new AbortController();

function showGate(why = "") {
  session.abort();
  fill(byId("main"));
  byId("shell").hidden = true;
  byId("gate").hidden = false;
  byId("refusal").textContent = why;
  byId("token").focus();
}

async function tryToken(token) {
  try {
    await signIn(token);
    byId("token").value = "";
  } catch (error) {
    const why = error.status === 401 ? "That token was not accepted." : error.message;
    if (!isSignedIn()) return showGate(why);
    toast(why, "bad");
  }
  start();
}

/** Moves a sign-in link's token out of the address bar. */
function followLink() {
  const token = location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  history.replaceState(null, "", location.pathname);
  session.abort();
  tryToken(token);
  return true;
}

function menu(signal) {
  const entry = ({ path, title, icon: picture, badge }) => {
    const number = h("span.badge", { "data-testid": badge && `${badge}-count` });
    const update = async (signal) => {
      const { items, next } = await get(badge, { limit: LARGEST_BADGE }, signal);
      number.textContent = items.length ? `${items.length}${next ? "+" : ""}` : "";
    };
    if (badge) poll(signal, 4000, update);
    return h("a", { href: `#/${path}`, title }, icon(picture), h("span.label", title), number);
  };
  fill(byId("nav"), PAGES.map(entry));
}

function route(agents, signal) {
  let open;
  function show() {
    if (signal.aborted) return;
    const [, path, rest] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
    const page = PAGES.find((page) => page.path === path) ?? PAGES[0];
    const query = Object.fromEntries(new URLSearchParams(rest));
    if (open?.page === page && open.onQuery) return open.onQuery(query);

    open?.left.abort();
    open = { page, left: new AbortController() };
    const onQuery = (listener) => (open.onQuery = listener);
    fill(byId("main"), page.mount({ query, agents, onQuery, signal: AbortSignal.any([signal, open.left.signal]) }));
    document.title = `${page.title} · Channels`;
    const links = [...byId("nav").children];
    links.forEach((link, at) => (link.ariaCurrent = PAGES[at] === page ? "page" : null));
    links[PAGES.indexOf(page)].scrollIntoView({ inline: "center", block: "nearest" });
    byId("main").scrollTop = 0;
    byId("main").focus({ preventScroll: true });
  }
  addEventListener("hashchange", show, { signal });
  show();
}

function start() {
  session.abort();
  const { signal } = (session = new AbortController());
  byId("gate").hidden = true;
  byId("shell").hidden = false;
  menu(signal);
  const loaded = new AbortController();
  async function load(asking) {
    const { items } = await get("agents", {}, asking);
    // So that no form starts out on the playground.
    items.forEach(({ channels }) => channels.sort((a, b) => (a.name === "playground") - (b.name === "playground")));
    loaded.abort();
    route(items, signal);
  }
  poll(AbortSignal.any([signal, loaded.signal]), 2000, load, (error) => fill(byId("main"), h("div.page", failure(error))));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || usual) === usual ? { dark: "light", light: "dark" }[usual] : "";
  localStorage.setItem("channels:theme", dataset.theme);
}

byId("foot").append(
  iconButton("theme", "Switch between light and dark", switchTheme),
  iconButton("signOut", "Sign out", () => (signOut(), showGate())),
);
byId("gate").addEventListener("submit", (event) => (event.preventDefault(), tryToken(byId("token").value)));
addEventListener("hashchange", followLink);
addEventListener("signed-out", () => {
  if (session.signal.aborted) return;
  const why = isSignedIn() ? "The token has changed. Sign in again." : "";
  signOut();
  showGate(why);
});
addEventListener("reached", ({ detail: isReached }) => {
  const [pulse, state] = [byId("pulse"), isReached ? "Live" : "Reconnecting…"];
  if (pulse.textContent !== state) pulse.textContent = state;
  pulse.dataset.tone = isReached ? "good" : "bad";
});

if (!followLink()) isSignedIn() ? start() : showGate();

// The chat in a frame of another site's page, whose side is launcher.js. Browsers deny or wipe a frame's storage, so
// the host keeps the session. The frame's policy admits only listed origins, so its parent can be trusted.

import { newVisitor, request, useCredentials } from "./api.js";
import { find } from "./dom.js";
import { inline } from "./inline.js";
import { loadSession, pane } from "./pane.js";

/** The conversation that the application's direct messages go to. It needs no storage, and is one on every device. */
const CONVERSATION = "inbox";

const root = document.documentElement;
const tell = (message, ...ports) => parent.postMessage(message, "*", ports);

/** The host's options and credentials as they are now. */
function ask() {
  const { port1, port2 } = new MessageChannel();
  tell({ type: "ask" }, port2);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

let host = await ask();
let session;
const token = () => host.token || host.visitor;

function keepVisitor(visitor) {
  host.visitor = visitor;
  tell({ type: "visitor", visitor });
}

/** A signed-in user whose token fails does not become anonymous. */
async function renew() {
  const refused = token();
  host = await ask();
  if (!token() || token() === refused) {
    const visitor = !host.token && (await newVisitor());
    if (!visitor) return false;
    keepVisitor(visitor);
  }
  if (!session) return true;
  // What one user wrote must not be sent again as another's.
  const response = await request("session", {}, token());
  const isAnother = response.ok && (await response.json()).user.id !== session.user.id;
  if (isAnother) location.reload();
  return response.ok && !isAnother;
}

/** When another person signs in or the user signs out, nothing of the last one may stay on the screen. */
async function followUser() {
  host = await ask();
  const now = await loadSession();
  if (!now || now.user.id !== session?.user.id || find("composer").hidden) location.reload();
}

function showSignedOut() {
  find("composer").hidden = true;
  find("problem").textContent = host.token ? "Your sign-in was not accepted. Reload the page." : "Sign in to chat.";
}

function takeFocus() {
  // On a phone, the keyboard would cover what there is to read.
  const types = matchMedia("(pointer: fine)").matches && !find("composer").hidden;
  find(types ? "input" : "close").focus();
}

let latest;
function onChange({ messages }) {
  const id = messages.findLast(({ role }) => role === "assistant")?.id ?? "";
  if (messages.length > 0 && id !== latest) tell({ type: "latest", id: (latest = id) });
}

function setTitle(title) {
  document.title = find("title").textContent = title;
}

const { title, color, greeting = "How can I help?", theme = "" } = host.options;
root.dataset.theme = theme;
if (color) (root.style.setProperty("--solid", color), root.classList.add("colored"));
setTitle(title ?? "Chat");
find("greeting").replaceChildren(...inline(greeting));
find("greeting").hidden = !greeting;
find("close").hidden = find("app").hidden = false;
find("composer").inert = true;

find("close").addEventListener("click", () => tell({ type: "close" }));
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !event.isComposing) tell({ type: "close" });
});
addEventListener("signed-out", showSignedOut);
addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (data?.type === "opened") takeFocus();
  if (data?.type === "token") followUser();
});

useCredentials({ token, renew });
tell({ type: "shown" });
session = await loadSession();
if (session) {
  if (session.token) keepVisitor(session.token);
  setTitle(title ?? session.agent);
  pane({ ...session, agent: title ?? session.agent }, { onChange }).open(CONVERSATION);
  find("input").placeholder = "Write a message";
  find("composer").inert = false;
  if (document.hasFocus()) takeFocus();
} else {
  showSignedOut();
}

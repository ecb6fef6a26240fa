// The open conversation and its message box, which the page and the embedded panel share.

import { json, persist } from "./api.js";
import { composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { find } from "./dom.js";
import { inline } from "./inline.js";
import { drawThread, follow, keepingPlace, textOf } from "./thread.js";

/** Who the user is, once the server answers. Nothing if it refuses. */
export async function loadSession() {
  const session = await persist(
    () => json("session"),
    () => (find("offline").hidden = false),
  );
  find("offline").hidden = true;
  return session;
}

function attempt(promise) {
  find("problem").textContent = "";
  promise.catch((error) => (find("problem").textContent = error.message));
}

function announce(message) {
  const notes = message.parts.map((part) =>
    part.state === "approval-requested" ? "A tool needs your approval." : part.data?.text,
  );
  find("announcer").textContent = [textOf(message), ...notes].filter(Boolean).join(" ");
}

/**
 * Each hook gets the conversation: `onChange` at once, `onDraw` when the browser paints, which a hidden panel never
 * does, and `onSend` with the parts of a message.
 */
export function pane({ agent, notice, limits }, { onChange, onDraw, onSend }) {
  let conversation;
  let frame = 0;
  /** The last message, as screen readers know it. They hear a reply once, when it is whole. */
  let heard;

  function draw() {
    frame = 0;
    find("offline").hidden = !conversation.offline;
    onDraw?.(conversation);
    const focused = document.activeElement;
    drawThread({ conversation, agent, attempt });
    // A button that has done its job goes away, and the keyboard must not be left nowhere.
    if (!focused.isConnected) find("input").focus();
    setBusy(conversation.busy);

    const last = conversation.messages.at(-1);
    const now = conversation.busy ? (heard ?? "") : `${last?.id} ${last?.parts.length}`;
    if (heard !== undefined && now !== heard && last?.role === "assistant") announce(last);
    if (conversation.loaded) heard = now;
  }

  function redraw() {
    onChange?.(conversation);
    frame ||= requestAnimationFrame(draw);
  }

  function open(id) {
    conversation?.close();
    conversation = new Conversation(id, redraw);
    conversation.watch();
    heard = undefined;
    follow();
    redraw();
  }

  function send(parts) {
    onSend?.(conversation, parts);
    follow();
    return conversation.send({ parts });
  }

  const setBusy = composer({ limits, onSend: send, onStop: () => conversation.stop(), attempt });
  find("input").placeholder = `Message ${agent}`;
  find("notice").replaceChildren(...inline(notice));
  find("earlier").addEventListener("click", () => attempt(keepingPlace(() => conversation.loadEarlier())));
  // Browsers allow a host six connections, so a tab that nobody sees gives its own up.
  document.addEventListener("visibilitychange", () =>
    document.hidden ? conversation.unwatch() : conversation.watch(),
  );
  return { open, redraw };
}

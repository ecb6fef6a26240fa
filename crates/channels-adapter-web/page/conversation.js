// One conversation's state. All that it shows comes from the standing stream, which starts with a snapshot,
// so a reload, a second tab and a server restart are the same case.

import { call, events, json, newId, pathOf, pause } from "./api.js";

export class Conversation {
  /** Committed messages, oldest first. */
  messages = [];
  /** The user's messages whose turn has not come. One that could not be sent has a `failure`. */
  waiting = [];
  /** Text that is being written: `{id, text}`. */
  draft = null;
  /** Approval codes whose decision is on its way. */
  deciding = new Set();
  /** The cursor for earlier messages, if there are any. */
  before = null;
  offline = false;

  #running = false;
  #requests = 0;
  #watching = new AbortController();
  #open = new AbortController();
  #changed;
  /** What was posted for each of this page's messages, files included, to ask again. */
  #sent = new Map();

  constructor(id, changed) {
    this.id = id ?? newId();
    this.loaded = !id;
    this.#changed = changed;
  }

  get busy() {
    return this.#running || this.#requests > 0;
  }

  /** Follows the conversation until `unwatch`, reconnecting as often as it takes. */
  async watch() {
    this.unwatch();
    const { signal } = (this.#watching = new AbortController());
    for (let failures = 0; !signal.aborted; failures++) {
      let expired = false;
      try {
        for await (const update of events(await call(pathOf(this.id, "events"), { signal }))) {
          failures = 0;
          expired = update.type === "expired";
          this.#apply(update);
          this.#changed();
        }
      } catch (error) {
        if (error.status === 401) return;
      }
      if (signal.aborted) return;
      this.offline = !expired;
      this.#changed();
      await pause(failures);
    }
  }

  unwatch() {
    this.#watching.abort();
  }

  /** Lets go of the connections. The agent goes on. */
  close() {
    this.unwatch();
    this.#open.abort();
  }

  #apply(update) {
    switch (update.type) {
      case "snapshot": {
        const stored = new Set(update.messages.map(({ id }) => id));
        const isPending = (message) => message.metadata?.pending;
        const unsent = this.waiting.filter((message) => !isPending(message) && !stored.has(message.id));
        this.messages = update.messages.filter((message) => !isPending(message));
        this.waiting = [...update.messages.filter(isPending), ...unsent];
        Object.assign(this, { draft: null, before: update.before, loaded: true, offline: false });
        this.#running = update.running;
        break;
      }
      case "message": {
        const { message } = update;
        const at = this.messages.findLastIndex(({ id }) => id === message.id);
        const below = this.messages.findLastIndex(({ id }) => id === update.after) + 1;
        if (at < 0) this.messages.splice(below || this.messages.length, 0, message);
        else this.messages[at] = message;
        this.waiting = this.waiting.filter(({ id }) => id !== message.id);
        if (this.draft?.id === message.id) this.draft = null;
        break;
      }
      case "remove":
        this.messages = this.messages.filter(({ id }) => id !== update.id);
        break;
      case "delta":
        this.draft = { id: update.id, text: (this.draft?.id === update.id ? this.draft.text : "") + update.text };
        break;
      case "restart":
        this.draft = null;
        break;
      case "status":
        this.#running = update.running;
    }
  }

  /** Posts, and waits for the reply to end. Once a reply has started the post is stored, whatever follows. */
  async #post(path, body, signal = this.#open.signal) {
    let started = false;
    this.#requests++;
    this.#changed();
    try {
      // The post itself is never aborted: leaving a conversation must not lose a message on its way.
      const response = await call(path, { body });
      const stream = new Response(response.body.pipeThrough(new TransformStream(), { signal }));
      for await (const chunk of events(stream)) {
        if (chunk.type === "error" && !started) throw new Error(chunk.errorText);
        started = true;
      }
    } catch (error) {
      if (!started && !signal.aborted) throw error;
    } finally {
      this.#requests--;
      this.#changed();
    }
  }

  /** Sending a message again is safe: the server answers each id once. */
  async send({ id = newId(), parts }, trigger = "submit-message") {
    const message = { id, role: "user", parts };
    this.#sent.set(id, message);
    const shown = this.messages.some((other) => other.id === id);
    this.waiting = this.waiting.filter((other) => other.id !== id).concat(shown ? [] : message);
    try {
      await this.#post("webhook", { id: this.id, messages: [message], trigger });
    } catch (error) {
      if (shown) throw error;
      this.waiting = this.waiting.map((other) => (other.id === id ? { ...message, failure: error.message } : other));
      this.#changed();
    }
  }

  /** The question to ask again after this reply failed. After a reload its files are gone, so it cannot be. */
  questionOf(reply) {
    const question = this.messages.at(-1) === reply && this.messages.at(-2);
    if (question?.role !== "user") return null;
    return this.#sent.get(question.id) ?? (question.parts.every(({ type }) => type === "text") ? question : null);
  }

  async decide(messageId, { type, toolCallId, approval: { id } }, approved) {
    const parts = [{ type, toolCallId, state: "approval-responded", approval: { id, approved } }];
    this.deciding.add(id);
    try {
      await this.#post("webhook", { id: this.id, messages: [{ id: messageId, role: "assistant", parts }] });
    } finally {
      this.deciding.delete(id);
      this.#changed();
    }
  }

  act(messageId, id, value) {
    return this.#post(pathOf(this.id, "actions"), { id, value, messageId });
  }

  stop() {
    return call(pathOf(this.id, "cancel"), { body: {} });
  }

  async loadEarlier() {
    const from = this.before;
    const page = await json(pathOf(this.id, `messages?before=${from}`));
    if (from !== this.before) return;
    const shown = new Set(this.messages.map(({ id }) => id));
    this.messages = [...page.messages.filter(({ id }) => !shown.has(id)), ...this.messages];
    this.before = page.before;
    this.#changed();
  }
}

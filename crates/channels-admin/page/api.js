// The admin API. The token goes in a header, and never in an address or a cookie.

export const ROOT = new URL(".", location.href);
const STORED = `channels:admin:${ROOT.pathname}`;
/** An idle stream gets a comment every 15 seconds. */
const SILENCE_MS = 40_000;

export const isSignedIn = () => localStorage.getItem(STORED) !== null;

/** A playground's page keeps a token of its own, with which tools run for real. */
export function signOut() {
  const isPlayground = (key) => key.startsWith(`channels:token:${ROOT.pathname}api/`) && key.endsWith("/channels/playground/");
  [STORED, ...Object.keys(localStorage).filter(isPlayground)].forEach((key) => localStorage.removeItem(key));
}

/** Keeps a token only if it works, so that a bad link signs nobody out. */
export async function signIn(typed) {
  const token = typed.trim().replace(/[^!-~]/g, "?");
  await request("GET", "agents", { token });
  localStorage.setItem(STORED, token);
}

/** A query with those of the values that say something. */
export const search = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

/** A refusal is thrown with its `status`. A lost connection has none. */
export async function request(method, path, { query = {}, body, signal, token } = {}) {
  const url = new URL(`api/admin/${path}`, ROOT);
  url.search = search(query);
  const headers = { authorization: `Bearer ${token ?? localStorage.getItem(STORED)}` };
  if (body) headers["content-type"] = "application/json";
  const response = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => null);
  signal?.throwIfAborted();
  dispatchEvent(new CustomEvent("reached", { detail: response !== null }));
  if (!response) throw new Error("The server cannot be reached.");
  if (response.ok) return response;
  if (response.status === 401 && token === undefined) dispatchEvent(new Event("signed-out"));
  const { message = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(message), { status: response.status });
}

/** A long id in a call's arguments must not be rounded: someone approves what they see. */
const exactly = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
const parse = (text) => JSON.parse(text || "null", exactly);

export const call = async (method, path, options) => parse(await (await request(method, path, options)).text());
export const get = (path, query, signal) => call("GET", path, { query, signal });

/** Gives `onEvent` each event of a stream, until it ends or falls silent. */
export async function listen(path, query, signal, onEvent) {
  const { body } = await request("GET", path, { query, signal });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const chunk = await reader.read().finally(() => clearTimeout(watchdog));
    if (chunk.done) return;
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    events.filter((event) => event.startsWith("data:")).forEach((event) => onEvent(parse(event.slice(5))));
  }
}

/**
 * Runs `task` now, `ms` after each run, and as soon as anything is changed from here. It rests while nobody can see
 * the tab, and ends with `signal`. Gives a function that runs it at once.
 */
export function poll(signal, ms, task, onError = () => {}) {
  let timer, current;
  function again() {
    clearTimeout(timer);
    // The answer to an older question must not be drawn over that to a newer one.
    current?.abort();
    if (signal.aborted || document.hidden) return;
    const own = (current = new AbortController()).signal;
    task(own)
      .catch((error) => own.aborted || onError(error))
      .finally(() => own.aborted || (timer = setTimeout(again, ms)));
  }
  signal.addEventListener("abort", again);
  document.addEventListener("visibilitychange", again, { signal });
  addEventListener("changed", again, { signal });
  again();
  return again;
}

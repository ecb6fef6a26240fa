// Calls to the server. The token travels as a header and never in a URL or a cookie.

export const BASE = new URL(".", location.href);

/** The server sends a comment every 15 seconds, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;

/** Where the token is kept. `renew()` looks for another after a refusal, and says whether it found one. */
let credentials;
export const useCredentials = (chosen) => (credentials = chosen);

export const isVisitor = (token) => token.startsWith("visitor-");

export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => n.toString(16).padStart(2, "0")).join("");
export const pathOf = (conversation, route) => `webhook/${encodeURIComponent(conversation)}/${route}`;

export function request(path, { body, signal }, token) {
  const headers = {};
  if (token) headers.authorization = `Bearer ${token.replace(/[^!-~]/g, "?")}`;
  if (body) headers["content-type"] = "application/json";
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
  return fetch(new URL(path, BASE), options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
}

/** The token of a new anonymous session, or null if the server has none. */
export async function newVisitor() {
  const response = await request("visitors", { body: {} });
  if (response.status >= 500) throw new Error("The server cannot be reached.");
  return response.ok ? (await response.json()).token : null;
}

/** Requests that are refused together wait for one new token. */
let renewal;
const renew = () => (renewal ??= credentials.renew().finally(() => (renewal = null)));

/** A POST if there is a body. A refusal is thrown with its `status`; a lost connection has none. */
export async function call(path, options = {}) {
  const token = credentials.token();
  let response = await request(path, options, token);
  if (response.status === 401 && (credentials.token() !== token || (await renew()))) {
    response = await request(path, options, credentials.token());
  }
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  const plain = !response.headers.get("content-type")?.includes("html");
  const reason = (plain && (await response.text())) || `status ${response.status}`;
  throw Object.assign(new Error(`The server refused: ${reason}.`), { status: response.status });
}

export const json = async (path, options) => (await call(path, options)).json();

/** The JSON values of an event stream. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (;;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) if (line.startsWith("data: {")) yield JSON.parse(line.slice(6));
  }
}

export const pause = (attempt) => new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** attempt, 5000)));

/** Tries until the server answers. A refusal gives nothing. */
export async function persist(request, failed) {
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (error.status < 500) return;
      failed?.();
      await pause(failures);
    }
  }
}

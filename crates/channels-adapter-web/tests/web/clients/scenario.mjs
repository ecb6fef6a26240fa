// What the scenarios share. The Rust test passes the channel's URL and a scenario's name.

import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const [base, scenario] = process.argv.slice(2);

const { resolve } = createRequire(join(process.env.CHANNELS_NODE_MODULES, "..", "index.js"));
export const load = (name) => import(pathToFileURL(resolve(name)));

/** Has the Rust test do something, and returns its answer once it has. */
export async function server(command) {
  console.log(command);
  return String(await once(process.stdin, "data")).trim();
}

export async function run(play) {
  setTimeout(() => (console.error("the scenario took too long"), process.exit(1)), 120_000);
  await play();
  process.exit(0);
}

// What the Chromium scenarios share. With CHANNELS_SCREENSHOTS set to a folder, they leave pictures there.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { base, load, run } from "./scenario.mjs";

const { chromium } = (await load("playwright-core")).default;
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
const args = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
const browser = await chromium.launch({ executablePath, args });
export const page = await browser.newPage({
  viewport: { width: 1280, height: 860 },
  permissions: ["clipboard-read", "clipboard-write"],
});

/** What a page may load. */
export const sources = [base, "blob:"];
export const faults = [];
page.on("pageerror", (error) => faults.push(error));
page.on("dialog", (dialog) => faults.push(dialog.message()));
page.on("request", (request) => sources.some((ours) => request.url().startsWith(ours)) || faults.push(request.url()));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));

export async function picture(name) {
  const folder = process.env.CHANNELS_SCREENSHOTS;
  for (const colorScheme of folder ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), animations: "disabled" });
  }
}

export const browse = (play) =>
  run(async () => {
    try {
      await play();
    } finally {
      await browser.close();
    }
    assert.deepEqual(faults, []);
  });

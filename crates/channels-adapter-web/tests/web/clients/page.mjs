// Chromium on the chat page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { browse, page, picture } from "./browser.mjs";
import { base, scenario, server } from "./scenario.mjs";

const id = (name) => page.getByTestId(name);
const reply = () => id("assistant-message").last();
const see = (text) => id("thread").getByText(text).last().waitFor();
const idle = () => page.locator('[data-testid="thread"][aria-busy="false"]').waitFor({ state: "attached" });
const texts = (selector) => reply().locator(selector).allTextContents();
const transcript = () => id("text").allTextContents();
const hasFocus = (name) => page.locator(`[data-testid="${name}"]:focus`).waitFor();

async function say(text) {
  await id("input").fill(text);
  await id("input").press("Enter");
}

const CODE = 'fn main() {\n    // **kwargs stay\n    println!("<b>{}</b>", 42);\n}';
const MARKDOWN = `## Rollout plan

Ship it in **two *small* steps**, keep \`retry_after\` and snake_case_names, and read [the guide](https://example.com/a_(b)).

1. Prepare
   - [x] back up
   - [ ] ~~announce~~
2. Release at https://example.com/@kim.

| Region | Users |
|---|--:|
| Oslo | 1,204 |
| a \\| b | |

> 2 * 3 * 4 is 24.

\`\`\`rust
${CODE}
\`\`\`
The end.`;

const scenarios = {
  async the_page_renders_streamed_markdown() {
    await id("empty").waitFor();
    assert.ok(!page.url().includes("ann-token"));
    await picture("empty");
    await say(`say ${MARKDOWN}`);
    await reply().getByText("The end.").waitFor();
    await idle();
    assert.deepEqual(await texts("h2, strong, em, del, p > code"), [
      "Rollout plan",
      "two small steps",
      "small",
      "retry_after",
      "announce",
    ]);
    assert.deepEqual(await texts("ol > li > ul > li"), ["back up", "announce"]);
    assert.deepEqual(await texts("td"), ["Oslo", "1,204", "a | b", ""]);
    assert.deepEqual(await texts("blockquote"), ["2 * 3 * 4 is 24."]);
    const links = await reply()
      .locator("a")
      .evaluateAll((links) => links.map(({ href }) => href));
    assert.deepEqual(links, ["https://example.com/a_(b)", "https://example.com/@kim"]);
    assert.equal(await id("code-language").textContent(), "rust");
    await picture("markdown");
    await id("code-block").getByTestId("copy").click();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), CODE);
    await page.setViewportSize({ width: 375, height: 740 });
    await picture("markdown-phone");
    assert.equal(await id("scroller").evaluate((node) => node.scrollWidth - node.clientWidth), 0);
  },

  async the_page_keeps_hostile_text_as_text() {
    const tags = "<img src=x onerror=alert(1)> <script>alert(2)</script>";
    await say(`say ${tags} [a](javascript:alert(3)) [b](data:text/html,x) ![c](${new URL(base).origin}/pixel.png) end`);
    await reply().getByText(`${tags} a b c end`).waitFor();
    assert.equal(await id("thread").locator("img, script").count(), 0);
    assert.deepEqual(await texts("a"), ["c"]);
    assert.match(await id("conversation").textContent(), /^say <img src=x/);

    // No prefix of any mixture of marks may throw, lose a letter or nest without bound.
    const lost = await page.evaluate(async (sample) => {
      const { showMarkdown } = await import("./chat/markdown.js");
      const render = (text, growing) => showMarkdown(document.createElement("div"), text, growing).textContent;
      for (let end = 0; end < sample.length; end++) render(sample.slice(0, end), true);
      const marks = [
        "*",
        "**",
        "_",
        "~~",
        "`",
        "[",
        "]",
        "![",
        "\n",
        "\n\n",
        "> ",
        "- ",
        "1. ",
        "# ",
        "|",
        "|-|",
        " ",
        "\\",
        "Ж",
        "Ж",
      ];
      let seed = 1;
      const pick = () => marks[(seed = (seed * 48271) % 2147483647) % marks.length];
      const mixtures = Array.from({ length: 2000 }, () => Array.from({ length: 24 }, pick).join("")).filter(
        (text) => !/```|~~~/.test(text),
      );
      const deep = ["> ", "- ", "*a ", "[", "[a](", "`a ``"].map((mark) => `${mark.repeat(20_000)}Ж`);
      return [...mixtures, ...deep].filter((text) => render(text, false).split("Ж").length !== text.split("Ж").length);
    }, MARKDOWN);
    assert.deepEqual(lost, []);
  },

  async the_page_approves_a_call_after_a_crash() {
    await say("Read reports/q3.md");
    await see("All done.");
    await say("Delete reports/q3-draft.md");
    await id("approval").waitFor();
    assert.deepEqual(JSON.parse(await id("approval").getByTestId("tool-input").textContent()), {
      path: "reports/q3-draft.md",
    });
    await idle();
    await picture("approval");
    await server("crash");
    await id("offline").waitFor();
    await server("start");
    await id("offline").waitFor({ state: "hidden" });
    await id("approve").dblclick();
    await reply().getByText("All done.").waitFor();
    assert.equal(await reply().getByTestId("tool-output").textContent(), "deleted reports/q3-draft.md");

    await say("delete safe\u202etxt.exe");
    assert.match(await id("approval").textContent(), /safe\\u202etxt/);
    await id("deny").click();
    await page.locator('[data-state="output-denied"]').waitFor();
  },

  async the_page_resumes_after_a_reload_and_a_crash() {
    await say("slow");
    await see("First half");
    assert.deepEqual(await texts("strong"), ["half"]);
    await id("conversation").waitFor();
    await page.reload();
    await see("First half");
    await id("stop").waitFor();
    await server("crash");
    await id("offline").waitFor();
    await server("start");
    await id("offline").waitFor({ state: "hidden" });
    await server("open the gate");
    await see("Second half.");
    await idle();
    assert.deepEqual(await transcript(), ["slow", "First half. Second half."]);
  },

  async the_page_works_by_keyboard_and_on_a_phone() {
    await hasFocus("input");
    for (const key of ["a", "Shift+Enter", "b", "Enter"]) await page.keyboard.press(key);
    await id("announcer").getByText("echo: a b").waitFor();
    assert.equal((await transcript())[0], "a\nb");
    await say("slow");
    await see("First half");
    await page.keyboard.press("Escape");
    await idle();

    await say("delete a.txt");
    await id("approval").waitFor();
    await idle();
    for (const key of ["Shift+Tab", "Shift+Tab"]) await page.keyboard.press(key);
    await hasFocus("deny");
    await page.keyboard.press("Enter");
    await hasFocus("input");

    await id("theme").press("Enter");
    await page.reload();
    assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
    await id("theme").press("Enter");

    await page.setViewportSize({ width: 375, height: 740 });
    await id("menu").press("Enter");
    await hasFocus("new-chat");
    await picture("menu-phone");
    await page.keyboard.press("Enter");
    await id("empty").waitFor();
    await id("menu").click();
    await id("conversation").click();
    await see("echo: a");

    await id("menu").click();
    await id("sign-out").click();
    await id("token").fill("wrong");
    await id("token").press("Enter");
    await id("sign-in-error").getByText("not accepted").waitFor();
    await picture("sign-in-phone");
    await id("token").fill("ann-token");
    await id("token").press("Enter");
    await see("echo: a");
  },

  async the_page_retries_failures() {
    await say("fail");
    await id("error").getByText("could not handle").waitFor();
    await idle();
    await picture("error");
    await id("retry").click();
    await see("echo: fail");
    await idle();
    await server("crash");
    await say("unsent");
    await id("error").getByText("cannot be reached").waitFor();
    await server("start");
    await id("retry").click();
    await see("echo: unsent");
    assert.deepEqual(await transcript(), ["fail", "echo: fail", "unsent", "echo: unsent"]);
  },

  async the_page_loads_earlier_messages() {
    await page.goto(`${base}/chat#c=c`);
    await server("post many");
    await see("Post 99");
    await page.reload();
    await id("earlier").click();
    await see("Post 0");
    assert.deepEqual(
      await transcript(),
      [...Array(100).keys()].map((n) => `Post ${n}`),
    );
    await id("latest").click();
    await id("latest").waitFor({ state: "hidden" });
  },

  async the_page_shows_cards_and_files() {
    await page.goto(`${base}/chat#c=c`);
    await id("file-input").setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("notes") });
    await id("attachments").getByText("notes.txt").waitFor();
    await say("look");
    await reply().getByText("notes.txt").waitFor();
    await server("post");
    await see("Order <b>1042</b>");
    await id("card-button").click();
    await see("Tracking 1042");
    await id("card-select").selectOption("7");
    await see("Tracking 7");
    await idle();
    await page.waitForFunction(() => document.querySelector('img[alt="dot.gif"]')?.naturalWidth === 1);
    await picture("cards");
    const [download] = await Promise.all([page.waitForEvent("download"), id("file").last().click()]);
    assert.deepEqual(
      [download.suggestedFilename(), readFileSync(await download.path(), "utf8")],
      ["label.html", "<p>label"],
    );
  },
};

await browse(async () => {
  await page.goto(`${base}/chat#token=ann-token`);
  await id("app").waitFor();
  await scenarios[scenario]();
});

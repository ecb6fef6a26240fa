// Chromium on a shop's page that embeds the chat. The shop is on localhost and the server on 127.0.0.1: another site.

import assert from "node:assert/strict";
import { browse, faults, page, picture, sources } from "./browser.mjs";
import { base, scenario, server } from "./scenario.mjs";

const shop = await server("where is the shop");
sources.push(shop);

// As where third-party cookies are blocked.
await page.addInitScript(() => {
  const get = () => {
    throw new DOMException("Access is denied.", "SecurityError");
  };
  if (parent !== window) for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
});

const visit = (options = {}, origin = shop) => page.goto(`${origin}/?${new URLSearchParams(options)}`);
const launcher = page.locator("channels-chat button");
const frame = page.locator("channels-chat iframe");
const id = (name) => frame.contentFrame().getByTestId(name);
const see = (text) => id("thread").getByText(text).last().waitFor();
const idle = () => id("thread").and(frame.contentFrame().locator('[aria-busy="false"]')).waitFor({ state: "attached" });
const transcript = () => id("text").allTextContents();
const hasFocus = (name) => id(name).and(frame.contentFrame().locator(":focus")).waitFor();
const style = (locator, name) => locator.evaluate((node, name) => getComputedStyle(node)[name], name);
const unread = () => page.getByRole("button", { name: "new message" });
const setToken = (token) => page.evaluate((token) => channelsChat.setToken(token), token);

async function say(text) {
  await hasFocus("input");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

const scenarios = {
  async the_embedded_chat_goes_through_a_hand_over_and_back() {
    const options = { title: "Nordlys help", color: "#0b7a5b", greeting: "Hi! Ask about **orders** or returns." };
    await visit(options);
    await picture("embed-closed");
    assert.equal(await frame.count(), 0);
    await launcher.click();
    await id("greeting").getByText("orders").waitFor();
    await say("say Order **1042** ships on Friday.");
    await id("announcer").getByText("ships on Friday").waitFor();
    const visitor = await page.evaluate(() => Object.values(localStorage).join(" ").match(/visitor-\w+/)[0]);

    await server(`pause ${visitor}`);
    await say("I need a person");
    await server("wait until it remembers I need a person");
    await server(`reply to ${visitor} This is the shop. What can I do?`);
    await id("announcer").getByText("This is the shop.").waitFor();

    // Replies find the visitor with the panel closed, on another page, and after a crash.
    await launcher.click();
    await server(`reply to ${visitor} It now ships today.`);
    await unread().waitFor();
    await picture("embed-unread");
    await launcher.click();
    await see("ships today");
    await page.goto("about:blank");
    await server(`reply to ${visitor} Anything else?`);
    await server("crash");
    await server("start");
    await visit({ ...options, page: "cart" });
    await unread().click();
    await see("Anything else?");
    assert.equal(await unread().count(), 0);

    await server(`resume ${visitor}`);
    await say("thanks");
    await see("echo: thanks");
    await idle();
    assert.deepEqual(await transcript(), [
      "say Order **1042** ships on Friday.",
      "Order 1042 ships on Friday.",
      "I need a person",
      "This is the shop. What can I do?",
      "It now ships today.",
      "Anything else?",
      "thanks",
      "echo: thanks",
    ]);
    await picture("embed-hand-over");
    assert.deepEqual(await page.context().cookies(), []);
  },

  async the_embedded_chat_withstands_the_pages_styles_by_keyboard_and_on_a_phone() {
    const markup = "<img src=x onerror=alert(1)>";
    await visit({ styles: "hostile", title: markup, greeting: markup, color: "gold", theme: "dark" });
    assert.deepEqual(await launcher.boundingBox(), { x: 1204, y: 784, width: 56, height: 56 });
    assert.equal(await style(launcher, "backgroundColor"), "rgb(255, 215, 0)");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await say("slow");
    await see("First half");
    assert.deepEqual(await frame.boundingBox(), { x: 870, y: 132, width: 390, height: 640 });
    assert.deepEqual([await id("title").textContent(), await id("greeting").textContent()], [markup, markup]);
    assert.equal(await style(id("app"), "colorScheme"), "dark");
    assert.equal(await style(id("title"), "color"), "oklch(0 0 0)");
    await picture("embed-hostile");

    // The first stops the agent, and the second closes the panel.
    await page.keyboard.press("Escape");
    await idle();
    assert.ok(await frame.isVisible());
    await page.keyboard.press("Escape");
    await frame.waitFor({ state: "hidden" });
    await page.locator("channels-chat button:focus").waitFor();

    await page.setViewportSize({ width: 375, height: 740 });
    await visit();
    await launcher.click();
    await say("delete a.txt");
    await id("approval").waitFor();
    assert.deepEqual(await frame.boundingBox(), { x: 0, y: 0, width: 375, height: 740 });
    assert.equal(await id("scroller").evaluate((node) => node.scrollWidth - node.clientWidth), 0);
    await picture("embed-phone");
    await id("close").click();
    await page.locator("channels-chat button:focus").waitFor();
  },

  async the_embedded_chat_follows_the_pages_sign_in() {
    const [kim, lee] = [await server("token of kim"), await server("token of lee")];
    await visit({ token: kim });
    await launcher.click();
    await say("I am Kim");
    await see("echo: I am Kim");

    for (const [token, name] of [
      [lee, "Lee"],
      [null, "nobody"],
    ]) {
      await Promise.all([page.waitForEvent("framenavigated"), setToken(token)]);
      await say(`I am ${name}`);
      await see(`echo: I am ${name}`);
      assert.deepEqual(await transcript(), [`I am ${name}`, `echo: I am ${name}`]);
    }

    await setToken("expired");
    await id("problem").getByText("not accepted").waitFor();
    await id("thread").getByText("I am").first().waitFor({ state: "detached" });

    // A function is asked again whenever its token is refused.
    await visit();
    await page.evaluate((tokens) => channelsChat.setToken(async () => tokens.shift()), ["expired", kim]);
    await page.evaluate(() => channelsChat.open());
    await see("echo: I am Kim");
  },

  async the_embedded_chat_renews_a_token_but_sends_nothing_as_another_user() {
    const [kim, lee] = [await server("token of kim"), await server("token of lee")];
    const refuseOnce = () => page.route("**/webhook", (route) => route.fulfill({ status: 401 }), { times: 1 });
    await visit();
    await page.evaluate((first) => ((window.current = first), channelsChat.setToken(() => current)), kim);
    await launcher.click();
    await hasFocus("input");

    // Tokens differ by their expiry, in seconds.
    let renewed = kim;
    while (renewed === kim) renewed = await page.waitForTimeout(200).then(() => server("token of kim"));
    await page.evaluate((token) => (window.current = token), renewed);
    await refuseOnce();
    await say("still Kim");
    await see("echo: still Kim");

    await page.evaluate((token) => (window.current = token), lee);
    await refuseOnce();
    await Promise.all([page.waitForEvent("framenavigated"), say("a secret of Kim's")]);
    await say("I am Lee");
    await see("echo: I am Lee");
    assert.deepEqual(await transcript(), ["I am Lee", "echo: I am Lee"]);
  },

  async the_embedded_chat_stays_out_of_other_origins() {
    const unlisted = shop.replace("localhost", "127.0.0.1");
    sources.push(unlisted);
    const logged = (words) => page.waitForEvent("console", (message) => message.text().includes(words));
    await Promise.all([logged(`add "${unlisted}"`), visit({}, unlisted)]);
    assert.equal(await launcher.count(), 0);

    const frameIt = (src) => document.body.append(Object.assign(document.createElement("iframe"), { src }));
    await Promise.all([logged("frame-ancestors"), page.evaluate(frameIt, `${base}/embed`)]);
    assert.match(faults.pop(), /frame-ancestors/);
  },

  async the_page_lets_a_visitor_in_and_keeps_the_session() {
    await page.goto(`${base}/chat`);
    await page.getByTestId("input").fill("hello");
    await page.getByTestId("input").press("Enter");
    await page.getByTestId("thread").getByText("echo: hello").waitFor();
    await page.getByTestId("conversation").waitFor();
    await page.goto(`${base}/chat`);
    await page.getByTestId("conversation").click();
    await page.getByTestId("thread").getByText("echo: hello").waitFor();
  },
};

await browse(scenarios[scenario]);

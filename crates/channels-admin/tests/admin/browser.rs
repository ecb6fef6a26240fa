//! The console in Chromium.
#![cfg(unix)]

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use channels_agent::Console;
use channels_testkit::{Gate, Step};
use serde_json::json;

use crate::support::{ANN, Chromium, Site, TOKEN, until};

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// The routes are under a prefix, as in an application that nests them.
async fn signed_in() -> (Site, Chromium, String) {
    let (browser, site) = (Chromium::start().await, Site::start().await);
    let url = serve(Router::new().nest("/bot", site.runtime.router())).await + "/bot";
    browser.page.goto(&Console::sign_in_link(&url, &TOKEN.into())).await.unwrap();
    browser.sees("@channel", "Up").await;
    (site, browser, url)
}

async fn go(browser: &Chromium, page: &str) {
    browser.click(&format!("#nav [href='#/{page}']")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn an_operator_signs_in_by_link_or_token_and_out() {
    let (_site, browser, url) = signed_in().await;
    assert_eq!(browser.page.current_url().await.unwrap().as_str(), format!("{url}/console"));
    browser.page.goto(&format!("{url}/console#token=stale")).await.unwrap();
    browser.sees("#toasts", "not accepted").await;
    browser.page.refresh().await.unwrap();
    browser.sees("@channel", "Up").await;

    browser.click("[title^='Sign'][title$='out']").await;
    browser.page.goto(&format!("{url}/console/#/parked")).await.unwrap();
    browser.enter("#token", "wrong ünïcode").await;
    browser.sees("#refusal", "not accepted").await;
    browser.enter("#token", &format!(" {TOKEN} ")).await;
    browser.sees("main", "Nothing is parked").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_conversation_is_followed_live_and_a_call_is_approved() {
    let (site, browser, _) = signed_in().await;
    go(&browser, "conversations").await;
    browser.sees("main", "No conversation yet").await;
    let ann = site.talk("hi", "hello Ann").await;
    browser.click("@conversation").await;
    browser.sees("@line", "hello Ann").await;
    browser.click(".trace summary").await;
    for stage in ["Received", "Stored", "Run", "Sent"] {
        browser.sees("@path", stage).await;
    }

    let thinking = Gate::new();
    site.model.push(Step::new().wait(&thinking).then_text("it has shipped"));
    ann.say("where is my order?").await;
    browser.sees("@line", "where is my order?").await;
    browser.sees(".top", "Running").await;
    thinking.open();
    browser.sees("@line", "it has shipped").await;

    let order = json!({ "order": 9_007_199_254_740_993_u64 });
    site.ask_refund("ann", order.clone()).await;
    browser.sees("@approval", "9007199254740993").await;
    browser.sees("@approvals-count", "1").await;
    go(&browser, "approvals").await;
    browser.sees("h1", "Approvals").await;
    assert!(site.refunds.lock().is_empty());
    site.model.push("your money is on its way");
    browser.click("@approve").await;
    browser.sees("@decision", "Approved").await;
    browser.page.back().await.unwrap();
    browser.sees("@line", "your money is on its way").await;
    assert_eq!(*site.refunds.lock(), [order]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_parked_send_is_explained_and_retried() {
    let (site, browser, _) = signed_in().await;
    site.park("ann", "the lost answer").await;
    site.chat.room("lobby", "bob").say("lunch?").await;
    go(&browser, "messages").await;
    browser.sees("h1", "Messages").await;
    browser.sees("@fate", "Parked").await;
    browser.sees("@fate", "Not addressed").await;
    browser.click("@fate summary").await;
    browser.sees("@path", "did not mention the bot").await;

    go(&browser, "parked").await;
    browser.sees("@parked", "the lost answer").await;
    assert!(site.chat.dm("ann").seen().is_empty());
    browser.click("@retry").await;
    browser.sees("main", "Nothing is parked").await;
    assert_eq!(site.chat.dm("ann").replies(1).await, ["the lost answer"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_conversation_is_taken_over_and_handed_back() {
    let (site, browser, url) = signed_in().await;
    let ann = site.talk("hi", "hello").await;
    browser.page.goto(&format!("{url}/console#/conversations?{ANN}")).await.unwrap();
    browser.click("@take-over").await;
    browser.sees(".top", "Taken over").await;
    ann.say("is anyone there?").await;
    browser.sees("@line", "is anyone there?").await;
    browser.enter("@reply", "Yes, this is Sam").await;
    browser.sees("@line", "Yes, this is Sam").await;
    browser.click("@hand-back").await;
    browser.sees("@take-over", "Take over").await;
    site.talk("thanks", "any time").await;
    assert_eq!(ann.seen(), ["hello", "Yes, this is Sam", "any time"]);
    assert_eq!(site.model.prompts().len(), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_persons_data_is_downloaded_and_erased() {
    let (site, browser, url) = signed_in().await;
    site.talk("my secret", "noted").await;
    browser.page.goto(&format!("{url}/console#/conversations?{ANN}")).await.unwrap();
    browser.click("@line header a").await;
    browser.click("@export").await;
    let file = browser.folder.path().join("support-memory-ann.json");
    let saved = || std::fs::read_to_string(&file).ok();
    until("the download", async || saved().filter(|text| text.contains("my secret"))).await;
    browser.click("@erase").await;
    browser.click("@confirm").await;
    browser.sees("@found", "Nothing is stored").await;
    assert_eq!(site.get("person?agent=support&channel=memory&user=ann").await["conversations"], json!([]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn the_playground_talks_to_an_agent_until_the_operator_signs_out() {
    let (site, browser, url) = signed_in().await;
    go(&browser, "playground").await;
    browser.sees("@playground", "Open").await;
    let link = browser.run("return document.querySelector(arguments[0]).href", "[data-testid=playground]").await;
    browser.page.goto(link.as_str().unwrap()).await.unwrap();
    site.model.push("ready to help");
    browser.enter("@input", "testing").await;
    browser.sees("@assistant-message", "ready to help").await;

    browser.page.goto(&format!("{url}/console")).await.unwrap();
    let tokens = "return Object.keys(localStorage).filter((key) => /^channels:(admin|token):/.test(key)).length";
    assert_eq!(browser.run(tokens, ()).await, 2);
    browser.click("[title^='Sign'][title$='out']").await;
    assert_eq!(browser.run(tokens, ()).await, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn hostile_text_stays_text_on_every_page() {
    const HOSTILE: &str = r#""'><img class=bait src=x onerror=alert(1)><a class=bait href=javascript:alert(1)>&amp;#?"#;
    let (site, browser, _) = signed_in().await;
    let code = site.ask_refund(HOSTILE, json!({ HOSTILE: "pay \u{202e}evil" })).await;
    go(&browser, "approvals").await;
    browser.sees("@approval h3", HOSTILE).await;
    browser.sees("@approval pre", r"pay \u{202e}evil").await;
    site.model.push(HOSTILE);
    site.ok("POST", &format!("approvals/{code}/decision"), json!({ "approved": true, "by": { "id": HOSTILE } })).await;
    browser.sees("@decision", HOSTILE).await;

    let shows_as_text = async |target: &str| {
        browser.sees(target, HOSTILE).await;
        assert_eq!(browser.count(".bait").await, 0, "{target}");
    };
    go(&browser, "conversations").await;
    shows_as_text("@conversation").await;
    browser.click("@conversation").await;
    shows_as_text("[data-from=agent] .text").await;
    browser.run("document.querySelectorAll(arguments[0]).forEach((fold) => (fold.open = true))", "details").await;
    browser.sees("@call pre", "refunded {\"\\\"'><img class=bait").await;
    shows_as_text("@line header").await;
    browser.click("@line header a").await;
    shows_as_text("@found").await;

    site.park(HOSTILE, HOSTILE).await;
    for (page, target) in [("parked", "@parked blockquote"), ("messages", "@fate"), ("", "@fate")] {
        go(&browser, page).await;
        shows_as_text(target).await;
    }
    let markup = "try { document.body.innerHTML = arguments[0]; return 'taken' } catch { return 'refused' }";
    assert_eq!(browser.run(markup, HOSTILE).await, "refused");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_page_on_another_origin_can_neither_act_nor_frame() {
    const TRY: &str = r#"
        const [{ url, code, token }, done] = arguments;
        const decide = `${url}/api/admin/approvals/${code}/decision`;
        const post = { method: "POST", body: '{"approved":true}', credentials: "include" };
        const headers = { authorization: `Bearer ${token}` };
        const frame = Object.assign(document.createElement("iframe"), { src: `${url}/console` });
        const framed = new Promise((resolve) => (frame.onload = resolve));
        document.body.append(frame);
        Promise.allSettled([
            fetch(decide, { ...post, mode: "no-cors" }),
            fetch(decide, { ...post, headers }),
            fetch(`${url}/api/admin/approvals`, { credentials: "include" }),
            fetch(`${url}/metrics`, { headers }),
            framed,
        ]).then((all) => done(all.slice(1, 4).map(({ status }) => status)));
    "#;
    let (site, browser, url) = signed_in().await;
    let code = site.ask_refund("ann", json!({})).await;
    let other = serve(Router::new().route("/", get(async || Html("<!doctype html><body>")))).await;
    browser.page.goto(&other).await.unwrap();
    let tried = browser.page.execute_async(TRY, vec![json!({ "url": url, "code": code, "token": TOKEN })]).await;
    assert_eq!(tried.unwrap(), json!(["rejected", "rejected", "rejected"]));
    browser.page.enter_frame(0).await.unwrap();
    assert_eq!(browser.count("#shell").await, 0);

    // Events are handled in order, so a forged approval would have come before this.
    site.model.push("I cannot refund that");
    site.ok("POST", &format!("approvals/{code}/decision"), json!({ "approved": false })).await;
    site.get_when(&format!("approvals/{code}/decision"), "/approved", false).await;
    assert!(site.refunds.lock().is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn an_install_is_shown_and_removed_and_its_events_wait() {
    let (browser, (site, _app)) = (Chromium::start().await, crate::installs::hosting_site().await);
    let url = serve(site.runtime.router()).await;
    browser.page.goto(&Console::sign_in_link(&url, &TOKEN.into())).await.unwrap();
    go(&browser, "installs").await;
    browser.sees("main", "No install yet").await;
    crate::installs::install(&site, "acme").await;
    browser.sees("@install", "Working").await;
    browser.click("@install summary").await;
    browser.sees("@install", "<b>Hi</b>").await;
    browser.click("@remove").await;
    browser.click("@confirm").await;
    browser.sees("@install", "Being erased").await;
    go(&browser, "events").await;
    browser.sees("@event", "install.removed").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Chromium and chromedriver"]
async fn a_schedule_is_run_and_a_hand_over_is_ended() {
    let (site, browser, _) = signed_in().await;
    go(&browser, "duties").await;
    browser.sees("@room", "as service:desk").await;
    site.model.push("All is well.");
    browser.click("@schedule @run").await;
    assert_eq!(site.chat.room("staff", "bo").replies(1).await, ["All is well."]);

    site.model.push(Step::call("hand_over", json!({ "reason": "<b>A refund</b>" })));
    site.chat.dm("ann").say("a person, please").await;
    browser.sees("@hand-over", "<b>A refund</b>").await;
    browser.click("@hand-over @hand-back").await;
    browser.sees("main", "No conversation is with staff").await;
}

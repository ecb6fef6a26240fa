//! The `ai` package and Chromium as clients. Each scenario is a function in `clients/`, which steers the server by
//! printing a command and waiting for a line in return.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Command, Stdio};
use std::time::Duration;

use axum::Router;
use channels_core::agent::{ModelErrorKind, PromptMessage};
use channels_core::settings::Allow;
use channels_core::state::Log;
use channels_core::{Address, Button, ButtonStyle, Card, Channel, ChannelExt, File, Prompt, Select};
use channels_testkit::{Gate, ScriptedModel, Step, eventually};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::shop::shop;
use crate::site::{PREFIX, SECRET, Site, World, address, ann_and_bo, configured, token_of};

/// Does what the first word of the message says.
fn model(gate: Gate) -> ScriptedModel {
    let attempts = std::sync::atomic::AtomicUsize::new(0);
    let is_first = move || attempts.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 0;
    ScriptedModel::answering(move |prompt: &Prompt| {
        let asked = prompt.last_user_text();
        let (word, rest) = asked.split_once(' ').unwrap_or((&asked, ""));
        match word.to_lowercase().as_str() {
            _ if matches!(prompt.messages.last(), Some(PromptMessage::ToolResult { .. })) => Step::text("All done."),
            "say" => {
                let letters: Vec<char> = rest.chars().collect();
                Step::deltas(letters.chunks(7).map(String::from_iter), Duration::from_millis(5))
            }
            "slow" => Step::text("First **half").wait(&gate).then_text("**. Second half."),
            "read" => Step::text("Looking.").then_call("read_file", json!({ "path": rest })),
            "delete" => Step::call("delete_file", json!({ "path": rest })),
            "flaky" if is_first() => Step::text("Total: 4").pause(Duration::from_millis(300)).cut(),
            "flaky" => Step::text("It is 42."),
            "fail" if is_first() => Step::fail(ModelErrorKind::Rejected),
            _ => Step::text(format!("echo: {asked}")),
        }
    })
}

fn listen(at: SocketAddr) -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind(at).unwrap();
    listener.set_nonblocking(true).unwrap();
    let at = listener.local_addr().unwrap();
    (listener, at)
}

fn serve(runtime: &Runtime, listener: TcpListener, router: Router) {
    runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await });
}

/// A server on a runtime of its own, so that dropping both is a crash that cuts every connection.
fn boot(world: &World, web: Channel, listener: TcpListener) -> (Runtime, Site) {
    let runtime = Runtime::new().unwrap();
    let site = runtime.block_on(world.serve(web));
    serve(&runtime, listener, site.running.router());
    (runtime, site)
}

fn web(script: &str, shop: &str) -> Channel {
    let notice = "A **scripted** model answers here.";
    if script != "embed" {
        return ann_and_bo().notice(notice).into();
    }
    let settings = json!({ "anonymous": true, "jwt": { "secret": SECRET }, "embed": [shop], "notice": notice });
    configured(settings).unwrap().allow(Allow::Anyone)
}

/// What an operator does to a user's embedded chat.
async fn operate(site: &Site, command: &[&str]) {
    let control = site.running.control();
    let inbox = async |user: &str| -> Address {
        control.open_direct("support", "web", &Default::default(), &user.into()).await.unwrap()
    };
    match command {
        ["pause", user] => control.pause(&inbox(user).await).await.unwrap(),
        ["resume", user] => control.resume(&inbox(user).await).await.unwrap(),
        ["reply", "to", user, words @ ..] => {
            control.post(&inbox(user).await, words.join(" ").into(), &words.concat()).await.unwrap()
        }
        ["wait", "until", "it", "remembers", words @ ..] => {
            let holds = |payload: &[u8]| String::from_utf8_lossy(payload).contains(&words.join(" "));
            let is_remembered = || site.world.state.entries(Log::Memory).iter().any(|entry| holds(&entry.payload));
            eventually(is_remembered).await
        }
        _ => panic!("the script printed {command:?}"),
    }
}

async fn post_card_and_file(site: &Site) {
    let card = Card::new("Order <b>1042</b>")
        .field("Status", "Shipped")
        .button(Button::new("track", "Track").value("1042").style(ButtonStyle::Primary))
        .select(Select::new("track", "Another order").option("Order 7", "7"));
    let control = site.running.control();
    let dot = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    control.post(&address("ann"), File::new("dot.gif", "image/gif", &dot[..]).into(), "picture").await.unwrap();
    control.post(&address("ann"), card.into(), "card").await.unwrap();
    control.post(&address("ann"), File::new("label.html", "text/html", "<p>label").into(), "file").await.unwrap();
}

fn run(script: &str, scenario: &str) -> World {
    std::env::var("CHANNELS_NODE_MODULES").expect("CHANNELS_NODE_MODULES names a folder of npm packages");
    let gate = Gate::new();
    let world = World::new(model(gate.clone()));
    let [(listener, at), (shop_listener, shop_at)] = [(); 2].map(|()| listen(([127, 0, 0, 1], 0).into()));
    let (shop_url, shop_runtime) = (format!("http://localhost:{}", shop_at.port()), Runtime::new().unwrap());
    serve(&shop_runtime, shop_listener, shop(format!("http://{at}{PREFIX}")));
    let mut server = Some(boot(&world, web(script, &shop_url), listener));

    let mut node = Command::new("node")
        .arg(format!("{}/tests/web/clients/{script}.mjs", env!("CARGO_MANIFEST_DIR")))
        .args([&format!("http://{at}{PREFIX}"), scenario])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    for command in BufReader::new(node.stdout.take().unwrap()).lines().map(Result::unwrap) {
        let mut answer = String::new();
        match (command.as_str(), &server) {
            ("where is the shop", _) => answer.clone_from(&shop_url),
            (command, _) if let Some(user) = command.strip_prefix("token of ") => answer = token_of(user),
            ("open the gate", _) => gate.open(),
            ("crash", _) => server = None,
            ("start", None) => {
                world.state.restart();
                server = Some(boot(&world, web(script, &shop_url), listen(at).0));
            }
            ("post", Some((runtime, site))) => runtime.block_on(post_card_and_file(site)),
            ("post many", Some((runtime, site))) => runtime.block_on(async {
                for n in (0..100).map(|n| n.to_string()) {
                    site.running.control().post(&address("ann"), format!("Post {n}").into(), &n).await.unwrap();
                }
            }),
            (_, Some((runtime, site))) => runtime.block_on(operate(site, &Vec::from_iter(command.split(' ')))),
            (_, None) => panic!("the script printed {command:?} with no server"),
        }
        node.stdin.as_ref().unwrap().write_all(format!("{answer}\n").as_bytes()).unwrap();
    }
    assert!(node.wait().unwrap().success(), "{scenario} failed");
    world
}

macro_rules! scenarios {
    ($script:literal, $reason:literal: $($name:ident deletes $deletions:literal,)+) => {$(
        #[test]
        #[ignore = $reason]
        fn $name() {
            assert_eq!(run($script, stringify!($name)).deletions(), $deletions);
        }
    )+};
}

scenarios! { "ai", "needs Node and the ai package":
    ai_reads_text_and_tools deletes 0,
    ai_reads_one_answer_after_a_retried_step deletes 0,
    ai_resumes_a_reply deletes 0,
    ai_sends_approvals_and_agrees_with_the_history deletes 1,
}

scenarios! { "page", "needs Node, playwright-core and Chromium":
    the_page_renders_streamed_markdown deletes 0,
    the_page_keeps_hostile_text_as_text deletes 0,
    the_page_approves_a_call_after_a_crash deletes 1,
    the_page_resumes_after_a_reload_and_a_crash deletes 0,
    the_page_works_by_keyboard_and_on_a_phone deletes 0,
    the_page_retries_failures deletes 0,
    the_page_shows_cards_and_files deletes 0,
    the_page_loads_earlier_messages deletes 0,
}

scenarios! { "embed", "needs Node, playwright-core and Chromium":
    the_embedded_chat_goes_through_a_hand_over_and_back deletes 0,
    the_embedded_chat_withstands_the_pages_styles_by_keyboard_and_on_a_phone deletes 0,
    the_embedded_chat_follows_the_pages_sign_in deletes 0,
    the_embedded_chat_renews_a_token_but_sends_nothing_as_another_user deletes 0,
    the_embedded_chat_stays_out_of_other_origins deletes 0,
    the_page_lets_a_visitor_in_and_keeps_the_session deletes 0,
}

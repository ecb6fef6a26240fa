use channels_agent::adapter::{Call, Failure};
use channels_testkit::{Fault, Gate, Op, ScriptedModel, Step};

use super::super::events::{silent, unsent};
use super::*;

#[tokio::test(start_paused = true)]
async fn each_install_has_its_own_instructions_model_tools_memory_and_usage() {
    let (world, diary, fast) =
        (world(), Diary::default(), ScriptedModel::answering(|_| Step::text("quick").usage(5, 2)));
    let agent = host(&world).instructions("Be kind.").install_responder("fast", fast.clone());
    let agent = agent.tools(["ls", "cat", "rm"].map(|name| diary.tool(name))).install_tools(["ls", "cat"]);
    let server = start(&world, agent).await;
    let own = with_token("acme").instructions("Sell anvils.").model("fast").tools(["cat"]);
    let info = server.admin().put_install("support", "acme", own).await.unwrap();
    assert_eq!(
        (&*info.webhook, &*info.settings),
        ("/api/agents/support/channels/acme/webhook", &["token".to_owned()][..])
    );
    let (at_acme, at_zeta) = (platform("acme").dm("ann"), add(&server, "zeta").await.dm("ann"));

    say(&server, "acme", &at_acme, "one").await;
    say(&server, "zeta", &at_zeta, "two").await;
    assert_eq!([at_acme.seen(), at_zeta.seen()], [["quick"], ["ok"]]);
    let (acme, zeta) = (fast.prompts().remove(0), world.prompt());
    assert_eq!((tool_names(&acme), tool_names(&zeta)), (vec!["cat"], vec!["ls", "cat"]));
    assert_eq!([texts(&acme), texts(&zeta)], [["one"], ["two"]]);
    assert!(format!("{acme:?}").contains(r"Be kind.\n\nSell anvils.") && !format!("{zeta:?}").contains("anvils"));
    let query = SeriesQuery { channel: Some("acme".into()), ..SeriesQuery::default() };
    let used = server.admin().series(query).await.unwrap().total;
    assert_eq!((used.turns, used.tokens.input, used.tokens.output), (1, 5, 2));
}

#[tokio::test(start_paused = true)]
async fn every_instance_follows_even_with_the_bus_down_and_a_restart_keeps_them() {
    let world = world();
    let (first, second) = (start(&world, host(&world)).await, start(&world, host(&world)).await);
    world.state.set_bus_down(true);
    let ann = add(&first, "acme").await.dm("ann");
    say(&second, "acme", &ann, "one").await;

    first.admin().put_install("support", "acme", with_token("rotated")).await.unwrap();
    pass(16.0).await;
    let rotated = platform("rotated").dm("ann");
    // This platform numbers its messages from the start again.
    rotated.message("");
    say(&second, "acme", &rotated, "two").await;
    assert_eq!((ann.seen().len(), rotated.seen().len()), (1, 1));

    drop(first);
    world.crash(second).await;
    let third = start(&world, host(&world)).await;
    third.admin().put_install("support", "acme", Install::on("memory").instructions("New.")).await.unwrap();
    say(&third, "acme", &rotated, "three").await;
    assert_eq!(texts(&world.prompt()), ["one", "ok", "two", "ok", "three"]);
    assert_eq!(holding(&world.state, "rotated").await, [""; 0], "the token is stored in the clear");
}

#[tokio::test(start_paused = true)]
async fn a_turn_outlasts_a_change_and_a_crash() {
    let (world, gate) = (world(), Gate::new());
    let server = start(&world, host(&world)).await;
    let ann = add(&server, "acme").await.dm("ann");
    world.model.push(Step::new().wait(&gate).then_text("first")).push(Step::hang());
    say(&server, "acme", &ann, "one").await;
    server.admin().put_install("support", "acme", Install::on("memory").instructions("Newer.")).await.unwrap();
    gate.open();
    settle().await;
    say(&server, "acme", &ann, "two").await;
    assert!(format!("{:?}", world.prompt()).contains("Newer."));
    world.crash(server).await;
    let _server = start(&world, host(&world)).await;
    assert_eq!(ann.replies(2).await, ["first", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_token_disables_only_its_install_and_the_application_hears_of_it_once() {
    let (world, (_app, events)) = (world(), silent().await);
    let start = || server(&world, host(&world)).events(events.clone().topics([Topic::Install])).start();
    let (first, _second) = (start().await.unwrap(), start().await.unwrap());
    platform("bad").inject(Op::Start, Fault::fail(Failure::Credentials).always());
    platform("slow").inject(Op::Start, Fault::hang().always());
    let bad = first.admin().put_install("support", "bad", with_token("bad")).await.unwrap();
    assert_eq!((bad.status, bad.problem.is_some()), (InstallStatus::Failed, true));
    let slow = first.admin().put_install("support", "slow", with_token("slow")).await.unwrap();
    assert_eq!(slow.status, InstallStatus::Starting);
    let ann = add(&first, "good").await.dm("ann");

    let third = start().await.unwrap();
    say(&third, "good", &ann, "hi").await;
    assert_eq!((post(&third, "bad", &ann, "hi").await, post(&third, "none", &ann, "hi").await), (503, 404));
    let health = third.router().oneshot(Request::get("/healthz").body(Body::empty()).unwrap()).await.unwrap();
    assert_eq!((ann.seen().len(), health.status().as_u16()), (1, 200));

    let mended = third.admin().put_install("support", "bad", with_token("mended")).await.unwrap();
    assert_eq!(mended.status, InstallStatus::Working);
    third.admin().remove_install("support", "bad").await.unwrap();
    pass(120.0).await;
    let events = unsent(&third).await;
    let of_bad = events.iter().filter(|event| event.body["data"]["id"] == "bad");
    let mut kinds = Vec::from_iter(of_bad.map(|event| event.body["type"].as_str().unwrap()));
    kinds.sort_unstable();
    assert_eq!(kinds, ["install.added", "install.changed", "install.failed", "install.removed"]);
}

#[tokio::test(start_paused = true)]
async fn another_key_disables_the_installs_and_loses_none() {
    let world = world();
    let ann = add(&start(&world, host(&world)).await, "acme").await.dm("ann");
    let other = |settings: &mut channels_agent::ServerSettings| settings.encryption_key = Some("ab".repeat(32).into());
    let wrong = world.server(host(&world)).configure(other).start().await.unwrap();
    let info = wrong.admin().install("support", "acme").await.unwrap();
    assert!(info.status == InstallStatus::Failed && info.problem.unwrap().contains("CHANNELS_ENCRYPTION_KEY"));
    drop(wrong);
    say(&start(&world, host(&world)).await, "acme", &ann, "hi").await;
    assert_eq!(ann.seen(), ["ok"]);
}

#[tokio::test(start_paused = true)]
async fn removal_erases_all_of_one_customer_across_a_crash_and_frees_the_id() {
    let (world, diary) = (world(), Diary::default());
    let agent = || host(&world).tool(diary.tool("rm").require_approval()).install_tools(["rm"]);
    let server = start(&world, agent()).await;
    let (acme, kept) = (add(&server, "acme").await, add(&server, "acme2").await.dm("ann"));
    say(&server, "acme2", &kept, "keep this").await;
    world.model.push("ok").push(call("rm", "private")).push("private").push(Step::hang());
    acme.inject(Call::Post, Fault::fail(Failure::Rejected).in_thread(&acme.dm("cy")).always());
    for person in ["ann", "bo", "cy", "di"] {
        say(&server, "acme", &acme.dm(person), "private").await;
    }
    assert_eq!(server.control().parked(None, 9).await.unwrap().len(), 1);

    server.admin().remove_install("support", "acme").await.unwrap();
    assert_eq!(post(&server, "acme", &acme.dm("ann"), "hi").await, 404);
    let early = server.admin().put_install("support", "acme", with_token("next")).await;
    assert!(matches!(early, Err(AdminError::Unavailable(_))));
    let (asked, calls) = (world.model.prompts().len(), acme.calls().len());
    world.crash(server).await;
    let server = start(&world, agent()).await;
    pass(60.0).await;
    assert_eq!(holding(&world.state, "private").await, [""; 0]);
    assert_eq!((world.model.prompts().len(), acme.calls().len()), (asked, calls));
    assert!(world.stored().contains("keep this"));
    assert!(matches!(server.admin().install("support", "acme").await, Err(AdminError::NotFound(_))));

    say(&server, "acme", &add(&server, "acme").await.dm("ann"), "afresh").await;
    assert_eq!(texts(&world.prompt()), ["afresh"]);
}

#[tokio::test(start_paused = true)]
async fn one_instance_holds_an_installs_socket_and_closes_it_at_removal() {
    let (world, chat) = (world(), MemoryAdapter::builder().listener(true).build());
    PLATFORMS.with_borrow_mut(|all| all.insert("acme".to_owned(), chat.clone()));
    let (first, second) = (start(&world, host(&world)).await, start(&world, host(&world)).await);
    for _ in 0..2 {
        add(&first, "acme").await;
        settle().await;
        assert_eq!(chat.listening(), 1);
    }
    first.shutdown().await;
    settle().await;
    assert_eq!(chat.listening(), 1);
    second.admin().remove_install("support", "acme").await.unwrap();
    settle().await;
    assert_eq!(chat.listening(), 0);
}

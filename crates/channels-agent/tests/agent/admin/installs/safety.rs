use super::*;

#[tokio::test(start_paused = true)]
async fn a_customer_gets_only_what_is_offered_and_what_is_refused_is_not_stored() {
    let (world, diary) = (world(), Diary::default());
    let wide =
        InstallAdapter::new(FACTORY, ["token", "api_url", "extra"]).named("wide").trusted(["https://eu.example"]);
    let server = start(&world, host(&world).installs(wide).adapter(world.chat.clone()).tool(diary.tool("rm"))).await;
    let wide = |key: &str, value: Value| Install::on("wide").set("token", "t").set(key, value);
    let cases = [
        ("a", Install::on("memory"), "the token is not set"),
        ("a", Install::on("slack"), "adapter: \"slack\" is not offered"),
        ("a", with_token("t").set("api_url", "https://eu.example"), "\"api_url\" is not accepted"),
        ("a", with_token("t").set("pacing", false), "\"pacing\" is not accepted"),
        ("a", with_token("t").model("openai/gpt"), "model: "),
        ("a", with_token("t").tools(["rm"]), "tools: \"rm\" is not offered"),
        ("a", with_token("t").instructions("x".repeat(70_000)), "instructions: is larger"),
        ("a", wide("token", json!(7)), "settings.token: invalid type"),
        ("a", wide("api_url", json!("https://eu.example.other.example")), "`trusted`"),
        ("a", wide("api_url", json!("other.example")), "`trusted`"),
        ("a", wide("extra", json!([{ "keys": " HT\tTP:other.example" }])), "`trusted`"),
        ("a", wide("extra", json!({ "key_file": "notes.txt" })), "`trusted`"),
        ("a", wide("extra", json!("file:///notes.txt")), "`trusted`"),
        ("a/b", with_token("t"), "an install's id must be"),
        ("", with_token("t"), "an install's id must be"),
        ("memory", with_token("t"), "a channel of its own"),
    ];
    for (id, install, words) in cases {
        let refusal = server.admin().put_install("support", id, install).await.unwrap_err();
        assert!(matches!(&refusal, AdminError::Invalid(why) if why.contains(words)), "{refusal}, not {words}");
    }
    assert!(server.admin().installs("support", None, 9).await.unwrap().items.is_empty());

    server.admin().put_install("support", "a", wide("api_url", json!("https://eu.example/"))).await.unwrap();
    let moved = server.admin().put_install("support", "a", with_token("t")).await.unwrap_err();
    assert!(moved.to_string().contains("this install is on wide"));
    server.admin().put_install("support", "b", with_token("${PATH}")).await.unwrap();
    assert!(!platform("${PATH}").calls().is_empty(), "the token is taken as it is written");
}

#[tokio::test(start_paused = true)]
async fn an_install_with_tools_must_say_who_may_use_it() {
    let (world, diary) = (world(), Diary::default());
    let open = MemoryAdapter::builder().open_to_strangers(true).build();
    PLATFORMS.with_borrow_mut(|all| all.insert("t".to_owned(), open));
    let agent = host(&world).installs(InstallAdapter::new(FACTORY, ["token", "allow"]).named("open"));
    let server = start(&world, agent.tool(diary.tool("rm")).install_tools(["rm"])).await;
    let install = Install::on("open").set("token", "t");
    let refusal = server.admin().put_install("support", "a", install.clone()).await.unwrap_err();
    assert!(refusal.to_string().contains("set `allow`"));
    server.admin().put_install("support", "a", install.set("allow", ["ann"])).await.unwrap();
    for person in ["ann", "bo"] {
        say(&server, "a", &platform("t").dm(person), person).await;
    }
    assert_eq!(world.asked(), ["ann"]);
}

#[tokio::test(start_paused = true)]
async fn a_removal_never_erases_a_channel_of_the_agents_own() {
    let world = world();
    let server = start(&world, host(&world)).await;
    add(&server, "acme").await;
    world.crash(server).await;
    let server = start(&world, host(&world).adapter(world.chat.clone().named("acme"))).await;
    world.chat.dm("ann").say("a keepsake").await;
    settle().await;
    let refusal = server.admin().remove_install("support", "acme").await.unwrap_err();
    assert!(refusal.to_string().contains("rename that channel"), "{refusal}");
    pass(120.0).await;
    assert!(!holding(&world.state, "a keepsake").await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_mistake_in_the_offer_is_named_at_start_up() {
    let world = world();
    let key = |agent: AgentBuilder| agent.build().unwrap_err().key.unwrap();
    let misspelt = InstallAdapter::new(FACTORY, ["tokn"]).named("x");
    assert_eq!(key(host(&world).installs(misspelt)), "installs.adapters.x.accept");
    assert_eq!(key(host(&world).install_tools(["rm"])), "installs.tools");
    let guarded = Diary::default().tool("rm").only_for(["ann"]);
    assert_eq!(key(host(&world).tool(guarded).install_tools(["rm"])), "installs.tools");
    assert_eq!(key(host(&world).runs_per_install(0)), "installs.max_concurrent_runs");
    let unkeyed = world.server(host(&world)).start().await.err().unwrap();
    assert!(unkeyed.message.starts_with("CHANNELS_ENCRYPTION_KEY is not set"));
}

//! `init`, `connect` and `doctor`, by flags.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use channels_adapter_github::fake::FakeGitHub;
use channels_adapter_slack::fake::{APP_TOKEN, BOT_TOKEN};
use channels_adapter_telegram::fake::Chat;
use serde_json::Value;

use crate::support::*;

/// The binary in an empty folder, with the fakes' addresses in the shell's variables.
struct NewUser(World);

impl NewUser {
    async fn new() -> Self {
        let mut world = World::new().await;
        world.folder = Folder::new();
        Self(world)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.folder.channels(&line.split(' ').collect::<Vec<_>>());
        command.env("TELEGRAM_API_BASE_URL", self.0.telegram.url());
        command.env("SLACK_API_URL", format!("{}/api", self.0.slack.url()));
        command
    }

    async fn run(&self, code: i32, line: &str) -> String {
        Process::ends_with(code, &mut self.command(line)).await
    }

    async fn init(&self, more: &str) -> String {
        self.run(0, &format!("init --model custom/mock --model-url {}/v1 {more}", self.0.mock.url)).await
    }

    fn read(&self, name: &str) -> String {
        self.0.folder.read(name)
    }
}

#[tokio::test]
async fn from_an_empty_folder_to_a_reply() {
    let user = NewUser::new().await;
    let World { telegram, folder, .. } = &user.0;
    assert_has(
        &user.init("--adapter telegram --adapter web -c bot/a.toml").await,
        "channels connect telegram --config bot/a.toml",
    );
    assert_eq!(folder.path().join("bot/.env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(user.read("bot/.gitignore"), ".env\nchannels.db*\n");
    assert_has(&user.run(2, "serve -c bot/a.toml").await, "`channels connect telegram`");
    assert_has(&user.run(1, "doctor -c bot/a.toml").await, "Fix: Run `channels connect telegram`");

    let mut connect = user.command("-c bot/a.toml connect Telegram --set TELEGRAM_BOT_TOKEN");
    let said = Process::ends_with(0, connect.env("TELEGRAM_BOT_TOKEN", telegram.token())).await;
    assert_has(&said, "Connected telegram: @acme_bot, polling");
    assert_has(&said, "`allow`");
    assert_lacks(&said, telegram.token());
    let report = user.run(0, "doctor -c bot/a.toml").await;
    assert!(report.lines().all(|line| line.starts_with("ok  ")), "{report}");
    assert_has(&report, "assistant/model: custom/mock answers");

    let _server = Server::start(&mut user.command("serve -c bot/a.toml --listen 127.0.0.1:0")).await;
    telegram.queue(telegram.say(Chat::private(501), 501, "hello"));
    until("a reply", || telegram.replies(Chat::private(501)).iter().any(|it| it.text == answer_to("hello"))).await;
    let report = user.run(0, "doctor -c bot/a.toml").await;
    assert_has(&report, "which a server is using");
    assert_has(&report, "ok    assistant/web: one owner");
    assert_lacks(&report, "#token");
}

#[tokio::test]
async fn init_replaces_nothing_unasked_and_writes_nothing_on_a_mistake() {
    let user = NewUser::new().await;
    for (line, expected) in [
        ("init", "there is no terminal to ask in; pass --model"),
        ("init --model opnai/x", "Did you mean \"openai\""),
        ("init --model custom/x", "url"),
        ("init --model openai/x --adapter slak", "did you mean `slack`"),
        ("init --model openai/x --agent a.b", "the agent id"),
        ("connect slack", "`channels init`"),
    ] {
        assert_has(&user.run(2, line).await, expected);
    }
    assert_eq!(user.0.folder.path().read_dir().unwrap().count(), 0);

    user.0.folder.write("channels.toml", "# mine").write(".env", "MINE=1").write(".gitignore", "target\r\n.env");
    assert_has(&user.run(2, "init --model openai/x").await, "--force");
    assert_eq!(user.read("channels.toml"), "# mine");
    user.run(0, "init --model openai/x --set OPENAI_API_KEY=sk-1 --force").await;
    assert_eq!(
        [user.read(".env"), user.read(".gitignore")],
        ["MINE=1\nOPENAI_API_KEY=sk-1\n", "target\r\n.env\r\nchannels.db*\r\n"]
    );
    assert_has(&user.run(0, "check").await, "Agent assistant: openai/x; web");
}

#[tokio::test]
async fn a_wrong_or_missing_token_is_reported_and_nothing_is_written() {
    let user = NewUser::new().await;
    user.init("--adapter web").await;
    let before = [user.read("channels.toml"), user.read(".env")];
    assert_has(&user.run(2, "connect telegram").await, "no terminal to ask in; pass --set TELEGRAM_BOT_TOKEN=VALUE");
    let error = user.run(1, "connect telegram --set TELEGRAM_BOT_TOKEN=1:wrong --public-url https://bot.example").await;
    assert_has(&error, "401: Unauthorized. Check TELEGRAM_BOT_TOKEN");
    assert_has(&error, "Nothing was written");
    assert_has(&user.run(2, "connect slack --set SLACK_APP=new").await, "takes one of link, api, existing");
    assert_eq!([user.read("channels.toml"), user.read(".env")], before);
    assert_eq!(user.0.folder.path().read_dir().unwrap().count(), 3);
}

#[tokio::test]
async fn files_saved_on_windows_keep_their_form_and_their_comments() {
    let user = NewUser::new().await;
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let settings =
        "# Ours\n[server]\npublic_url = 'https://old.example' # the proxy\n\n[agents.a] # first\nmodel = 'ollama/x'\n";
    let variables =
        "# Keys\nNOTE=\"one\nSLACK_BOT_TOKEN=two\"\nexport SLACK_BOT_TOKEN='xoxb # old' # it's Ann's\nLAST=1";
    user.0.folder.write("channels.toml", windows(settings)).write("real.env", windows(variables));
    std::os::unix::fs::symlink("real.env", user.0.folder.path().join(".env")).unwrap();
    let answers = format!("--set SLACK_BOT_TOKEN={BOT_TOKEN} --set SLACK_APP_TOKEN={APP_TOKEN} --set TYPO=1");
    let mut connect = user.command(&format!("connect slack {answers} --public-url https://new.example"));
    let said = Process::ends_with(0, connect.env("SLACK_BOT_TOKEN", "xoxb-stale")).await;
    assert_has(&said, "--set TYPO was not used");
    assert_has(&said, "Unset SLACK_BOT_TOKEN in your shell");

    let settings = settings.replace("'https://old.example'", "\"https://new.example\"");
    assert_eq!(user.read("channels.toml"), windows(&format!("{settings}\n[agents.a.adapters.slack]\n")));
    let variables = variables.replace("'xoxb # old'", BOT_TOKEN);
    assert_eq!(user.read("real.env"), windows(&format!("{variables}\nSLACK_APP_TOKEN={APP_TOKEN}\n")));
}

#[tokio::test]
async fn any_value_comes_back_as_it_was_given() {
    let (user, mut random) = (NewUser::new().await, fastrand::Rng::with_seed(7));
    let pieces =
        ["a", "é", "語", " ", "\t", "\n", "\\", "\\n", "'", "\"", "$", "${PATH}", "#", " #", "=", "`", "\u{1b}"];
    for _ in 0..12 {
        let middle: String = (0..24).filter_map(|_| random.choice(pieces)).collect();
        let value = format!("<{middle}\\");
        let mut init = user.command("init --force --model openai/x --set OPENAI_API_KEY");
        Process::ends_with(0, init.env("OPENAI_API_KEY", &value)).await;
        user.0.folder.write(
            "channels.toml",
            format!(
                "[agents.a]\nmodel = {{ id = 'custom/m', url = '{}/v1' }}\ninstructions = '${{OPENAI_API_KEY}}'\n\
             thread_context.add_system_message = false",
                user.0.mock.url
            ),
        );
        Process::typed_into(0, &mut user.command("chat"), "hi\n").await;
        assert_eq!(user.0.mock.prompts().pop().unwrap()["messages"][0]["content"], value);
    }
    assert_eq!(user.read(".env").lines().count(), 1);
}

#[tokio::test]
async fn a_second_channel_of_a_kind_never_takes_the_firsts_variables() {
    let user = NewUser::new().await;
    let (token, agent) = (user.0.telegram.token(), "model = 'ollama/x'");
    let file =
        format!("[agents.a]\n{agent}\nadapters = {{ telegram = {{ bot_token = '{token}' }} }}\n[agents.b]\n{agent}");
    user.0.folder.write("channels.toml", file);
    assert_has(&user.run(2, "connect telegram").await, "--agent with one of a, b");
    assert_has(&user.run(2, "connect telegram --agent b").await, "would share its variables");
    assert_has(&user.run(2, "connect telegram --agent a --set TELEGRAM_BOT_TOKEN=1:x").await, "change them there");
    user.run(0, "connect telegram --agent a").await;
    user.run(0, "connect web --agent a").await;
    user.run(0, "connect web --agent b").await;
    assert_has(&user.run(0, "check").await, "Agent a: ollama/x; telegram, web\nAgent b: ollama/x; web");
}

#[tokio::test]
async fn a_manifest_goes_through_the_browser_and_only_its_own_redirect_is_taken() {
    let (user, github) = (NewUser::new().await, FakeGitHub::start().await.unwrap());
    let origin = github.world().origin.clone();
    let name = "\"><script>&amp;";
    user.0.folder.write("channels.toml", format!("[agents.a]\nmodel = 'ollama/x'\nname = '{name}'"));
    user.0.folder.write(".env", format!("GITHUB_API_URL={origin}/api/v3"));
    let mut connect = Process::spawn(&mut user.command("connect github --callback-port 0"));
    let link =
        eventually("a link", async || Some(connect.log().split_once("Open ")?.1.lines().next()?.to_owned())).await;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let get = async |url: String| client.get(url).send().await.unwrap();
    assert_eq!(get(link.replace("state=", "state=0")).await.status(), 403);

    let page = get(link).await.text().await.unwrap();
    let attribute = |name: &str| {
        let text = page.split_once(&format!("{name}=\"")).unwrap().1.split('"').next().unwrap();
        text.replace("&quot;", "\"").replace("&lt;", "<").replace("&amp;", "&")
    };
    let manifest: Value = serde_json::from_str(&attribute("value")).unwrap();
    assert_eq!(manifest["name"], name);
    let state = attribute("action").strip_prefix(&format!("{origin}/settings/apps/new?state=")).unwrap().to_owned();
    let (back, code) = (manifest["redirect_url"].as_str().unwrap(), github.world().create_app(&manifest).unwrap());
    assert_eq!(get(format!("{back}?code=forged&state=guess")).await.status(), 403);
    assert_eq!(get(format!("{back}?code={code}&state={state}")).await.status(), 200);
    assert_eq!(connect.exit_code().await, Some(0));
    assert_has(&connect.stdout(), "/apps/acme/installations/new");
    assert_has(&user.run(0, "check").await, "Agent a: ollama/x; github");
}

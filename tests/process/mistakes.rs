//! Files and flags that are wrong.

use crate::support::{Folder, Process, assert_has, assert_lacks};

const MODEL: &str = "model = 'ollama/qwen3'";
const SECRET: &str = "Hush-0123456789/\"Tail";

/// A file whose lines from the fourth on are `lines`.
fn file(lines: &str) -> String {
    format!("[agents.a]\n{MODEL}\nadapters.site.type = 'web'\n{lines}\n")
}

async fn error(command: &str, code: i32, text: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    let mut command = folder.write("channels.toml", text).channels(&[command]);
    Process::ends_with(code, command.env("SECRET", SECRET)).await
}

#[tokio::test]
async fn a_mistake_names_its_line_and_key_and_what_is_nearest() {
    let cases = [
        ("instrutions = 'x'", "4: agents.a.instrutions: unknown key; did you mean `instructions`?"),
        ("Max_Steps = 3", "4: agents.a.Max_Steps: unknown key; did you mean `max_steps`?"),
        ("[sever]", "4: sever: unknown key; did you mean `server`?"),
        ("[server]\n\nport = 80", "6: server.port: unknown key; expected one of `"),
        ("[state]\nuri = 'x'", "5: state.uri: unknown key; did you mean `url`?"),
        ("concurrency = 'debonce'", "4: agents.a.concurrency: unknown value \"debonce\"; did you mean `debounce`?"),
        ("disable = ['mentions']", "4: agents.a.disable: unknown value \"mentions\"; did you mean `mention`?"),
        ("thread_context.max_mesages = 1", "max_mesages: unknown key; did you mean `max_messages`?"),
        ("phrases.de.stoped = 'x'", "4: agents.a.phrases.de.stoped: unknown key; did you mean `stopped`?"),
        ("max_steps = '3'", "4: agents.a.max_steps: expected a whole number"),
        ("max_steps = -1", "4: agents.a.max_steps: expected a whole number"),
        ("max_steps = 0", "4: agents.a.max_steps: must be more than zero"),
        ("max_steps = 99999999999999999999", "4: agents.a.max_steps: this number is out of range"),
        ("model_timeout = 30", "4: agents.a.model_timeout: expected a duration in quotes"),
        ("inline_media = [\n'image/*',\n7]", "6: agents.a.inline_media[1]: expected text in quotes"),
        ("instructions_file = 'gone.md'", "4: agents.a.instructions_file: cannot read gone.md"),
        ("instructions = 'x'\ninstructions_file = 'x'", "5: agents.a.instructions_file: set this or `instructions`"),
        ("\nname = '${NOT_SET}'", "5: agents.a.name: the variable NOT_SET is not set"),
        ("name = '${OPEN'", "4: agents.a.name: expected a variable's name"),
        ("remote = 'http://127.0.0.1:1'", "4: agents.a.remote: set this or `model`, not both"),
        (
            "remote = { url = 'x', repetable = true }",
            "4: agents.a.remote.repetable: unknown key; did you mean `repeatable`?",
        ),
        ("transcribe = 'whisper-1'", "4: agents.a.transcribe: expected \"openai/MODEL\""),
        ("[agents.b]\nmodel = ['ollama/a', { id = 'ollama/b', ur = 'x' }]", "ur: unknown key; did you mean `url`?"),
        ("[agents.b]\nmodel = ['ollama/a', 'groq/b']", "5: agents.b.model: GROQ_API_KEY is not set"),
        ("[agents.b]\nmodel = []", "5: agents.b.model: the list of models is empty"),
        ("mcp.crm = { url = 'http://127.0.0.1:1', oauth = { scope = [] } }", "did you mean `scopes`?"),
        ("name = Support", "4: not valid TOML"),
        ("name = “Support”", "the line has curly quotes"),
        ("name\u{a0}= 'Support'", "the line has a no-break space"),
        (MODEL, "4: not valid TOML: duplicate key"),
        ("[agents.a.adapters.slak]", "4: agents.a.adapters.slak.type: unknown adapter \"slak\"; did you mean `slack`?"),
        ("[agents.a.adapters.slack]", "4: agents.a.adapters.slack: SLACK_BOT_TOKEN is not set"),
        ("[agents.a.adapters.slack]\npaceing = true", "5: agents.a.adapters.slack.paceing: unknown key; did you mean"),
        ("[agents.a.adapters.slack]\nbot-token = 'x'", "did you mean `bot_token`?"),
        ("[agents.a.adapters.slack]\npacing = 'no'", "5: agents.a.adapters.slack.pacing: expected true or false"),
        ("[agents.a.adapters.telegram]\nmode = 'poll'", "did you mean `polling`?"),
        ("[agents.a.adapters.telegram]\nallow = '501'", "A list, in [brackets], is valid too"),
        ("[agents.a.adapters.telegram]\nbot_token = 'x'", "5: agents.a.adapters.telegram.bot_token: "),
        ("[agents.a.mcp.ops]\ncomand = ['x']", "5: agents.a.mcp.ops.comand: unknown key; did you mean `command`?"),
        ("[agents.a.mcp.ops]", "4: agents.a.mcp.ops"),
        ("[agents.b]", "4: agents.b.model: the agent b needs a model"),
        ("[agents.b]\nmodel = 'opnai/x'", "5: agents.b.model: unknown model provider \"opnai\". Did you mean"),
        ("[agents.b]\nmodel = 'openai/x'", "OPENAI_API_KEY"),
        ("[agents.b.model]\nid = 'ollama/x'\ntemp = 1", "6: agents.b.model.temp: unknown key; did you mean"),
        ("[agents.b]\nmodel = 'ollama/x'", "4: agents.b.adapters: the agent b has no adapter"),
        ("[[agents.b]]", "4: agents.b: expected a table"),
    ];
    for (lines, expected) in cases {
        let error = error("check", 2, file(lines)).await;
        assert!(error.starts_with("error: channels.toml:"), "{error}");
        assert_has(&error, expected);
    }
}

#[tokio::test]
async fn a_mistake_found_at_start_up_names_its_line_too() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let listen = "[server]\nlisten = '127.0.0.1:0'";
    let cases = [
        (format!("{listen}\n[state]\nurl = 'mongodb://u:${{SECRET}}@db'"), "channels.toml:7: state.url: this build"),
        (format!("adapters.site.cors.origins = ['${{SECRET}}']\n{listen}"), ":4: agents.a.adapters.site.cors: "),
        (
            format!("[server]\nlisten = '{}'", taken.local_addr().unwrap()),
            "channels.toml:5: server.listen: cannot listen",
        ),
    ];
    for (lines, expected) in cases {
        let error = error("serve", 1, file(&lines)).await;
        assert_has(&error, expected);
        assert_lacks(&error, "0123456789");
    }
}

#[tokio::test]
async fn a_secret_in_the_wrong_place_is_not_repeated() {
    for lines in [
        "max_steps = '${SECRET}'",
        "concurrency = '${SECRET}'",
        "tool_timeout = '${SECRET}'",
        "disable = ['${SECRET}']",
        "instructions_file = '${SECRET}'",
        "adapters.other.type = '${SECRET}'",
        "adapters.site.allow = '${SECRET}'",
        "[agents.b]\nmodel = '${SECRET}'",
        "mcp.ops.headers = 'Bearer Hush-0123456789'",
        "adapters.slack.bot_token = Hush-0123456789",
    ] {
        let error = error("check", 2, file(lines)).await.to_lowercase();
        ["hush", "0123456789", "tail"].iter().for_each(|part| assert_lacks(&error, part));
    }
}

#[tokio::test]
async fn an_unusable_file_gets_its_cause() {
    assert_has(&error("check", 2, "").await, "channels.toml: there is no agent");
    let utf16: Vec<u8> = "\u{feff}[server]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_has(&error("check", 2, utf16).await, "UTF-8");
    assert_has(&error("check", 2, format!("a = {}", "[".repeat(100_000))).await, "channels.toml:1: not valid TOML");

    let folder = Folder::new();
    assert_has(&Process::ends_with(2, &mut folder.channels(&["check", "-c", "x.toml"])).await, "cannot read x.toml");
    folder.write(".env", "A=1\n\nTOKEN=Hush 0123456789\n");
    let error = Process::ends_with(2, &mut folder.channels(&["check"])).await;
    assert_has(&error, ".env:3: expected NAME=value");
    assert_lacks(&error, "Hush");
}

#[tokio::test]
async fn flags_that_stand_in_for_a_file_are_refused_beside_one() {
    let folder = Folder::new();
    folder.write("channels.toml", file(""));
    for [flag, value] in [["--model", "ollama/x"], ["--adapter", "web"]] {
        let error = Process::ends_with(2, folder.serve().args([flag, value])).await;
        assert_has(&error, &format!("{flag} is for serving with no file, but channels.toml is in use"));
    }
}

#[tokio::test]
async fn no_damage_to_a_file_causes_a_panic() {
    let clean: Vec<char> =
        file("name = 'é${SECRET}'\ndisable = ['action']\nphrases.de.deny = 'Nein'").chars().collect();
    let marks: Vec<char> = "[]{}.=,'\"$\n é0".chars().collect();
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for _ in 0..100 {
        let mut text = clean.clone();
        text[random.usize(..clean.len())] = marks[random.usize(..marks.len())];
        let text = String::from_iter(text);
        let output = folder.write("channels.toml", &text).channels(&["check"]).env("SECRET", SECRET).output().unwrap();
        let is_explained = output.status.code() == Some(2) && output.stderr.starts_with(b"error: channels.toml");
        assert!(output.status.success() || is_explained, "{text}\n{output:?}");
    }
}

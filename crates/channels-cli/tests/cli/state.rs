//! `channels state export` and `import`.

use std::io::Write;
use std::process::{Command, Stdio};

use channels_agent::adapter::Call;
use channels_agent::prelude::*;
use channels_agent::{Runtime, open_state};
use channels_testkit::state_suite::exported;
use channels_testkit::{Fault, MemoryAdapter, ScriptedModel, Step, eventually};
use serde_json::{Value, json};

/// Format 1, with a line of each kind. It must import in every release.
const SAMPLE: &str = r#"{"channels_state":1}
{"conversation":{"key":{"channel":"a/b","install":"","thread":"t\u0000"},"followed":true,"lock":"room","due":0,"interrupted":true,"last_event":3,"active":9,"state":"e30="}}
{"entry":{"key":{"channel":"a/b","install":"","thread":"t\u0000"},"log":"inbox","number":3,"person":"語","payload":"AP8="}}
{"trace":{"key":{"channel":"a/b","install":"","thread":"t\u0000"},"number":2,"rank":8,"stored":7,"message":"m","person":"語","flagged":true,"payload":"AP8="}}
{"person":{"key":{"channel":"a/b","install":"","thread":"t\u0000"},"person":"語"}}
{"dedupe":{"channel":"a/b","install":"","key":"k","expires":99999999999999}}
{"record":{"space":"s","name":"n","expires":null,"owner":"a/b/","person":null,"value":""}}
{"end":{"items":6}}
"#;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn sqlite(&self, name: &str) -> String {
        format!("sqlite://{}", self.0.path().join(name).display())
    }

    /// Standard output, or else the error.
    fn run(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_channels"));
        command.arg("state").args(arguments).current_dir(&self.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }
}

async fn serve(url: &str, chat: &MemoryAdapter, model: &ScriptedModel) -> Runtime {
    let remove = tool("remove", "Removes", async |_: Value, _: ToolCx| Ok("gone".to_owned())).require_approval();
    let agent = Agent::builder("a").responder(model.clone()).tool(remove).adapter(chat.clone().pacing(false));
    Server::new().agent(agent.build().unwrap()).state_url(url).start().await.unwrap()
}

/// Moves work that is under way from a running server's file through the store at `middle`, and finishes it.
async fn work_goes_on_after_moving_through(folder: &Folder, middle: &str) {
    let (chat, model) = (MemoryAdapter::builder().streams_by_default(false).build(), ScriptedModel::new());
    let (first, last) = (folder.sqlite("first.db"), folder.sqlite("last.db"));
    let server = serve(&first, &chat, &model).await;
    let (ann, bo, cy) = (chat.dm("ann"), chat.dm("bo"), chat.dm("cy"));
    model.push(Step::call("remove", json!({}))).push("Unsent.").push("Removed.");
    let asked = ann.say("Remove it").await;
    ann.replies(1).await;
    chat.inject(Call::Post, Fault::hang().always());
    bo.say("Hello").await;
    eventually(|| chat.calls().iter().any(|call| call.text == "Unsent.")).await;
    let file = File::new("a.bin", "application/octet-stream", Vec::from_iter(0..=255).repeat(5000));
    let address = Address::new("a", &*server.channels()[0].name, cy.thread.clone());
    server.control().post(&address, file.clone().into(), "file").await.unwrap();

    folder.run(&["export", "--url", &first, "backup"], "").unwrap();
    drop(server);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.0.path().join("backup").metadata().unwrap()) & 0o077, 0);
    folder.run(&["import", "--url", middle, "backup"], "").unwrap();
    folder.run(&["import", "--url", &last], &folder.run(&["export", "--url", middle], "").unwrap()).unwrap();
    let items = async |url| exported(&*open_state(url).await.unwrap()).await.unwrap();
    assert!(items(middle).await == items(&last).await);

    chat.clear_faults();
    let _server = serve(&last, &chat, &model).await;
    assert_eq!(bo.replies(1).await, ["Unsent."]);
    cy.replies(1).await;
    assert!(cy.messages()[0].file.as_ref().unwrap().bytes == file.bytes);
    ann.send(asked).await;
    ann.click("Approve").await;
    eventually(|| ann.seen().last().unwrap() == "Removed.").await;
    assert_eq!(model.prompts().len(), 3, "the message that came again was known");
}

#[tokio::test]
async fn an_approval_an_unsent_reply_and_a_file_survive_a_move() {
    let folder = Folder::new();
    work_goes_on_after_moving_through(&folder, &folder.sqlite("middle.db")).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn they_survive_a_move_through_postgres() {
    let url = format!("{}?schema=move_{}", std::env::var("CHANNELS_POSTGRES_URL").unwrap(), fastrand::u64(..));
    work_goes_on_after_moving_through(&Folder::new(), &url).await;
}

#[test]
fn the_first_format_is_read_however_it_was_saved() {
    for saved in [SAMPLE.to_owned(), format!("\u{feff}{}\r\n", SAMPLE.replace('\n', "\r\n")), SAMPLE.trim().to_owned()]
    {
        let folder = Folder::new();
        std::fs::write(folder.0.path().join("channels.toml"), "[state]\nurl = 'sqlite://named.db'").unwrap();
        folder.run(&["import"], &saved).unwrap();
        assert_eq!(folder.run(&["export", "--url", "sqlite://named.db", "-"], "").unwrap(), SAMPLE);
    }
}

#[test]
fn a_bad_export_is_refused_before_the_store_is_made() {
    let folder = Folder::new();
    let without = |line: &str| SAMPLE.split_inclusive('\n').filter(|text| !text.contains(line)).collect::<String>();
    for (input, fault) in [
        (String::new(), "does not begin"),
        (without("channels_state"), "does not begin"),
        (SAMPLE.replacen(":1}", r#":2,"more":0}"#, 1), "newer release"),
        (without(r#"{"end""#), "cut short at line 8"),
        (SAMPLE[..100].to_owned(), "cut short at line 2"),
        (without("dedupe"), "different number of lines"),
        (SAMPLE.replace("AP8=", "A!8="), "line 3 is damaged"),
        (SAMPLE.replace(r#""number":3"#, r#""number":0"#), "out of range"),
        (SAMPLE.repeat(2), "after its end marker"),
    ] {
        let error = folder.run(&["import"], &input).unwrap_err();
        assert!(error.contains(fault) && error.contains("Nothing was written"), "{error}");
    }
    assert!(folder.run(&["export", "backup"], "").unwrap_err().contains("no such file"));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn nothing_that_exists_is_written_over() {
    let folder = Folder::new();
    folder.run(&["import"], SAMPLE).unwrap();
    assert!(folder.run(&["import"], &SAMPLE.replace("\"n\"", "\"m\"")).unwrap_err().contains("not empty"));
    assert!(folder.run(&["export", "channels.db"], "").unwrap_err().contains("exists already"));
    assert_eq!(folder.run(&["export"], "").unwrap(), SAMPLE);
}

#[test]
fn an_import_that_fails_says_what_it_left() {
    let error = Folder::new().run(&["import"], &SAMPLE.replacen("t\\u0000", "other", 1)).unwrap_err();
    assert!(error.contains("after 0 of 6 items") && error.contains("do not serve from it"), "{error}");
}

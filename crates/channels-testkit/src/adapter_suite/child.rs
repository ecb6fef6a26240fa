//! The test binary as a server on SQLite, in a process of its own.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use channels_agent::{Agent, Server};
use channels_core::{AdapterFactory, Env, Prompt, Result};
use channels_state_sqlite::SqliteState;
use serde_json::{Value, json};

use super::stage::{connected, plain, wait};
use super::{FakePlatform, Wire};
use crate::{ScriptedModel, Step};

/// The variable that makes a test the server, and holds its settings.
const JOB: &str = "CHANNELS_SUITE_SERVER";
const READY: &str = "The suite's server is at ";
const ASKED: &str = "The suite's model was asked ";

/// The conversations that a stalling model never answers.
pub(super) const HELD: Range<usize> = 2..4;

/// A server that is ready.
pub(super) struct Child {
    process: Process,
    pub wire: Wire,
}

/// Dropping it is `kill -9`.
struct Process {
    child: std::process::Child,
    output: PathBuf,
}

impl Process {
    /// The rest of the first whole line that holds `start`.
    async fn printed(&self, start: &str) -> Result<String> {
        let find =
            async || Some(fs::read_to_string(&self.output).ok()?.split_once(start)?.1.split_once('\n')?.0.into());
        Ok(wait(find).await.ok_or_else(|| format!("the server never printed {start:?}"))?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        println!("{}", fs::read_to_string(&self.output).unwrap_or_default());
    }
}

impl Child {
    pub async fn start(fake: &dyn FakePlatform, test: &str, folder: &Path, stalls: bool) -> Result<Self> {
        let (store, output) = (folder.join("channels.db"), folder.join("output"));
        let job =
            json!({ "settings": fake.settings(), "public_url": fake.public_url(), "store": store, "stalls": stalls });
        let (file, mut command) = (File::create(&output)?, Command::new(std::env::current_exe()?));
        command.args(["--exact", test, "--nocapture"]).env(JOB, job.to_string());
        let child = command.stdin(Stdio::piped()).stdout(file.try_clone()?).stderr(file).spawn()?;
        let process = Process { child, output };
        let place = process.printed(READY).await?;
        let (origin, prefix) = place.split_once(' ').ok_or("the server named no prefix")?;
        Ok(Self { wire: Wire::at(origin, prefix)?, process })
    }

    pub async fn is_asked(&self, conversation: usize, round: usize) -> Result<()> {
        self.process.printed(&format!("{ASKED}{conversation}r{round}x")).await.map(drop)
    }
}

/// Answers `Question3r0x` with `Answer3r0x`.
fn answer(prompt: &Prompt, stalls: bool) -> Step {
    let text = prompt.last_user_text();
    let (number, _) = text.rsplit("Question").next().and_then(|rest| rest.split_once('x')).unwrap_or_default();
    println!("{ASKED}{number}x");
    let is_held = HELD.into_iter().any(|conversation| number.starts_with(&format!("{conversation}r")));
    if stalls && is_held { Step::hang() } else { Step::text(format!("Answer{number}x")) }
}

/// In a process that [`Child::start`] started, serves until it is killed. In any other it returns at once.
pub(super) async fn serve_if_asked(factory: AdapterFactory) -> Result<()> {
    let Ok(job) = std::env::var(JOB) else { return Ok(()) };
    // It ends with the test, however that ends.
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(1);
    });
    let _logs = tracing::subscriber::set_default(tracing_subscriber::fmt().with_ansi(false).finish());
    let mut job: Value = serde_json::from_str(&job)?;
    let stalls = job["stalls"] == true;
    let agent = Agent::builder("suite")
        .responder(ScriptedModel::answering(move |prompt| answer(prompt, stalls)))
        .adapter(plain((factory.build)(job["settings"].take(), &Env::default())?))
        .sender_turns_per_minute(0);
    let server = Server::new()
        .agent(agent.build()?)
        .state(SqliteState::open(job["store"].as_str().unwrap_or_default())?)
        .configure(|settings| settings.public_url = job["public_url"].as_str().map(str::to_owned));
    let server = server.listen("127.0.0.1:0").bind().await?;
    let prefix = connected(server.runtime()).await?;
    println!("{READY}http://{} {prefix}", server.address());
    server.serve_until(std::future::pending()).await
}

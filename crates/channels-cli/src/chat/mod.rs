//! `channels chat`: the configured agent, in the terminal.

mod adapter;
mod screen;

use std::io::IsTerminal;
use std::path::Path;

use channels_agent::adapter::AdapterCx;
use channels_agent::adapter::transcript::Tail;
use channels_agent::{
    Author, BoxStream, Control, Env, Event, EventKind, Message, Result, Server, ThreadKind, ThreadRef, shutdown_signal,
};
use futures_util::StreamExt;
use tokio::sync::mpsc;

pub use adapter::TerminalAdapter;
use screen::Screen;

use crate::args::Options;
use crate::config::Parts;
use crate::text::eprint;
use crate::{Failure, Registry};

#[derive(clap::Args)]
pub struct Args {
    /// The agent to talk to [default: the only one]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Only with no file: the model [default: the provider whose key is set, else the embedded model]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// The user id to talk as, for tools that only some may use
    #[arg(long, value_name = "ID", default_value = "owner")]
    user: String,
}

pub async fn run(args: &Args, path: Option<&Path>, env: &Env, registry: &Registry) -> Result<(), Failure> {
    let parts = Parts::read(path, &Options { model: args.model.clone(), ..Options::default() }, env, registry)?;
    let (id, adapter) = (parts.choose_agent(args.agent.as_deref())?, TerminalAdapter::default());
    let (agent, model) = parts.agent_on(&id, adapter.channel(&args.user))?;
    // A store of its own: the real one may be held by a server, and has work in it that is not ours to take up.
    let folder = tempfile::tempdir()?;
    let server = Server::new().agent(agent).state_url(format!("sqlite://{}", folder.path().join("chat.db").display()));
    let runtime = tokio::select! {
        runtime = server.start() => runtime.map_err(|error| Failure::Stopped(error.to_string()))?,
        () = shutdown_signal()? => return Ok(()),
    };
    let is_typed = std::io::stdin().is_terminal();
    if is_typed {
        eprint(&format!(
            "{id}, on {model}. /help lists commands, Ctrl-C stops a reply, Ctrl-D leaves. Nothing is kept.\n"
        ));
    }
    let talk = async { Chat::new(&adapter, &args.user, is_typed)?.talk(&*runtime.control()).await };
    talk.await.map_err(|error| Failure::Stopped(error.to_string()))
}

struct Chat {
    cx: AdapterCx,
    thread: ThreadRef,
    author: Author,
    is_typed: bool,
    input: mpsc::Receiver<std::io::Result<String>>,
    transcript: BoxStream<'static, Tail>,
    screen: Screen,
    events: u64,
}

impl Chat {
    fn new(adapter: &TerminalAdapter, user: &str, is_typed: bool) -> Result<Self> {
        let (cx, thread) = (adapter.cx().ok_or("the agent has not started")?, ThreadRef::new(ThreadKind::Direct, user));
        let transcript = cx.transcripts().ok_or("the runtime keeps no transcript")?.tail(&thread.id, 0);
        let (typed, input) = mpsc::channel(1);
        std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| typed.blocking_send(line)));
        let (cx, author) = (cx.clone(), Author::new(user, user));
        Ok(Self { cx, thread, author, is_typed, input, transcript, screen: Screen::default(), events: 0 })
    }

    async fn talk(mut self, control: &dyn Control) -> Result<()> {
        loop {
            if let Some((code, call)) = self.screen.next_approval() {
                eprint(&format!("Run {call}? [y/N] {}", if self.is_typed { "" } else { "\n" }));
                let Some(answer) = self.read().await? else { break };
                // Whoever runs this owns the settings, and so need not be among the approvers.
                control.decide(&code, matches!(&*answer.to_lowercase(), "y" | "yes"), self.author.clone()).await?;
            } else {
                eprint(if self.is_typed { "\n> " } else { "" });
                let Some(text) = self.read().await? else { break };
                if text.is_empty() {
                    continue;
                }
                self.submit(EventKind::Message(Message::new(self.events.to_string(), text))).await?;
            }
            self.watch().await?;
        }
        eprint(if self.is_typed { "\n" } else { "" });
        // A script needs to know. A person has seen it.
        if self.screen.has_failed && !self.is_typed { Err("a reply failed".into()) } else { Ok(()) }
    }

    /// The next line, or `None` when the person leaves.
    async fn read(&mut self) -> Result<Option<String>> {
        tokio::select! {
            line = self.input.recv() => Ok(line.transpose()?.map(|line| line.trim().to_owned())),
            () = shutdown_signal()? => Ok(None),
        }
    }

    async fn submit(&mut self, kind: EventKind) -> Result<()> {
        self.events += 1;
        let event = Event::new(self.events.to_string(), self.thread.clone(), self.author.clone(), kind);
        Ok(self.cx.accept(vec![event]).await?)
    }

    /// Shows a turn to its end. At a terminal, the first Ctrl-C stops the turn and the second the program.
    async fn watch(&mut self) -> Result<()> {
        let (mut open_turns, mut may_stop) = (1, self.is_typed);
        let mut interrupt = Box::pin(shutdown_signal()?);
        while open_turns > 0 {
            tokio::select! {
                piece = self.transcript.next() => {
                    open_turns -= u32::from(self.screen.show(piece.ok_or("the agent has stopped")?));
                }
                () = &mut interrupt => {
                    if !std::mem::take(&mut may_stop) {
                        return Err("interrupted".into());
                    }
                    interrupt = Box::pin(shutdown_signal()?);
                    self.submit(EventKind::Stop).await?;
                    open_turns += 1;
                }
            }
        }
        Ok(())
    }
}

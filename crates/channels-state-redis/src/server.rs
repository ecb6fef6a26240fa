//! Sending a call and waiting for its answer. A call is sent again only when the server says that it did not run.

use std::sync::Arc;
use std::time::Duration;

use channels_core::Timestamp;
use channels_core::state::{ServerClock, StateError, StateResult};
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{Cmd, ConnectionInfo, ErrorKind, RedisError, RedisResult, Value};
use tokio::sync::{OnceCell, Semaphore};

use crate::nodes::{Nodes, PATIENCE, within};
use crate::scripts::Script;
use crate::wire::{Answer, Call};

/// A call or an answer above this many bytes gets a connection of its own, and a second more for each such amount.
const LARGE: usize = 1 << 20;
/// How many of those connections may be open.
const LARGE_CALLS: usize = 8;
const REDIRECTS: usize = 3;
/// A connection that has been idle this long, as in a frozen process, may have been closed, and is replaced.
const IDLE: Duration = Duration::from_secs(20);

type Connecting = Arc<OnceCell<RedisResult<MultiplexedConnection>>>;

/// A connection that calls share. It is made when one needs it, and those who wait share the outcome.
#[derive(Default)]
pub struct Line(Mutex<(Connecting, Timestamp)>);

impl Line {
    /// Runs `work`, and gives the connection up if it shows itself to be broken or to lead to the wrong node.
    pub async fn run<T, F: Future<Output = RedisResult<T>>>(
        &self,
        nodes: &Nodes,
        limit: Duration,
        work: impl FnOnce(MultiplexedConnection) -> F,
    ) -> RedisResult<T> {
        let connecting = self.current();
        let outcome = match connecting.get_or_init(|| nodes.connect()).await {
            Ok(connection) => within(limit, work(connection.clone())).await,
            Err(error) => Err(error.clone()),
        };
        if let Err(error) = &outcome {
            if let Some((host, port)) = moved_to(error) {
                nodes.moved_to(host, port);
            }
            let is_lost = matches!(error.code(), None | Some("MOVED" | "READONLY" | "MASTERDOWN" | "NOAUTH"));
            let mut line = self.0.lock();
            if (is_lost || matches!(connecting.get(), Some(Err(_)))) && Arc::ptr_eq(&line.0, &connecting) {
                line.0 = Connecting::default();
            }
        }
        outcome
    }

    fn current(&self) -> Connecting {
        let ((connecting, used), now) = (&mut *self.0.lock(), Timestamp::now());
        if now.since(std::mem::replace(used, now)) > IDLE {
            *connecting = Connecting::default();
        }
        connecting.clone()
    }
}

fn moved_to(error: &RedisError) -> Option<(&str, u16)> {
    let (host, port) = error.redirect_node().filter(|_| error.code() == Some("MOVED"))?.0.rsplit_once(':')?;
    Some((host, port.parse().ok()?))
}

pub fn explain(error: RedisError) -> StateError {
    StateError::Unavailable(match (error.code(), error.kind()) {
        (Some("LEASELOST"), _) => return StateError::LeaseLost,
        (Some("NOAUTH" | "WRONGPASS"), _) | (_, ErrorKind::AuthenticationFailed) => {
            "the user name or password is wrong or missing".into()
        }
        (Some("ASK" | "TRYAGAIN"), _) => "the cluster is moving the store's slot".into(),
        (Some(code), _) => format!("{} ({code})", error.detail().unwrap_or_default()),
        (None, _) => error.to_string(),
    })
}

pub struct Server {
    /// What every key starts with.
    pub prefix: String,
    pub nodes: Nodes,
    line: Line,
    large_calls: Semaphore,
    clock: ServerClock,
}

impl Server {
    pub fn new(address: ConnectionInfo, prefix: String) -> Self {
        let (nodes, large_calls) = (Nodes::new(address), Semaphore::new(LARGE_CALLS));
        Self { prefix, nodes, line: Line::default(), large_calls, clock: ServerClock::default() }
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn call(&self, script: &'static Script) -> Call {
        Call::new(script, &self.prefix)
    }

    pub async fn command(&self, command: &Cmd) -> StateResult<Value> {
        self.send(command, None, 0).await.map_err(explain)
    }

    pub async fn write(&self, call: &Call) -> StateResult<Answer> {
        let asked = Timestamp::now();
        self.answer(asked, self.send(&call.command, Some(call.script), call.size()).await)
    }

    /// Runs a script that only reads, and whose last argument is the most bytes that it may answer with.
    pub async fn read(&self, call: &Call) -> StateResult<Answer> {
        let (asked, mut most) = (Timestamp::now(), LARGE);
        loop {
            let sent = self.send(call.command.clone().arg(most), Some(call.script), most).await;
            let too_large = sent.as_ref().err().filter(|error| error.code() == Some("LARGE"));
            match too_large.and_then(|error| error.detail()?.parse::<usize>().ok()) {
                // With room to grow meanwhile.
                Some(size) => most = size.saturating_add(LARGE),
                None => return self.answer(asked, sent),
            }
        }
    }

    /// Every answer starts with the server's time.
    fn answer(&self, asked: Timestamp, sent: RedisResult<Value>) -> StateResult<Answer> {
        let mut answer = Answer::new(sent.map_err(explain)?)?;
        self.clock.observe(asked, answer.take()?);
        Ok(answer)
    }

    async fn send(&self, command: &Cmd, script: Option<&Script>, size: usize) -> RedisResult<Value> {
        let limit = PATIENCE + Duration::from_secs((size.saturating_sub(1) / LARGE) as u64);
        let own = match size > LARGE {
            true => Some((Line::default(), within(limit, async { Ok(self.large_calls.acquire().await) }).await?)),
            false => None,
        };
        let (line, mut redirects) = (own.as_ref().map_or(&self.line, |(line, _permit)| line), 0);
        loop {
            match line.run(&self.nodes, limit, |connection| exchange(connection, command, script)).await {
                Err(error) if moved_to(&error).is_some() && redirects < REDIRECTS => redirects += 1,
                outcome => return outcome,
            }
        }
    }
}

async fn exchange(mut connection: MultiplexedConnection, command: &Cmd, script: Option<&Script>) -> RedisResult<Value> {
    match (command.query_async(&mut connection).await, script) {
        // A server forgets its scripts when it restarts.
        (Err(error), Some(script)) if error.code() == Some("NOSCRIPT") => {
            redis::cmd("SCRIPT").arg("LOAD").arg(script.source).exec_async(&mut connection).await?;
            command.query_async(&mut connection).await
        }
        (outcome, _) => outcome,
    }
}

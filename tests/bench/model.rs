//! The fake model, with the MCP server on the same port. Its streams are made ahead, so that it stays light.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::http::{self, Connection};
use crate::options::options;
use crate::protocol::Protocol;
use crate::{mcp, reply};

const HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: keep-alive\r\ntransfer-encoding: chunked\r\n\r\n";
const END: &str = "0\r\n\r\n";

/// What the model does.
#[derive(Clone, Copy)]
pub struct Script {
    pub protocol: Protocol,
    /// The mean size of a reply. The sizes are spread evenly from half to one and a half times that.
    pub bytes: usize,
    pub deltas: usize,
    /// How many different replies it takes turns with.
    pub variety: usize,
    /// The percentage of a reply after which it waits for [`Model::release`].
    pub hold_at: Option<usize>,
    /// How many tools the MCP server has. If there are any, the model calls one before it answers.
    pub tools: usize,
    /// Whether it notes every question in a prompt, for [`Log::heard`].
    pub takes_notes: bool,
}

impl Script {
    /// 1 kB in 200 deltas.
    pub const USUAL: Self = Self {
        protocol: Protocol::ChatCompletions,
        bytes: 1000,
        deltas: 200,
        variety: 25,
        hold_at: None,
        tools: 0,
        takes_notes: false,
    };
    /// About 30 words.
    pub const SHORT: Self = Self { bytes: 150, deltas: 30, ..Self::USUAL };
    pub const TOOL_CALL: Self = Self { tools: 1, ..Self::SHORT };
}

/// How fast the model writes, up to its hold. With none it writes all at once.
#[derive(Clone, Copy)]
pub struct Pace {
    pub deltas: usize,
    pub every: Duration,
}

pub struct Model {
    /// The model is under `/v1`, and the MCP server at `/mcp`.
    pub origin: String,
    shared: Arc<Shared>,
    _server: JoinSet<()>,
}

struct Shared {
    script: Script,
    replies: Vec<Reply>,
    pace: Mutex<Option<Pace>>,
    gate: Semaphore,
    log: Mutex<Log>,
}

/// A reply without its first and last word, which differ for each question.
struct Reply {
    essence: String,
    events: Vec<u8>,
    /// Where each delta's event starts, and where the last ends.
    edges: Vec<usize>,
}

#[derive(Default)]
pub struct Log {
    pub calls: usize,
    /// The questions that have reached it.
    pub heard: HashSet<usize>,
    pub last_prompt: String,
    /// The path of each run of the tool.
    pub tool_runs: Vec<String>,
    /// How many paced writes were due, and how many of them came so late that they left with the next.
    pub paced: usize,
    pub merged: usize,
}

impl Model {
    pub fn start(script: Script) -> Self {
        let replies = (0..script.variety).map(|number| Reply::new(script, number)).collect();
        let shared = Arc::new(Shared {
            script,
            replies,
            pace: Mutex::default(),
            gate: Semaphore::new(0),
            log: Mutex::default(),
        });
        // The usual backlog would drop connections when thousands of runs start together.
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let (origin, listener) = (format!("http://{}", socket.local_addr().unwrap()), socket.listen(4096).unwrap());
        let (mut server, own) = (JoinSet::new(), shared.clone());
        server.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (stream, _) = listener.accept().await.unwrap();
                stream.set_nodelay(true).unwrap();
                connections.spawn(own.clone().serve(BufReader::new(stream)));
            }
        });
        Self { origin, shared, _server: server }
    }

    /// The [`reply::essence`] of the answer to a question.
    pub fn expected(&self, id: usize) -> String {
        format!("{}{id}z{}{}{id}z", reply::FIRST, self.shared.reply(id).essence, reply::LAST)
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.shared.log.lock()
    }

    pub fn set_pace(&self, pace: Option<Pace>) {
        *self.shared.pace.lock() = pace;
    }

    /// Lets this many replies finish, oldest first.
    pub fn release(&self, count: usize) {
        self.shared.gate.add_permits(count);
    }
}

impl Reply {
    fn new(script: Script, number: usize) -> Self {
        let bytes = script.bytes / 2 + script.bytes * (2 * number + 1) / (2 * script.variety);
        let text = reply::markdown(options().seed.wrapping_mul(1009).wrapping_add(number as u64), bytes);
        let (mut events, mut edges) = (Vec::new(), vec![0]);
        for delta in reply::deltas(&text, script.deltas - 2) {
            events.extend_from_slice(script.protocol.delta(delta).as_bytes());
            edges.push(events.len());
        }
        Self { essence: reply::essence(&text), events, edges }
    }
}

fn chunk(events: &[&[u8]]) -> Vec<u8> {
    let size = format!("{:x}\r\n", events.iter().map(|part| part.len()).sum::<usize>());
    [&[size.as_bytes()], events, &[b"\r\n"]].concat().concat()
}

impl Shared {
    fn reply(&self, id: usize) -> &Reply {
        &self.replies[id % self.replies.len()]
    }

    /// It ends when the other side closes the connection.
    async fn serve(self: Arc<Self>, mut connection: Connection) -> io::Result<()> {
        loop {
            let request = http::read(&mut connection).await?;
            if request.first_line.contains(" /mcp") {
                let (response, path) = mcp::answer(&request, self.script.tools);
                self.log.lock().tool_runs.extend(path);
                connection.write_all(response.as_bytes()).await?;
            } else {
                self.answer(request.body, &mut connection).await?;
            }
        }
    }

    async fn answer(&self, prompt: String, connection: &mut Connection) -> io::Result<()> {
        let id = reply::questions(&prompt).next().expect("a question in the prompt");
        let call = (self.script.tools > 0 && !prompt.contains(mcp::RESULT)).then(|| {
            // A client may put the server's name before the tool's.
            let start = prompt.split_once(mcp::TOOL).expect("the tool in the prompt").0.rsplit('"').next().unwrap();
            let (name, arguments) = (format!("{start}{}", mcp::TOOL), format!(r#"{{"path":"/logs/{id}"}}"#));
            self.script.protocol.tool_call(&format!("call_{id}"), &name, &arguments)
        });
        {
            let mut log = self.log.lock();
            if self.script.takes_notes {
                log.heard.extend(reply::questions(&prompt));
            }
            (log.calls, log.last_prompt) = (log.calls + 1, prompt);
        }
        match call {
            Some(call) => {
                connection.write_all(&[HEAD.as_bytes(), &chunk(&[call.as_bytes()]), END.as_bytes()].concat()).await
            }
            None => self.stream(id, connection).await,
        }
    }

    /// The deltas that are due leave in one write.
    async fn stream(&self, id: usize, connection: &mut Connection) -> io::Result<()> {
        let (began, count, mut pace) = (Instant::now(), self.script.deltas, *self.pace.lock());
        let mut hold = self.script.hold_at.map(|percent| count * percent / 100);
        let (mut sent, mut out) = (0, HEAD.as_bytes().to_vec());
        while sent < count {
            if hold == Some(sent) {
                connection.write_all(&std::mem::take(&mut out)).await?;
                self.gate.acquire().await.unwrap().forget();
                (hold, pace) = (None, None);
            }
            let mut due = hold.unwrap_or(count);
            if let Some(Pace { deltas, every }) = pace {
                // Even a timer that has run out waits for the next millisecond.
                if sent > 0 {
                    sleep_until(began + every * (sent / deltas) as u32).await;
                }
                due = due.min((began.elapsed().div_duration_f64(every) as usize + 1) * deltas).max(sent + 1);
                let (writes, mut log) = ((due - sent).div_ceil(deltas), self.log.lock());
                (log.paced, log.merged) = (log.paced + writes, log.merged + writes - 1);
            }
            out.extend_from_slice(&self.deltas(id, sent..due));
            connection.write_all(&std::mem::take(&mut out)).await?;
            sent = due;
        }
        Ok(())
    }

    fn deltas(&self, id: usize, Range { start, end }: Range<usize>) -> Vec<u8> {
        let (Script { protocol, deltas, .. }, Reply { events, edges, .. }) = (self.script, self.reply(id));
        let (mut first, mut last, mut finish) = (String::new(), String::new(), "");
        if start == 0 {
            first = protocol.opening() + &protocol.delta(&format!("{}{id}z\n\n", reply::FIRST));
        }
        if end == deltas {
            (last, finish) = (protocol.delta(&format!("\n\n{}{id}z", reply::LAST)) + &protocol.closing(), END);
        }
        let edge = |delta: usize| edges[delta.clamp(1, deltas - 1) - 1];
        let mut bytes = chunk(&[first.as_bytes(), &events[edge(start)..edge(end)], last.as_bytes()]);
        bytes.extend_from_slice(finish.as_bytes());
        bytes
    }
}

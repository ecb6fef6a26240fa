//! The process that is measured.

use std::collections::BTreeSet;
use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::HeaderMap;
use parking_lot::Mutex;

use crate::http::{Client, Exchange};
use crate::options::{binary, options, program};
use crate::peers;
use crate::usage::Usage;

/// It is there only to end a run that has failed.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// A webhook's headers and body.
pub type Delivery = (HeaderMap, Bytes);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Binary,
    Library,
    Floor,
    Mastra,
    ChatSdk,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "Channels",
            Self::Library => "Library",
            Self::Floor => "Floor",
            Self::Mastra => "Mastra",
            Self::ChatSdk => "Chat SDK",
        }
    }

    fn command(self, address: SocketAddr) -> Command {
        match self {
            Self::Binary => binary(&["serve", "--config", "channels.toml", "--listen", &address.to_string()]),
            Self::Library => program("bench-library"),
            Self::Floor => program("bench-relay"),
            Self::Mastra => peers::command("mastra.js"),
            Self::ChatSdk => peers::command("chat-sdk.js"),
        }
    }
}

/// Dropping it kills it.
pub struct Server {
    process: Child,
    log: PathBuf,
    pub client: Client,
    pub usage: Usage,
    /// The moment before the process was made.
    pub launched: Instant,
}

impl Server {
    /// Waits until it is healthy. The binary reads `channels.toml` in the folder, and the others the variables.
    pub async fn start(side: Side, folder: &Path, variables: &[(&str, String)]) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = side.command(address);
        command.current_dir(folder).envs(variables.iter().cloned());
        command.env("PORT", address.port().to_string()).env("HOME", folder).env("RUST_LOG", "error");
        let log = folder.join("server.log");
        let output = File::create(&log).unwrap();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(output);
        let (launched, process) = (Instant::now(), command.spawn());
        let process = process.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        let (client, usage) = (Client::new(address), Usage(process.id()));
        let server = Self { process, log, client, usage, launched };
        let is_healthy = async || server.client.send("GET", "/healthz", &HeaderMap::new(), &[]).await;
        server
            .wait("the server starts", async {
                while !is_healthy().await.is_ok_and(|exchange| exchange.is_success()) {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
            })
            .await;
        server
    }

    /// Waits for something that must happen while the process lives.
    pub async fn wait<T>(&self, what: &str, event: impl Future<Output = T>) -> T {
        let (began, mut event) = (Instant::now(), std::pin::pin!(event));
        loop {
            if let Ok(outcome) = tokio::time::timeout(Duration::from_secs(1), &mut event).await {
                return outcome;
            }
            assert!(self.usage.is_alive(), "the server ended before this happened: {what}");
            assert!(began.elapsed() < PATIENCE, "never happened: {what}");
        }
    }

    pub async fn until(&self, what: &str, holds: impl Fn() -> bool) {
        let poll = async {
            while !holds() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        self.wait(what, poll).await;
    }

    /// Makes a request, which must succeed.
    pub async fn request(&self, method: &str, path: &str, (headers, body): &Delivery) -> Exchange {
        let exchange = self.wait("a response", self.client.send(method, path, headers, body)).await.unwrap();
        assert!(exchange.is_success(), "{path} got {}{}", exchange.response.first_line, exchange.response.body);
        exchange
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if options().is_graceful {
            Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status().unwrap();
        } else {
            self.process.kill().unwrap();
        }
        self.process.wait().unwrap();
        // Only errors and warnings are logged, and a peer gives the same one at every start.
        static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        if !log.is_empty() && SHOWN.lock().insert(log.clone()) {
            eprintln!("--- The server's log:\n{log:.3000}");
        }
    }
}

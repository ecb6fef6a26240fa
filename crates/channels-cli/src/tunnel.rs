//! `serve --tunnel`: a public URL from `cloudflared` or `ngrok`.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use channels_agent::Env;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::Failure;
use crate::text::one_line;

const PATIENCE: Duration = Duration::from_secs(60);
const NGROK_TOKEN: &str = "NGROK_AUTHTOKEN";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Program {
    Cloudflared,
    Ngrok,
}

/// What a line of a program's output says.
enum News {
    Url(String),
    Connected,
    Trouble(String),
}

impl Program {
    fn name(self) -> &'static str {
        match self {
            Self::Cloudflared => "cloudflared",
            Self::Ngrok => "ngrok",
        }
    }

    fn arguments(self, target: &str) -> Vec<&str> {
        match self {
            Self::Cloudflared => vec!["tunnel", "--no-autoupdate", "--url", target],
            // Its inspector would show every request, tokens included, to anyone on this machine.
            Self::Ngrok => vec!["http", target, "--inspect=false", "--log", "stdout", "--log-format", "json"],
        }
    }

    fn read(self, line: &str) -> Vec<News> {
        match (self, serde_json::from_str::<Value>(line)) {
            (Self::Ngrok, Ok(entry)) => match (entry["url"].as_str(), entry["err"].as_str()) {
                (Some(url), _) if entry["msg"] == "started tunnel" && url.starts_with("https://") => {
                    vec![News::Url(url.to_owned()), News::Connected]
                }
                (_, Some(error)) if error != "<nil>" => vec![News::Trouble(error.to_owned())],
                _ => Vec::new(),
            },
            // It prints the URL before it has connected, and even if it never can.
            (Self::Cloudflared, _) if line.contains(" INF ") => {
                let is_url = |word: &&str| word.starts_with("https://") && word.ends_with(".trycloudflare.com");
                let url = line.split_whitespace().find(is_url).map(|url| News::Url(url.to_owned()));
                url.into_iter()
                    .chain(line.contains("Registered tunnel connection").then_some(News::Connected))
                    .collect()
            }
            _ if line.trim().trim_start_matches("ERROR:").is_empty() => Vec::new(),
            _ => vec![News::Trouble(line.trim().to_owned())],
        }
    }

    /// The one that is wanted, or else the first that is installed.
    pub fn find(wanted: Option<Self>) -> Result<(Self, PathBuf), Failure> {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let locate = |program: &Self| {
            let file = format!("{}{}", program.name(), std::env::consts::EXE_SUFFIX);
            let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(&file));
            paths.find(|path| path.is_file()).map(|path| (*program, path))
        };
        let programs = wanted.map_or(vec![Self::Cloudflared, Self::Ngrok], |program| vec![program]);
        programs.iter().find_map(locate).ok_or_else(|| {
            let names: Vec<_> = programs.iter().map(|program| program.name()).collect();
            Failure::Mistake(format!(
                "--tunnel needs {} on the PATH (cloudflared needs no account). With an address of your own, set \
                 `public_url` under [server] instead",
                names.join(" or ")
            ))
        })
    }
}

/// A running tunnel, which ends when this is dropped.
pub struct Tunnel {
    pub url: String,
    program: Program,
    news: mpsc::Receiver<News>,
    trouble: String,
    child: Child,
}

impl Tunnel {
    pub async fn open((program, path): (Program, PathBuf), target: SocketAddr, env: &Env) -> Result<Self, Failure> {
        let (output, input) = std::io::pipe()?;
        let child = guarded(&path)
            .args(program.arguments(&format!("http://{target}")))
            .envs(env.get(NGROK_TOKEN).filter(|_| program == Program::Ngrok).map(|token| (NGROK_TOKEN, token)))
            .stdin(Stdio::piped())
            .stdout(input.try_clone()?)
            .stderr(input)
            .spawn()
            .map_err(|error| Failure::Stopped(format!("cannot run {}: {error}", path.display())))?;
        let (tell, news) = mpsc::channel(64);
        std::thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines
                .flat_map(|line| program.read(&String::from_utf8_lossy(&line)))
                .try_for_each(|it| tell.blocking_send(it))
        });
        let mut tunnel = Self { url: String::new(), program, news, trouble: String::new(), child };
        match tokio::time::timeout(PATIENCE, tunnel.follow(true)).await {
            Ok(true) => Ok(tunnel),
            Ok(false) => Err(tunnel.failure("ended before it had a tunnel")),
            Err(_) => Err(tunnel.failure("had no tunnel after a minute")),
        }
    }

    /// Completes if the program ends.
    pub async fn ended(&mut self) -> Failure {
        self.follow(false).await;
        self.failure("has ended, so the public URL is gone")
    }

    /// Reads to the end of the output, or returns true once the tunnel works if `until_open`.
    async fn follow(&mut self, until_open: bool) -> bool {
        let mut is_connected = false;
        while let Some(news) = self.news.recv().await {
            match news {
                News::Url(url) => self.url = url,
                News::Connected => is_connected = true,
                // ngrok follows its reason with many lines of advice.
                News::Trouble(line) if line.starts_with("ERROR:") && !self.trouble.is_empty() => {}
                News::Trouble(line) => self.trouble = line,
            }
            if until_open && is_connected && !self.url.is_empty() {
                return true;
            }
        }
        false
    }

    fn failure(&self, what: &str) -> Failure {
        let reason = if self.trouble.is_empty() { String::new() } else { format!(": {}", one_line(&self.trouble)) };
        Failure::Stopped(format!("{} {what}{reason}", self.program.name()))
    }
}

/// Runs the program under a shell that waits for its own input to close, which it does however we end, and then kills
/// the process group. A group of its own also keeps the tunnel up while Ctrl-C drains the server.
#[cfg(unix)]
fn guarded(program: &Path) -> Command {
    use std::os::unix::process::CommandExt;

    let mut shell = Command::new("/bin/sh");
    let script = r#""$@" </dev/null & exec >/dev/null 2>&1; read -r _; kill -s KILL 0"#;
    shell.args(["-c", script, "sh"]).arg(program).process_group(0);
    shell
}

#[cfg(not(unix))]
fn guarded(program: &Path) -> Command {
    Command::new(program)
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        #[cfg(not(unix))]
        let _ = self.child.kill();
        // This closes its input first.
        let _ = self.child.wait();
    }
}

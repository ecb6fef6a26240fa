//! Redis and PostgreSQL servers on loopback, in a temporary folder, for tests.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::Result;

/// PostgreSQL will not run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs a command with both servers up and their URLs in its environment.
pub fn with_stores(command: &mut Command) -> Result<()> {
    let (redis, postgres) = (Redis::start()?, Postgres::start()?);
    let urls = [("CHANNELS_REDIS_URL", redis.url()), ("CHANNELS_POSTGRES_URL", postgres.url())];
    let status = command.envs(urls).status()?;
    if status.success() { Ok(()) } else { Err(format!("the command failed: {status}").into()) }
}

/// A database server that keeps its data and its port through a crash. It stops when dropped.
pub trait Store {
    fn url(&self) -> String;
    /// Stops it without warning, and starts it again.
    #[allow(dead_code, reason = "tests/chaos, which includes this file, calls it")]
    fn crash(&mut self) -> Result<()>;
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

pub struct Redis {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl Redis {
    pub fn start() -> Result<Self> {
        let (folder, port) = (TempDir::new()?, free_port()?);
        Ok(Self { process: Self::spawn(folder.path(), port)?, port, folder })
    }

    fn spawn(folder: &Path, port: u16) -> Result<Child> {
        let mut process = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--logfile", "log", "--save", ""])
            .args(["--appendonly", "yes", "--appendfsync", "always"])
            .current_dir(folder)
            .spawn()
            .map_err(|error| format!("cannot run redis-server (is it installed?): {error}"))?;
        let began = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if process.try_wait()?.is_some() || began.elapsed() > START_TIMEOUT {
                let _ = process.kill();
                return Err(format!("Redis did not start: {}", std::fs::read_to_string(folder.join("log"))?).into());
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(process)
    }

    fn stop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Store for Redis {
    fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    fn crash(&mut self) -> Result<()> {
        self.stop();
        self.process = Self::spawn(self.folder.path(), self.port)?;
        Ok(())
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.stop();
    }
}

pub struct Postgres {
    port: u16,
    folder: TempDir,
    is_root: bool,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        let folder = TempDir::new()?;
        let is_root = folder.path().metadata()?.uid() == 0;
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY))?;
        }
        let server = Self { port: free_port()?, folder, is_root };
        server
            .run("initdb", &["--auth=trust", "--username=channels", "--encoding=UTF8", "--no-locale", "--no-sync"])?;
        server.launch()?;
        Ok(server)
    }

    fn launch(&self) -> Result<()> {
        let options = format!("-h 127.0.0.1 -p {} -k '' -c max_connections=400", self.port);
        self.run("pg_ctl", &["start", "--wait", "--log=log", "--options", &options])
    }

    fn stop(&self) -> Result<()> {
        self.run("pg_ctl", &["stop", "--wait", "--mode=immediate"])
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(Self::programs().join(program));
        command.args(arguments).env("PGDATA", "data").current_dir(self.folder.path()).stdout(Stdio::null());
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        let status =
            command.status().map_err(|error| format!("cannot run {program} (is PostgreSQL installed?): {error}"))?;
        if status.success() { Ok(()) } else { Err(format!("{program} failed: {status}").into()) }
    }

    /// Debian keeps the server's programs off the `PATH`. Elsewhere this is empty, and they are looked for on it.
    fn programs() -> PathBuf {
        let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        versions
            .map(|version| version.path().join("bin"))
            .filter(|bin| bin.join("initdb").exists())
            .max()
            .unwrap_or_default()
    }
}

impl Store for Postgres {
    fn url(&self) -> String {
        format!("postgres://channels@127.0.0.1:{}/postgres", self.port)
    }

    fn crash(&mut self) -> Result<()> {
        self.stop()?;
        self.launch()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

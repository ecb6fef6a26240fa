//! A Synapse homeserver on loopback, in a temporary folder, for tests. It talks to no other server.

use std::fs::{self, File};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Result;
use crate::stores::free_port;

const START_TIMEOUT: Duration = Duration::from_secs(180);

/// Runs a command with the server up and its URL in `CHANNELS_SYNAPSE_URL`. Anyone may register there.
pub fn with_synapse(command: &mut Command) -> Result<()> {
    let synapse = Synapse::start()?;
    let status = command.env("CHANNELS_SYNAPSE_URL", format!("http://127.0.0.1:{}", synapse.port)).status()?;
    if status.success() { Ok(()) } else { Err(format!("the command failed: {status}").into()) }
}

struct Synapse {
    process: Child,
    port: u16,
    folder: TempDir,
}

fn settings(port: u16) -> Value {
    let plenty = json!({ "per_second": 1000, "burst_count": 1000 });
    let client = json!([{ "names": ["client"] }]);
    json!({
        "server_name": "localhost",
        "listeners": [{ "port": port, "type": "http", "bind_addresses": ["127.0.0.1"], "resources": client }],
        "federation_domain_whitelist": [],
        "trusted_key_servers": [],
        "report_stats": false,
        "database": { "name": "sqlite3", "args": { "database": ":memory:" } },
        "media_store_path": "media",
        // It signs nothing that leaves this folder.
        "signing_key": format!("ed25519 test {}", "A".repeat(43)),
        "macaroon_secret_key": "test",
        "enable_registration": true,
        "enable_registration_without_verification": true,
        "bcrypt_rounds": 4,
        "rc_message": plenty,
        "rc_registration": plenty,
        "rc_room_creation": plenty,
        "rc_login": { "address": plenty },
    })
}

impl Synapse {
    fn start() -> Result<Self> {
        let (folder, port) = (TempDir::new()?, free_port()?);
        // JSON is YAML.
        fs::write(folder.path().join("homeserver.yaml"), settings(port).to_string())?;
        let log = File::create(folder.path().join("log"))?;
        let python = std::env::var("CHANNELS_PYTHON").unwrap_or("python3".to_owned());
        let process = Command::new(&python)
            .args(["-m", "synapse.app.homeserver", "--config-path", "homeserver.yaml"])
            .current_dir(folder.path())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .map_err(|error| format!("cannot run {python} (set CHANNELS_PYTHON): {error}"))?;
        let (mut server, began) = (Self { process, port, folder }, Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if server.process.try_wait()?.is_some() || began.elapsed() > START_TIMEOUT {
                let log = fs::read_to_string(server.folder.path().join("log"))?;
                return Err(format!("Synapse did not start (is .ci/requirements.txt installed?): {log}").into());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(server)
    }
}

impl Drop for Synapse {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

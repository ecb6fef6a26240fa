//! `serve --tunnel`, with scripts in place of the tunnels' programs.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use channels_adapter_telegram::fake::Fault;

use crate::support::*;

const CLOUDFLARED: &str = r#"
echo '2026-01-01T00:00:00Z INF Thank you for trying Cloudflare Tunnel. See https://www.cloudflare.com/website-terms/' >&2
echo '2026-01-01T00:00:00Z INF Requesting new quick Tunnel on trycloudflare.com...' >&2
echo '2026-01-01T00:00:01Z INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |' >&2
echo '2026-01-01T00:00:01Z INF |  https://four-odd-words-here.trycloudflare.com                                             |' >&2
echo '2026-01-01T00:00:02Z INF Registered tunnel connection connIndex=0 location=ams01 protocol=quic' >&2
"#;
const NGROK: &str = r#"
echo '{"err":"<nil>","lvl":"info","msg":"open config file"}'
echo '{"lvl":"info","msg":"started tunnel","name":"command_line","obj":"tunnels","url":"https://a1.ngrok-free.app"}'
"#;
/// As stubborn as a program can be.
const STAY: &str = "trap '' TERM HUP INT PIPE; until [ -e quit ]; do /bin/sleep 0.05; done";

fn install(folder: &Folder, name: &str, script: &str) {
    folder.write(&format!("bin/{name}"), format!("#!/bin/sh\necho $$ >pid; echo \"$@\" >arguments\n{script}"));
    std::fs::set_permissions(folder.path().join("bin").join(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn serve(folder: &Folder, flag: &str) -> Command {
    let mut serve = folder.serve();
    serve.arg(flag).env("PATH", folder.path().join("bin"));
    serve
}

/// An orphan may stay a zombie for a while. A bare Linux has no `ps`.
#[cfg(target_os = "linux")]
fn tunnel_runs(folder: &Folder) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", folder.read("pid").trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

#[cfg(not(target_os = "linux"))]
fn tunnel_runs(folder: &Folder) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", folder.read("pid").trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[tokio::test]
async fn the_url_is_registered_where_an_api_allows_and_the_tunnel_ends_with_the_server() {
    let world = World::new().await;
    install(&world.folder, "cloudflared", &format!("{CLOUDFLARED}{STAY}"));
    install(&world.folder, "ngrok", &format!("{NGROK}{STAY}"));
    for (flag, url, signal) in [
        ("--tunnel", "https://four-odd-words-here.trycloudflare.com", "TERM"),
        ("--tunnel=ngrok", "https://a1.ngrok-free.app", "KILL"),
    ] {
        world
            .telegram
            .fail("setWebhook", Fault::Refuse(400, "Bad Request: bad webhook: Failed to resolve host".into()));
        let mut server = Server::start(&mut serve(&world.folder, flag)).await;
        assert_has(&world.folder.read("arguments"), &format!(" http://{}", server.address));
        assert_has(&server.stdout(), &format!("Request URL is set to {url}/api/agents/support/channels/slack/webhook"));
        let webhook = format!("{url}/api/agents/support/channels/telegram/webhook");
        until(&webhook, || world.telegram.webhook() == webhook).await;
        assert!(tunnel_runs(&world.folder));
        server.signal(signal);
        server.exit_code().await;
        until("the tunnel ends", || !tunnel_runs(&world.folder)).await;
    }
}

#[tokio::test]
async fn a_tunnel_that_is_missing_fails_or_ends_stops_the_server_and_says_why() {
    let world = World::new().await;
    let (folder, mut serve) = (&world.folder, serve(&world.folder, "--tunnel"));
    assert_has(&Process::ends_with(2, &mut serve).await, "needs cloudflared or ngrok on the PATH");
    install(folder, "ngrok", r#"echo '{"err":"authentication failed: ERR_NGROK_4018","lvl":"crit"}'; echo ERROR: >&2"#);
    assert_has(&Process::ends_with(1, &mut serve).await, "ngrok ended before it had a tunnel: authentication failed");
    install(
        folder,
        "cloudflared",
        r#"echo 'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel"' >&2"#,
    );
    assert_has(&Process::ends_with(1, &mut serve).await, "failed to request quick Tunnel");
    assert_eq!(world.telegram.webhook(), "");

    install(folder, "cloudflared", &format!("{CLOUDFLARED}{STAY}"));
    let mut server = Server::start(&mut serve).await;
    folder.write("quit", "");
    assert_eq!(server.exit_code().await, Some(1));
    assert_has(&server.log(), "cloudflared has ended, so the public URL is gone");
}

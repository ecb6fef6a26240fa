//! The life of the server's process.

use std::path::{Path, PathBuf};

use channels_agent::{ConfigError, Console, Env, shutdown_signal};
use tokio::sync::oneshot;

use crate::admin::Note;
use crate::args::config_flag;
use crate::config::Plan;
use crate::summary::reachable;
use crate::tunnel::{Program, Tunnel};
use crate::{Failure, text};

pub async fn serve(
    plan: Plan,
    file: Option<&Path>,
    tunnel: Option<(Program, PathBuf)>,
    env: &Env,
) -> Result<(), Failure> {
    let Plan { mut server, mut summary, source, admin } = plan;
    // Each running turn holds a connection or two, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    let mut stop = Box::pin(shutdown_signal()?);
    let start = async {
        let stopped = |error: ConfigError| Failure::Stopped(source.explain(&error));
        let local = reachable(server.reserve().await.map_err(stopped)?);
        // The console stays off the tunnel, whose owner could read its token.
        let mut base = summary.public_url.clone().unwrap_or(format!("http://{local}"));
        let mut open = None;
        if let Some(program) = tunnel {
            let url = &open.insert(Tunnel::open(program, local, env).await?).url;
            (server, summary.public_url, base) = (server.public_url(url), Some(url.clone()), format!("http://{local}"));
        }
        let server = server.bind().await.map_err(stopped)?;
        let mut note = None;
        if admin.enabled {
            let console = Console::open(&admin, &*server.runtime().control().state()).await.map_err(stopped)?;
            let written = Note::write(file, &format!("http://{local}"), &base, &console);
            note = written.inspect_err(|error| tracing::info!("`channels send` will need --server: {error}")).ok();
            let link = console.link_to_print(&base);
            let needs_command = note.is_some() && !link.contains('#');
            let hint = format!(" (`channels console{}` prints a link that signs you in)", config_flag(file));
            summary.console = Some(if needs_command { link + &hint } else { link });
        }
        Ok::<_, Failure>((server, open, note))
    };
    let (server, mut tunnel, _note) = tokio::select! {
        started = start => started?,
        () = &mut stop => return Ok(()),
    };
    drop(source);
    // A link may sign its reader in, so this is not a log line.
    text::print(&summary.serving(server.address(), &server.runtime().channels()));

    let mut lost = None;
    let tunnel_ends = async {
        match &mut tunnel {
            Some(tunnel) => lost = Some(tunnel.ended().await),
            None => std::future::pending().await,
        }
    };
    let (drain, draining) = oneshot::channel();
    let impatient = async {
        tokio::select! {
            () = stop => {}
            () = tunnel_ends => {}
        }
        let again = shutdown_signal()?;
        let _ = drain.send(());
        tracing::info!("finishing the running turns; press Ctrl-C again to stop at once");
        again.await;
        Err(Failure::Stopped("stopped at once; unfinished turns go on at the next start".to_owned()))
    };
    let serving = server.serve_until(async { draining.await.unwrap_or_default() });
    let outcome = tokio::select! {
        outcome = impatient => outcome,
        served = serving => served.map_err(|error| Failure::Stopped(error.to_string())),
    };
    lost.map_or(outcome, Err)
}

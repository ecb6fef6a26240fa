//! Starts an adapter, registers its webhook, and keeps its socket or poller going.

use std::sync::Arc;
use std::time::Duration;

use channels_core::adapter::{AdapterCx, Failure, PlatformError, PlatformResult};
use channels_core::setup::{needs_webhook, webhook_url};
use channels_core::{BoxFuture, ConfigError};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::host::ChannelHost;
use super::{Connection, LiveChannel, Shared};
use crate::limiter::backoff;
use crate::shield;

/// A connection that lasted this long was a working one, so the backoff starts over.
const STEADY: Duration = Duration::from_secs(30);

/// Gets the outcome of the first try: an error only if no later one can do better, and never for an install.
type Tried = oneshot::Receiver<Result<(), ConfigError>>;

pub fn spawn(shared: &Arc<Shared>, channel: &Arc<LiveChannel>, tasks: &mut JoinSet<()>) -> Tried {
    let (tried, work) = run(shared, channel);
    tasks.spawn(work);
    tried
}

pub fn run(shared: &Arc<Shared>, channel: &Arc<LiveChannel>) -> (Tried, BoxFuture<'static, ()>) {
    let (tell, tried) = oneshot::channel();
    let (shared, channel) = (shared.clone(), channel.clone());
    let work = Box::pin(async move {
        let cx: AdapterCx = Arc::new(ChannelHost::new(&shared, &channel));
        if start(&shared, &channel, &cx, FirstTry(Some(tell))).await {
            super::lead::while_leading(&shared, &channel, || listen(&channel, &cx)).await;
        } else {
            super::catch_up::keep_up(&shared, &channel).await;
        }
    });
    (tried, work)
}

fn is_fatal(error: &PlatformError) -> bool {
    matches!(error.failure, Failure::Credentials | Failure::Rejected)
}

/// Records a failure and waits before the next try. False if there is to be none.
async fn recover(channel: &LiveChannel, error: PlatformError, failures: u32) -> bool {
    if is_fatal(&error) {
        tracing::error!(channel = %channel.id, "stopped: {error}");
        *channel.connection.lock() = Connection::Failed(error.detail);
        return false;
    }
    let asked = if let Failure::RateLimited { wait, .. } = error.failure { wait } else { Duration::ZERO };
    let wait = backoff(failures).max(asked);
    tracing::warn!(channel = %channel.id, "not connected, trying again in {wait:.1?}: {error}");
    *channel.connection.lock() = Connection::Down(error.detail);
    tokio::time::sleep(wait).await;
    true
}

/// Start-up's end of the first try.
struct FirstTry(Option<oneshot::Sender<Result<(), ConfigError>>>);

impl FirstTry {
    /// False if start-up has gone on already.
    fn tell(&mut self, outcome: Result<(), ConfigError>) -> bool {
        self.0.take().is_some_and(|tell| tell.send(outcome).is_ok())
    }

    /// Tries until it works or never can.
    async fn persist<T, F>(&mut self, channel: &LiveChannel, attempt: impl Fn() -> F) -> Option<T>
    where
        F: Future<Output = PlatformResult<T>>,
    {
        for failures in 1.. {
            let error = match shield::platform(attempt()).await {
                Ok(done) => return Some(done),
                Err(error) => error,
            };
            if is_fatal(&error)
                && channel.install.is_none()
                && self.tell(Err(ConfigError::new(format!("{}: {error}", channel.id))))
            {
                break;
            }
            *channel.connection.lock() = Connection::Down(error.detail.clone());
            self.tell(Ok(()));
            if !recover(channel, error, failures).await {
                break;
            }
        }
        None
    }
}

/// Whether the channel is now to listen.
async fn start(shared: &Shared, channel: &LiveChannel, cx: &AdapterCx, mut first: FirstTry) -> bool {
    let attempt = || async {
        let started = channel.adapter.start(cx.clone()).await?;
        if let Some(setup) = channel.adapter.setup() {
            setup.prepare().await?;
        }
        Ok(started)
    };
    let Some(started) = first.persist(channel, attempt).await else { return false };
    let _ = channel.started.set(started);
    shared.workers.look_for_work_in(channel, shared.state.now());
    if needs_webhook(channel) && register(channel, cx, &mut first).await.is_none() {
        return false;
    }
    let listens = channel.settings.gateway && channel.adapter.listener().is_some();
    *channel.connection.lock() = if listens { Connection::Connecting } else { Connection::Up };
    first.tell(Ok(()));
    listens
}

async fn register(channel: &LiveChannel, cx: &AdapterCx, first: &mut FirstTry) -> Option<()> {
    let Some((registrar, url)) = channel.adapter.registrar().zip(webhook_url(&**cx)) else { return Some(()) };
    let calls_back = registrar.calls_back();
    if calls_back {
        // Requests are answered only once start-up has ended.
        first.tell(Ok(()));
    }
    let attempt = || async {
        registrar.register(&url).await.map_err(|error| {
            // A new tunnel, or a proxy in front, may take a while to reach us.
            let may_be_early = calls_back && error.failure == Failure::Rejected;
            let failure = if may_be_early { Failure::Transient } else { error.failure };
            failure.because(format!("cannot register the webhook: {}", error.detail))
        })
    };
    first.persist(channel, attempt).await?;
    tracing::info!(channel = %channel.id, "registered the webhook {url}");
    Some(())
}

async fn listen(channel: &LiveChannel, cx: &AdapterCx) {
    let Some(listener) = channel.adapter.listener() else { return };
    let mut failures = 0;
    loop {
        let since = Instant::now();
        let ended =
            shield::caught(listener.listen(cx)).await.unwrap_or_else(|panic| Err(Failure::Transient.because(panic)));
        failures = if since.elapsed() < STEADY { failures + 1 } else { 1 };
        match ended {
            // Platforms end connections as a matter of course. Only a run of short ones is slowed down.
            Ok(()) => {
                *channel.connection.lock() = Connection::Connecting;
                if failures > 1 {
                    tokio::time::sleep(backoff(failures - 1)).await;
                }
            }
            Err(error) => {
                if !recover(channel, error, failures).await {
                    return;
                }
            }
        }
    }
}

//! Posting events in the Standard Webhooks format, and trying again.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::http::transport_error;
use channels_core::state::{Expect, Record, StateResult};
use channels_core::{StateAdapter, Timestamp};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::queue::reschedule;
use super::{Outlet, Queued, SPACE};
use crate::stored::decode;

/// The seconds between attempts, as Standard Webhooks suggests: a little over three days in all.
const WAITS: [u64; 9] = [5, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600];
const TIMEOUT: Duration = Duration::from_secs(15);
/// How long an attempt keeps other instances off its event.
const HOLD: Duration = Duration::from_secs(20);
/// How often to look for events that a dead instance left.
const POLL: Duration = Duration::from_secs(5);
const PAGE: usize = 128;
const AT_ONCE: usize = 32;

pub async fn keep_sending(outlet: Arc<Outlet>, state: Arc<dyn StateAdapter>) {
    loop {
        // The claim loop reports a store that is down.
        let next = send_due(&outlet, &*state).await.ok().flatten();
        let wait = next.map_or(POLL, |next| next.since(state.now()).min(POLL));
        let _ = tokio::time::timeout(wait, outlet.has_news.notified()).await;
    }
}

/// Makes one attempt for each event that is due now, and says when the next one is.
pub async fn send_due(outlet: &Outlet, state: &dyn StateAdapter) -> StateResult<Option<Timestamp>> {
    let _alone = outlet.sending.lock().await;
    let (now, mut after) = (state.now(), None);
    loop {
        let page = state.list(SPACE, after.as_deref(), PAGE).await?;
        after = page.last().filter(|_| page.len() == PAGE).map(|(name, _)| name.clone());
        // One that this version cannot read is left for a version that can.
        let read = |(_, record): (_, Record)| Some((decode::<Queued>(&record.value).ok()?, record));
        let (due, later): (Vec<_>, Vec<_>) =
            page.into_iter().filter_map(read).partition(|(event, _)| event.due.is_some_and(|due| due <= now));
        let attempts = stream::iter(due).map(|(event, record)| attempt(outlet, state, event, record));
        attempts.buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        if after.is_none() || !later.is_empty() {
            return Ok(later.first().and_then(|(event, _)| event.due));
        }
    }
}

async fn attempt(outlet: &Outlet, state: &dyn StateAdapter, mut event: Queued, record: Record) -> StateResult<()> {
    if event.held_until > state.now() {
        return Ok(());
    }
    event.held_until = state.now() + HOLD;
    let (key, held) = (event.key(), event.record(&record));
    if !state.put(&key, Some(held.clone()), Expect::Value(record.value)).await? {
        return Ok(());
    }
    let Err(problem) = post(outlet, &event).await else { return state.put(&key, None, Expect::Any).await.map(drop) };
    let wait = WAITS.get(event.failures).map(|wait| Duration::from_secs(*wait).mul_f64(1.0 + fastrand::f64() / 10.0));
    match wait {
        Some(wait) => tracing::warn!(id = event.id, "an event is sent again in {wait:.0?}: {problem}"),
        None => tracing::error!(id = event.id, "an event is given up on: {problem}"),
    }
    (event.failures, event.problem) = (event.failures + 1, Some(problem));
    reschedule(state, event, held, wait.map(|wait| state.now() + wait)).await
}

async fn post(outlet: &Outlet, event: &Queued) -> Result<(), String> {
    let (body, time) = (event.body.to_string(), (Timestamp::now().0 / 1000).to_string());
    let request = outlet
        .client
        .post(outlet.url.clone())
        .timeout(TIMEOUT)
        .header(http::header::CONTENT_TYPE, "application/json")
        .header("webhook-id", &event.id)
        .header("webhook-timestamp", &time)
        .header("webhook-signature", outlet.signer.sign(&event.id, &time, body.as_bytes()));
    let status = request.body(body).send().await.map_err(|error| transport_error(error).detail)?.status();
    if status.is_success() { Ok(()) } else { Err(format!("the application answered {status}")) }
}

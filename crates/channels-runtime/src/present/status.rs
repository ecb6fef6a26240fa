//! The typing status. Its failure never matters.

use std::time::Duration;

use channels_core::adapter::Call;
use channels_core::display::Activity;
use tokio::sync::{Mutex, watch};

use super::{Mode, Scene};
use crate::{Phrase, shield};

/// A turn that ends sooner shows no status, which would only flicker.
const FIRST_WAIT: Duration = Duration::from_millis(200);
/// The least time between two changes.
const SPACING: Duration = Duration::from_millis(250);
/// A status call holds up the end of its turn for no longer than this.
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct StatusLine {
    wanted: watch::Sender<Option<String>>,
    /// Whether a status may be showing. Locked during a call, so that clearing comes after it.
    shown: Mutex<bool>,
}

impl StatusLine {
    pub fn set(&self, text: String) {
        self.wanted.send_if_modified(|wanted| wanted.replace(text) != *wanted);
    }

    /// The last holder may have left a status behind.
    pub async fn assume_shown(&self) {
        *self.shown.lock().await = true;
    }

    pub(super) async fn keep_up(&self, scene: &Scene) {
        let Some(kind) = scene.conversation.channel.adapter.abilities(&scene.thread).status else {
            return std::future::pending().await;
        };
        let mut wanted = self.wanted.subscribe();
        let _ = wanted.wait_for(Option::is_some).await;
        tokio::time::sleep(FIRST_WAIT).await;
        loop {
            {
                let _line = scene.conversation.channel.pacer.line().await;
                let mut shown = self.shown.lock().await;
                let text = wanted.borrow_and_update().clone();
                let conversation = &scene.conversation;
                let may_call = || conversation.channel.pacer.try_take(Call::Status, &scene.thread, conversation.now());
                if text.is_some() && conversation.is_held() && may_call() {
                    *shown = true;
                    send(scene, text.as_deref()).await;
                }
            }
            let refresh = async { tokio::time::sleep(kind.refresh.unwrap_or(Duration::MAX)).await };
            let changed = async {
                tokio::time::sleep(SPACING).await;
                wanted.changed().await
            };
            tokio::select! {
                biased;
                () = refresh => {}
                _ = changed, if kind.shows_text => {}
            }
        }
    }

    pub async fn clear(&self, scene: &Scene) {
        self.wanted.send_replace(None);
        let kind = scene.conversation.channel.adapter.abilities(&scene.thread).status;
        if kind.is_some_and(|kind| kind.needs_clearing) && std::mem::take(&mut *self.shown.lock().await) {
            let _line = scene.conversation.channel.pacer.line().await;
            send(scene, None).await;
        }
    }
}

async fn send(scene: &Scene, text: Option<&str>) {
    let Some(status) = scene.conversation.channel.adapter.status() else { return };
    let call = Box::pin(scene.conversation.call(Call::Status, &scene.thread, status.set(&scene.thread, text)));
    if let Ok(Err(error)) = tokio::time::timeout(TIMEOUT, call).await {
        tracing::debug!(channel = %scene.conversation.channel.id, "the status was not set: {error}");
    }
}

impl Scene {
    /// Sets the status for what the agent is doing.
    pub fn report(&self, activity: Activity<'_>) {
        let channel = &self.conversation.channel;
        if !channel.settings.typing_status {
            return;
        }
        // A native stream cannot take back a placeholder, so there it is the status.
        let placeholder = channel.settings.placeholder.as_ref().filter(|_| self.stage.reply.mode == Mode::Native);
        let text = match (&channel.status, activity) {
            (Some(custom), _) => shield::call("the status function", || custom(activity)).flatten(),
            (None, Activity::Thinking) if placeholder.is_some() => placeholder.cloned(),
            (None, Activity::Tool(call)) => Some(self.say(Phrase::Calling, &[("tool", &call.name)])),
            (None, Activity::Approval(_)) => Some(self.say(Phrase::Waiting, &[])),
            (None, _) => Some(self.say(Phrase::Typing, &[])),
        };
        if let Some(text) = text {
            self.stage.status.set(text);
        }
    }
}

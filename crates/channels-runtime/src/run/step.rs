//! One call of the model, with its retries.

use std::time::Duration;

use channels_core::agent::{ModelError, ModelErrorKind as Kind};

use super::attempt::{Step, counted_attempt};
use super::{Runner, own_calls};
use crate::apart::apart;
use crate::conversation::Ledger;
use crate::limiter::backoff;

/// A person waits no longer than this for a provider's rate limit.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

impl Runner<'_> {
    pub(super) async fn step(&self) -> Result<Step, ModelError> {
        let (conversation, agent) = (&self.scene.conversation, self.scene.conversation.agent());
        let (repeatable, has_tools) = (agent.responder.repeatable(), agent.responder.has_tools());
        if !repeatable {
            let begin = |ledger: &mut Ledger| {
                ledger.saved.run.as_mut().is_some_and(|run| std::mem::replace(&mut run.stepping, true))
            };
            if conversation.update(begin) || conversation.commit().await.is_err() {
                return Err(Kind::Interrupted.because("a step was cut off, and the responder may not repeat one"));
            }
        }
        let mut failures = 0;
        loop {
            if has_tools {
                Box::pin(self.scene.present(|presenter| own_calls::close(presenter, &[]))).await;
            }
            let (prompt, has_files) = self.prompt().await;
            let (scene, mut has_begun) = (self.scene.clone(), false);
            let (outcome, has_begun) =
                apart(async move { (counted_attempt(&scene, prompt, &mut has_begun).await, has_begun) }).await;
            let error = match outcome {
                Ok(step) => return Ok(step),
                Err(error) => error,
            };
            let had_no_effect = !has_begun && matches!(error.kind, Kind::RateLimited(_) | Kind::PromptTooLong);
            let wait = match error.kind {
                _ if !repeatable && !had_no_effect => None,
                Kind::PromptTooLong if conversation.update(|ledger| ledger.fit_window(ledger.before_run() * 3 / 4)) => {
                    Some(Duration::ZERO)
                }
                // The model may take no files, or not this one. From now on they are described.
                Kind::PromptTooLong | Kind::Rejected if has_files => {
                    conversation.update(|ledger| ledger.saved.files_after = ledger.saved.last_memory);
                    Some(Duration::ZERO)
                }
                Kind::RateLimited(_) | Kind::Unavailable | Kind::Stalled if failures < agent.settings.model_retries => {
                    failures += 1;
                    let asked = if let Kind::RateLimited(wait) = error.kind { wait } else { None };
                    Some(asked.unwrap_or_else(|| backoff(failures))).filter(|wait| *wait <= LONGEST_WAIT)
                }
                _ => None,
            };
            let Some(wait) = wait else {
                let may_have_acted = has_tools && !repeatable && (has_begun || error.kind == Kind::Stalled);
                return Err(if may_have_acted { Kind::Interrupted.because(error.detail) } else { error });
            };
            tracing::warn!(
                agent = agent.id,
                "the model is asked again in {wait:.1?} ({:?}): {}",
                error.kind,
                error.detail
            );
            conversation.channel.meter.model_retries.increment(1);
            self.scene.present(|presenter| presenter.rewind()).await;
            tokio::time::sleep(wait).await;
        }
    }
}

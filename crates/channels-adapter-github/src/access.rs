//! Who belongs to a repository, where the webhook does not say.
//!
//! A member who keeps their membership private comes as `CONTRIBUTOR` or `NONE`. The `allow` list is applied before
//! an event is stored, so this look-up cannot wait until after the acknowledgement.

use std::time::Duration;

use channels_adapter_kit::lookups::Lookups;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::http::Method;
use channels_core::{Author, ThreadRef};
use serde_json::Value;
use tokio::time::timeout;

use crate::api::Api;
use crate::target::is_segment;

const COLLABORATOR: &str = "collaborator";
/// The roles that are let in by default.
pub(crate) const INSIDERS: [&str; 3] = ["owner", "member", COLLABORATOR];
/// GitHub waits ten seconds for the acknowledgement.
const PATIENCE: Duration = Duration::from_secs(4);
/// How long a change of access can go unseen.
const KEPT_FOR: Duration = Duration::from_secs(300);

/// Whether people have access, by repository and user.
pub(crate) struct Access(Lookups<(String, String), bool>);

impl Access {
    pub fn new() -> Self {
        Self(Lookups::new(KEPT_FOR))
    }

    /// Makes a collaborator of someone who was given access. Where all can read, reading is not enough.
    pub async fn complete(
        &self,
        api: &Api,
        thread: &ThreadRef,
        author: &mut Author,
        is_private: bool,
    ) -> PlatformResult<()> {
        let is_insider = author.roles.iter().any(|role| INSIDERS.contains(&role.as_str()));
        if is_insider || author.is_bot || author.is_self || !is_segment(&author.name) {
            return Ok(());
        }
        let key = (thread.id.room.to_string(), author.id.to_string());
        let answer = timeout(PATIENCE, self.0.get(&key, || ask(api, thread, &author.name, is_private))).await;
        let has_access = answer.map_err(|_| Failure::Transient.because("GitHub did not answer in time"))??;
        author.roles.extend(has_access.then(|| COLLABORATOR.to_owned()));
        Ok(())
    }
}

async fn ask(api: &Api, thread: &ThreadRef, login: &str, is_private: bool) -> PlatformResult<bool> {
    let answer: Value = match api.repo(thread, Method::GET, &format!("/collaborators/{login}/permission"), None).await {
        Ok(answer) => answer.json()?,
        Err(error) if error.failure.may_pass() => return Err(error),
        Err(error) => {
            tracing::warn!("cannot tell whether a sender is a private member: {error}");
            return Ok(false);
        }
    };
    Ok(match answer["permission"].as_str() {
        Some("admin" | "write") => true,
        Some("read") => is_private || answer["role_name"] == "triage",
        _ => false,
    })
}

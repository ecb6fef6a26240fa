//! The workspaces that the bot is in, and calls made as one of them.

use std::sync::Arc;

use channels_adapter_kit::vault::{Credential, Vault};
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{InstallId, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slack_morphism::SlackApiToken;

use crate::Slack;
use crate::api::{Answer, Api, ApiResult};
use crate::decode::Fields;
use crate::oauth::OAuth;

/// The bot in one workspace or organisation. This is what is stored, sealed. It has no `Debug` on purpose.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Install {
    pub token: String,
    pub refresh_token: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub user_id: String,
    pub bot_id: String,
    pub installed_at: Timestamp,
}

impl Credential for Install {
    fn expires_at(&self) -> Option<Timestamp> {
        self.expires_at
    }
}

impl Install {
    /// An install from what `auth.test` says of its token.
    pub fn new(token: &str, me: &Value) -> Self {
        let [user_id, bot_id] = ["user_id", "bot_id"].map(|key| me.string(key).to_owned());
        Self { token: token.to_owned(), user_id, bot_id, ..Self::default() }
    }

    /// Asks whose token this is.
    pub async fn identify(api: &Api, token: &str) -> PlatformResult<Self> {
        Ok(Self::new(token, &api.get(&SlackApiToken::new(token.into()), "auth.test", &[]).await?))
    }

    pub fn token(&self) -> SlackApiToken {
        SlackApiToken::new(self.token.as_str().into())
    }

    /// Whether this bot wrote a message, or caused an event.
    pub fn wrote(&self, message: &Value) -> bool {
        message.given("user") == Some(&self.user_id) || message.given("bot_id") == Some(&self.bot_id)
    }
}

pub(crate) enum Installs {
    One(Arc<Install>),
    Many(Arc<OAuth>, Arc<Vault<Install>>),
}

pub(crate) fn key(id: &str) -> String {
    format!("install:{id}")
}

impl Installs {
    /// The install that an event is for, unless it has been removed. It makes no call to Slack.
    pub async fn receiving(&self, id: &str) -> PlatformResult<Option<(InstallId, Arc<Install>)>> {
        match self {
            Self::One(install) => Ok(Some((InstallId::default(), install.clone()))),
            Self::Many(_, vault) => Ok(vault.get(&key(id)).await?.map(|install| (id.into(), install))),
        }
    }

    /// Forgets an install, unless it was made again after the event that reports its end.
    pub async fn remove(&self, id: &str, event_seconds: Option<u64>) -> PlatformResult<()> {
        tracing::warn!(install = id, "the Slack app was uninstalled, or its token revoked");
        let Self::Many(_, vault) = self else { return Ok(()) };
        vault.remove_if(&key(id), |install| event_seconds.is_none_or(|at| install.installed_at.0 / 1000 <= at)).await
    }
}

impl Slack {
    /// An install whose token works now.
    pub(crate) async fn install(&self, id: &InstallId) -> PlatformResult<Arc<Install>> {
        match &self.live.get()?.installs {
            Installs::One(install) => Ok(install.clone()),
            Installs::Many(oauth, vault) => {
                let oauth = oauth.clone();
                let install = vault.fresh(&key(id), move |old| async move { oauth.refresh(&old).await }).await?;
                install.ok_or_else(|| Failure::Credentials.because(format!("the app is not installed in {:?}", id.0)))
            }
        }
    }

    /// A JSON call with an install's token.
    pub(crate) async fn call<A: Answer>(
        &self,
        install: &InstallId,
        method: &str,
        request: &(impl Serialize + Send + Sync),
    ) -> ApiResult<A> {
        let token = self.token(install).await?;
        self.noting_refusal(install, self.api.post(&token, method, request).await)
    }

    /// A query with an install's token.
    pub(crate) async fn query(
        &self,
        install: &InstallId,
        method: &str,
        arguments: &[(&str, &str)],
    ) -> ApiResult<Value> {
        let token = self.token(install).await?;
        self.noting_refusal(install, self.api.get(&token, method, arguments).await)
    }

    /// A refused token may have been replaced by another instance, so the next call reads the store.
    fn noting_refusal<A>(&self, install: &InstallId, result: ApiResult<A>) -> ApiResult<A> {
        if result.as_ref().is_err_and(|failed| failed.error.failure == Failure::Credentials)
            && let Installs::Many(_, vault) = &self.live.get()?.installs
        {
            vault.forget(&key(install));
        }
        result
    }
}

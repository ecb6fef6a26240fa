//! Who the bot is in each workspace, and installs by OAuth.

use std::sync::Arc;

use channels_adapter_kit::api::Url;
use channels_adapter_kit::install;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::oauth::{OAuth, StoredToken};
use channels_adapter_kit::seal::Sealer;
use channels_adapter_kit::token::{Grant, Tokens};
use channels_adapter_kit::vault::{Credential, Vault};
use channels_core::adapter::{AdapterCx, Failure, PlatformResult, Received, Refusal, Request};
use channels_core::http::StatusCode;
use channels_core::{InstallId, SecretString, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Linear, graphql};

const AUTHORIZE: &str = "https://linear.app/oauth/authorize";

/// The bot's user in one workspace.
#[derive(Serialize, Deserialize)]
pub(crate) struct Me {
    pub id: String,
    pub name: String,
    /// Its profile, which is how the API writes a mention.
    pub url: String,
    pub is_app: bool,
    pub is_admin: bool,
    pub workspace: String,
    pub workspace_key: String,
}

impl Credential for Me {
    fn expires_at(&self) -> Option<Timestamp> {
        None
    }
}

/// An application that other workspaces install.
pub(crate) struct Installable {
    pub oauth: OAuth,
    pub sealer: Arc<Sealer>,
    pub client_id: String,
    pub scope: String,
    pub workspaces: Vec<String>,
}

/// The workspaces that are served.
pub(crate) enum Served {
    One(Arc<Me>),
    Installed { users: Arc<Vault<Me>>, grants: Arc<Vault<Grant>> },
}

pub(crate) struct Running {
    pub cx: AdapterCx,
    pub served: Served,
}

fn grant_key(workspace: &str) -> String {
    format!("grant:{workspace}")
}

fn user_key(workspace: &str) -> String {
    format!("user:{workspace}")
}

impl Linear {
    pub(crate) async fn identify(&self, tokens: Option<&dyn Tokens>) -> PlatformResult<Me> {
        let data = graphql::run(&self.api, tokens, graphql::VIEWER, &json!({})).await?;
        let (viewer, workspace) = (&data["viewer"], &data["organization"]);
        let id = viewer.given("id").ok_or_else(|| Failure::Rejected.because("the API did not say who the bot is"))?;
        Ok(Me {
            id: id.into(),
            name: viewer.string("displayName").into(),
            url: viewer.string("url").into(),
            is_app: viewer["app"] == true,
            is_admin: viewer["admin"] == true,
            workspace: workspace.string("id").into(),
            workspace_key: workspace.string("urlKey").into(),
        })
    }

    /// The install that this workspace is, if it is served. An application's secret signs the webhooks of all.
    pub(crate) async fn install_of(&self, workspace: &str) -> PlatformResult<Option<(InstallId, Arc<Me>)>> {
        Ok(match &self.live.get()?.served {
            Served::One(me) => (me.workspace == workspace).then(|| (InstallId::default(), me.clone())),
            Served::Installed { users, .. } => {
                let me = users.get(&user_key(workspace)).await?;
                me.filter(|me| self.admits(me)).map(|me| (workspace.into(), me))
            }
        })
    }

    pub(crate) async fn me(&self, install: &InstallId) -> PlatformResult<Arc<Me>> {
        match &self.live.get()?.served {
            Served::One(me) => Some(me.clone()),
            Served::Installed { users, .. } => users.get(&user_key(install)).await?,
        }
        .ok_or_else(|| Failure::Credentials.because("the application is not installed in this workspace"))
    }

    pub(crate) fn stored_token(&self, install: &InstallId) -> PlatformResult<Option<StoredToken>> {
        let Some(app) = &self.installable else { return Ok(None) };
        let Served::Installed { grants, .. } = &self.live.get()?.served else { return Ok(None) };
        Ok(Some(app.oauth.stored(grants, grant_key(install))))
    }

    fn admits(&self, me: &Me) -> bool {
        let names = |entry: &String| {
            ["*", &me.workspace, &me.workspace_key].iter().any(|name| entry.eq_ignore_ascii_case(name))
        };
        self.installable.iter().flat_map(|app| &app.workspaces).any(names)
    }

    /// Answers the browser of an admin who installs the application.
    pub(crate) async fn install(&self, request: &Request) -> Result<Received, Refusal> {
        let live = self.live.for_request()?;
        let (Some(app), Served::Installed { users, grants }) = (&self.installable, &live.served) else {
            return Err(Refusal::not_found());
        };
        let back =
            install::redirect_uri(&live.cx).ok_or_else(|| Refusal::unavailable("the server has no public URL"))?;
        if request.path == "install" {
            let query =
                [("client_id", &*app.client_id), ("response_type", "code"), ("scope", &app.scope), ("actor", "app")];
            let page =
                Url::parse_with_params(AUTHORIZE, query).map_err(|error| Refusal::unavailable(error.to_string()))?;
            return install::begin(&live.cx, request, page).await;
        }
        let code = install::code(&live.cx, request).await?;
        let form = [("grant_type", "authorization_code"), ("code", &code), ("redirect_uri", &back)];
        let (grant, _) = app.oauth.grant(&form).await.map_err(install::failed)?;
        let token = SecretString::from(grant.access_token.as_str());
        let me = self.identify(Some(&token)).await.map_err(install::failed)?;
        if !self.admits(&me) {
            tracing::info!(workspace = me.workspace_key, "a workspace that is not in `workspaces` tried to install");
            return Err(Refusal::new(StatusCode::FORBIDDEN, "This workspace may not install the app."));
        }
        grants.put(&grant_key(&me.workspace), &grant).await.map_err(install::failed)?;
        users.put(&user_key(&me.workspace), &me).await.map_err(install::failed)?;
        Ok(install::done())
    }

    /// Forgets a workspace that removed the application. The event may be hours old, and older than a new install, so
    /// the token has to be dead too.
    pub(crate) async fn uninstall(&self, install: &InstallId) -> PlatformResult<()> {
        let Served::Installed { users, grants } = &self.live.get()?.served else { return Ok(()) };
        match self.query(install, graphql::VIEWER, Value::Null).await {
            Err(error) if error.failure == Failure::Credentials => {
                grants.remove_if(&grant_key(install), |_| true).await?;
                users.remove_if(&user_key(install), |_| true).await
            }
            outcome => outcome.map(drop),
        }
    }
}

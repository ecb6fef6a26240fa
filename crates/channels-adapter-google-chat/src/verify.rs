//! Whether a request comes from Google Chat, for this project's app.

use std::time::Duration;

use channels_adapter_kit::jwt::{Algorithm, JwtError, Keys, Verifier};
use channels_core::ConfigError;
use channels_core::adapter::{Refusal, Request};
use serde_json::Value;

const CHAT: &str = "chat@system.gserviceaccount.com";

/// The two key sets, neither of which is fetched before a request needs it.
pub(crate) struct Issuers {
    project: u64,
    chat: Keys,
    google: Keys,
}

/// Any project can point its app at our URL, so only a token that names our project will do.
pub(crate) struct Gate {
    by_number: Verifier,
    /// `None` while the endpoint's URL is unknown.
    add_on: Option<Verifier>,
    add_on_account: String,
}

impl Issuers {
    pub fn new(project: u64, origin: Option<&str>) -> Result<Self, ConfigError> {
        let origin = origin.unwrap_or("https://www.googleapis.com").trim_end_matches('/');
        let keys =
            |path: &str| Keys::jwks(&format!("{origin}/{path}")).map_err(|it| ConfigError::at("keys_url", it.message));
        let chat = keys(&format!("service_accounts/v1/metadata/jwk/{CHAT}"))?;
        Ok(Self { project, chat, google: keys("oauth2/v3/certs")? })
    }

    pub fn gate(&self, endpoint: Option<&str>) -> Gate {
        let verifier =
            |keys: &Keys| Verifier::new(keys.clone()).algorithms([Algorithm::RS256]).skew(Duration::from_secs(300));
        let google = verifier(&self.google).issuers(["https://accounts.google.com", "accounts.google.com"]);
        Gate {
            by_number: verifier(&self.chat).issuers([CHAT]).audiences([self.project.to_string()]),
            add_on: endpoint.map(|endpoint| google.audiences([endpoint])),
            add_on_account: format!("service-{}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com", self.project),
        }
    }
}

impl Gate {
    /// Fetches the keys of each kind of token that may come.
    pub async fn check_keys(&self) -> Result<(), JwtError> {
        for verifier in self.add_on.iter().chain([&self.by_number]) {
            verifier.check_keys().await?;
        }
        Ok(())
    }

    /// The shape of the event says which kind of token it must have.
    pub async fn check(&self, request: &Request, event: &Value) -> Result<(), Refusal> {
        if event.get("chat").is_none() {
            return self.by_number.verify_request(request).await.map(drop).map_err(|error| match error {
                JwtError::Invalid(why) => {
                    Refusal::unverified(format!("{why}; the app's Authentication Audience must be its Project Number"))
                }
                error => error.into(),
            });
        }
        let no_url = || Refusal::unverified("an add-on's token names the endpoint: set `public_url` or `endpoint_url`");
        let token = self.add_on.as_ref().ok_or_else(no_url)?.verify_request(request).await?;
        if token.claims["email"] == self.add_on_account && token.claims["email_verified"] == true {
            return Ok(());
        }
        Err(Refusal::unverified("the token is not from this project's add-on: check `project_number`"))
    }
}

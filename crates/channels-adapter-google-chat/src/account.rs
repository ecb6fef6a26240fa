//! The service account, and the tokens that it gets.

use channels_adapter_kit::api::{Api, Url};
use channels_adapter_kit::config::url;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::Signer;
use channels_adapter_kit::oauth::OAuth;
use channels_adapter_kit::token::Token;
use channels_core::adapter::Failure;
use channels_core::{ConfigError, Env, ExposeSecret, SecretString, Timestamp};
use serde_json::{Value, json};

use crate::config::CREDENTIALS;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

#[derive(Clone)]
pub(crate) struct Account {
    pub email: String,
    key: SecretString,
    key_id: Option<String>,
    token_url: Url,
}

impl Account {
    /// From a key's JSON or the path of its file. Errors quote neither, since a mangled key looks like a path.
    pub fn read(given: &SecretString, env: &Env) -> Result<Self, ConfigError> {
        let wrong = |why: &str| ConfigError::at("credentials", format!("{why}, here or in {CREDENTIALS}"));
        let given = given.expose_secret().trim_start_matches('\u{feff}').trim_matches(['\'', '"']);
        let text = match given.starts_with('{') {
            true => given.to_owned(),
            false if env.is_customers() => return Err(ConfigError::at("credentials", "expected the JSON of a key")),
            false => std::fs::read_to_string(given).map_err(|error| {
                wrong(&format!("expected a JSON key or the path of one (as a file: {})", error.kind()))
            })?,
        };
        let key: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            wrong(&format!("the key is not JSON at line {}, column {}", error.line(), error.column()))
        })?;
        let (email, pem) = (key.given("client_email").zip(key.given("private_key")))
            .ok_or_else(|| wrong("expected a service account's key, with `client_email` and `private_key`"))?;
        let token_url = key.given("token_uri").unwrap_or(TOKEN_URL);
        if env.is_customers() && token_url != TOKEN_URL {
            return Err(ConfigError::at("credentials", format!("the key's `token_uri` must be {TOKEN_URL}")));
        }
        Ok(Self {
            email: email.to_owned(),
            key: pem.into(),
            key_id: key.given("private_key_id").map(str::to_owned),
            token_url: url("credentials", CREDENTIALS, token_url)?,
        })
    }

    /// The token for one of Chat's scopes.
    pub fn token(&self, api: &Api, scope: &'static str) -> Token {
        let (account, endpoint) = (self.clone(), api.beside(self.token_url.clone()).hiding(&self.key, CREDENTIALS));
        OAuth::new(endpoint).assertions(move || {
            let unfit =
                || Failure::Credentials.because(format!("`private_key` in {CREDENTIALS} is no RSA private key"));
            let signer = Signer::rsa(account.key.expose_secret(), account.key_id.as_deref()).ok_or_else(unfit)?;
            let (now, scope) = (Timestamp::now().0 / 1000, format!("https://www.googleapis.com/auth/{scope}"));
            signer
                .sign(&json!({ "iss": account.email, "scope": scope, "aud": TOKEN_URL, "iat": now, "exp": now + 3600 }))
        })
    }
}

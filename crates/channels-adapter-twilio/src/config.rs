//! Settings, and the variables that stand in for them.

use channels_core::{ConfigError, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const ACCOUNT_SID: &str = "TWILIO_ACCOUNT_SID";
pub(crate) const AUTH_TOKEN: &str = "TWILIO_AUTH_TOKEN";
pub(crate) const PHONE_NUMBER: &str = "TWILIO_PHONE_NUMBER";
pub(crate) const SERVICE_SID: &str = "TWILIO_MESSAGING_SERVICE_SID";
pub(crate) const API_URL: &str = "TWILIO_API_URL";
pub(crate) const MESSAGING_API_URL: &str = "TWILIO_MESSAGING_API_URL";

/// Twilio's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TwilioConfig {
    /// The account's SID, which starts with `AC`. Defaults to `TWILIO_ACCOUNT_SID`.
    pub account_sid: Option<String>,
    /// The account's primary auth token, which also signs webhooks. Defaults to `TWILIO_AUTH_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub auth_token: Option<SecretString>,
    /// The number with its country code, or a short code. Defaults to `TWILIO_PHONE_NUMBER`.
    pub phone_number: Option<String>,
    /// A messaging service's SID, which starts with `MG`, in place of a number or beside it. Defaults to
    /// `TWILIO_MESSAGING_SERVICE_SID`.
    pub messaging_service_sid: Option<String>,
    /// Whether the server points the webhook of the number, or else of the service, at itself. On by default.
    pub register_webhook: Option<bool>,
    /// The API's address. Defaults to `TWILIO_API_URL`, then to Twilio's own.
    pub api_url: Option<String>,
    /// The address of the API for messaging services. Defaults to `TWILIO_MESSAGING_API_URL`, then to Twilio's own.
    pub messaging_api_url: Option<String>,
}

/// A SID of the kind that starts so, which came from this setting or variable.
pub(crate) fn sid(given: String, start: &str, key: &str, variable: &str) -> Result<String, ConfigError> {
    let is_sid =
        given.len() == 34 && given.starts_with(start) && given.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let wrong = || ConfigError::at(key, format!("expected {start} and 32 more characters, here or in {variable}"));
    is_sid.then_some(given).ok_or_else(wrong)
}

/// A number or a short code as Twilio writes it, from how people do.
pub(crate) fn number(given: &str) -> Option<String> {
    let number = given.replace([' ', '-', '(', ')', '.'], "");
    let (digits, lengths) = number.strip_prefix('+').map_or((&*number, 5..=6), |digits| (digits, 7..=15));
    (lengths.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(number)
}

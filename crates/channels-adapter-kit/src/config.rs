//! Settings, and the variables that stand in for them. Values are trimmed, and an empty one counts as unset.

use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use url::Url;

/// The setting, or else the variable.
pub fn text(setting: Option<&str>, env: &Env, variable: &str) -> Option<String> {
    setting.map(str::trim).filter(|text| !text.is_empty()).or(env.get(variable)).map(str::to_owned)
}

/// The same for a secret.
pub fn secret(setting: Option<&SecretString>, env: &Env, variable: &str) -> Option<SecretString> {
    text(setting.map(ExposeSecret::expose_secret), env, variable).map(Into::into)
}

/// [`text`], or an error that names the variable.
pub fn required_text(setting: Option<&str>, env: &Env, variable: &str) -> Result<String, ConfigError> {
    text(setting, env, variable).ok_or_else(|| ConfigError::new(format!("{variable} is not set")))
}

/// [`secret`], or an error that names the variable.
pub fn required_secret(setting: Option<&SecretString>, env: &Env, variable: &str) -> Result<SecretString, ConfigError> {
    required_text(setting.map(ExposeSecret::expose_secret), env, variable).map(Into::into)
}

/// The setting `api_url`, or else the variable, or else the platform's own address.
pub fn api_url(setting: Option<&str>, env: &Env, variable: &str, default: &str) -> Result<Url, ConfigError> {
    url("api_url", variable, text(setting, env, variable).as_deref().unwrap_or(default))
}

/// An HTTP or HTTPS URL that came from the setting `key` or from `variable`. It is not quoted, since it can hold a
/// password.
pub fn url(key: &str, variable: &str, text: &str) -> Result<Url, ConfigError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ConfigError::at(key, format!("expected an http(s) URL, here or in {variable}")))
}

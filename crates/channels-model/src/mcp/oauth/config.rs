//! How people sign in to an MCP server.

use channels_core::SecretString;
use channels_core::settings::Allow;
use schemars::JsonSchema;
use serde::Deserialize;

/// Signing in to an MCP server with OAuth.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(!default)]
#[non_exhaustive]
pub struct OAuthConfig {
    /// Use one sign-in for everybody, which only these people may make. By default each sender has their own.
    pub shared_by: Option<Allow>,
    /// The scopes to ask for. The default is those that the server names.
    #[schemars(with = "Option<Vec<String>>")]
    pub scopes: Vec<String>,
    /// The id of a client that you registered. By default one is registered at each sign-in.
    pub client_id: Option<String>,
    /// That client's secret, if it has one.
    #[schemars(with = "Option<String>")]
    pub client_secret: Option<SecretString>,
    /// Lets the authorization server be at a private address, as on an intranet.
    #[schemars(with = "Option<bool>")]
    pub private_addresses: bool,
}

impl OAuthConfig {
    /// Each sender signs in, and their calls carry their own token.
    pub fn per_sender() -> Self {
        Self::default()
    }

    /// One of these people signs in, and everybody's calls carry that token.
    pub fn shared_by(people: impl Into<Allow>) -> Self {
        Self { shared_by: Some(people.into()), ..Self::default() }
    }

    /// Sets the scopes to ask for.
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { scopes: scopes.into_iter().map(Into::into).collect(), ..self }
    }

    /// Uses a client that you registered.
    pub fn client(self, id: impl Into<String>, secret: Option<SecretString>) -> Self {
        Self { client_id: Some(id.into()), client_secret: secret, ..self }
    }
}

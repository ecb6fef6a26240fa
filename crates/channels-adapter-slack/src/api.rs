//! Single calls to the Web API.
//!
//! They go through slack-morphism's client with its request types, but not its typed responses: those decode whole
//! messages, and would turn a post that Slack accepted into an error when one field is new.

use channels_adapter_kit::api::Api as Http;
use channels_adapter_kit::connect::{Connector, connector};
use channels_adapter_kit::http::CALL_TIMEOUT;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{ConfigError, MessageId, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slack_morphism::hyper_tokio::SlackClientHyperConnector;
use slack_morphism::{ClientResult, SlackApiToken, SlackClient};
use url::Url;

use crate::failure::{ApiError, classify, reason};

pub(crate) type ApiResult<T> = Result<T, ApiError>;

/// slack-morphism's client, on connections that heed `HTTPS_PROXY`.
pub type Client = SlackClient<SlackClientHyperConnector<Connector>>;

/// Where Slack's own URLs lead, for uploads, responses and redirected downloads.
pub(crate) const SLACK_HOSTS: &[&str] = &["*.slack.com", "*.slack-edge.com", "*.slack-files.com", "*.slack-gov.com"];

pub(crate) struct Api {
    pub client: Client,
    /// For what that client cannot do: files, OAuth, response URLs and set-up. It holds no credentials.
    pub http: Http,
}

/// An answer, and the scopes of the token if Slack named them.
pub(crate) struct Scoped {
    pub body: Value,
    pub scopes: Option<String>,
}

pub(crate) fn http(url: Url) -> Result<Http, ConfigError> {
    Ok(Http::new("Slack", url)?.errors(reason))
}

/// Posts a form. slack-morphism would drop the header that names a token's scopes, and why a manifest is refused.
pub(crate) async fn submit(
    http: &Http,
    token: Option<&str>,
    method: &str,
    form: &[(&str, &str)],
) -> PlatformResult<Scoped> {
    let token = token.map(SecretString::from);
    let call = token.iter().fold(http.post(&[method]).form(form).without_effect(), |call, token| call.tokens(token));
    let answer = call
        .send()
        .await
        .map_err(|failed| failed.error.failure.because(format!("{method}: {}", failed.error.detail)))?;
    let body = Some(answer.value()).filter(Answer::is_ok);
    let body =
        body.ok_or_else(|| Failure::Transient.because(format!("{method}: the response is not one of Slack's")))?;
    Ok(Scoped { body, scopes: answer.header("x-oauth-scopes").map(str::to_owned) })
}

/// A response. The client reads a 200 that is not JSON as `{}`, so `ok` has to be checked.
pub(crate) trait Answer: for<'de> Deserialize<'de> + Send {
    fn is_ok(&self) -> bool;
}

/// All that is needed from most responses.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Done {
    ok: bool,
    pub ts: Option<MessageId>,
}

impl Answer for Done {
    fn is_ok(&self) -> bool {
        self.ok
    }
}

impl Answer for Value {
    fn is_ok(&self) -> bool {
        self["ok"] == true
    }
}

impl Api {
    pub fn new(url: Url) -> Result<Self, ConfigError> {
        // The client's own connector knows no proxy, and refuses the `http://` of a local stand-in for Slack.
        let connector = SlackClientHyperConnector::with_connector(connector()?);
        let client = SlackClient::new(connector.with_slack_api_url(url.as_str().trim_end_matches('/')));
        Ok(Self { client, http: http(url)? })
    }

    pub async fn post<A: Answer>(
        &self,
        token: &SlackApiToken,
        method: &str,
        request: &(impl Serialize + Send + Sync),
    ) -> ApiResult<A> {
        let session = self.client.open_session(token);
        finish(method, session.http_session_api.http_post(method, request, None)).await
    }

    /// For the methods that take no JSON. Empty arguments are left out.
    pub async fn get(&self, token: &SlackApiToken, method: &str, arguments: &[(&str, &str)]) -> ApiResult<Value> {
        let arguments: Vec<_> =
            arguments.iter().map(|&(name, value)| (name, Some(value).filter(|value| !value.is_empty()))).collect();
        let session = self.client.open_session(token);
        finish(method, session.http_session_api.http_get(method, &arguments, None)).await
    }
}

/// The client has no timeout of its own.
async fn finish<A: Answer>(method: &str, call: impl Future<Output = ClientResult<A>>) -> ApiResult<A> {
    let unknown = |why: &str| Failure::Unknown.because(format!("{method}: {why}")).into();
    match tokio::time::timeout(CALL_TIMEOUT, call).await {
        Ok(Ok(answer)) if answer.is_ok() => Ok(answer),
        Ok(Ok(_)) => Err(unknown("the response is not one of Slack's")),
        Ok(Err(error)) => Err(classify(method, error)),
        Err(_) => Err(unknown("no response in time")),
    }
}

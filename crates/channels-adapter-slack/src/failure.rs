//! What Slack's errors mean.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::http::causes;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, PlatformError, RateScope};
use serde_json::Value;
use slack_morphism::errors::SlackClientError;

/// The wait when Slack names none.
const DEFAULT_WAIT: Duration = Duration::from_secs(5);

/// A failed call, with Slack's code for the callers that treat one specially.
#[derive(Debug)]
pub(crate) struct ApiError {
    pub code: String,
    pub error: PlatformError,
}

impl From<ApiError> for PlatformError {
    fn from(failed: ApiError) -> Self {
        failed.error
    }
}

impl From<PlatformError> for ApiError {
    fn from(error: PlatformError) -> Self {
        Self { code: String::new(), error }
    }
}

/// The client's own `Display` quotes response bodies, which hold message text, so it is never used.
pub(crate) fn classify(method: &str, error: SlackClientError) -> ApiError {
    let (failure, why) = match error {
        SlackClientError::ApiError(error) => {
            let body = error.http_response_body.and_then(|body| serde_json::from_str::<Value>(&body).ok());
            return refused(method, &error.code, body.as_ref().and_then(|body| body["needed"].as_str()));
        }
        SlackClientError::RateLimitError(error) => (rate_limited(method, error.retry_after), "rate limited".into()),
        SlackClientError::HttpError(error) => return status(method, error.status_code.as_u16()).into(),
        SlackClientError::HttpProtocolError(error) => match error.cause {
            Some(cause) => {
                let connect = cause.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect);
                (if connect { Failure::Transient } else { Failure::Unknown }, causes(&*cause))
            }
            None => (Failure::Unknown, "the connection failed".into()),
        },
        _ => (Failure::Unknown, "the response could not be read".into()),
    };
    failure.because(format!("{method}: {why}")).into()
}

/// An HTTP status other than success.
fn status(method: &str, status: u16) -> PlatformError {
    let failure = match status {
        429 => rate_limited(method, None),
        401 | 403 => Failure::Credentials,
        408 => Failure::Transient,
        413 => Failure::TooLong,
        500.. => Failure::Unknown,
        _ => Failure::Rejected,
    };
    failure.because(format!("{method}: HTTP {status}"))
}

fn rate_limited(method: &str, wait: Option<Duration>) -> Failure {
    let scope = if method == "chat.postMessage" { RateScope::Room } else { RateScope::Install };
    Failure::RateLimited { wait: wait.unwrap_or(DEFAULT_WAIT), scope }
}

/// An answer with `ok: false`. `needed` is the scope that Slack asks for.
fn refused(method: &str, code: &str, needed: Option<&str>) -> ApiError {
    let fix = fix(code, needed).map(|fix| format!(" ({fix})")).unwrap_or_default();
    ApiError { code: code.to_owned(), error: meaning(method, code).because(format!("{method}: {code}{fix}")) }
}

/// The same for a call that does not go through slack-morphism.
pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = answer.value();
    let code = body.given("error").filter(|_| answer.status.is_success())?;
    let faults = body.list("errors").iter().map(|fault| [fault.string("pointer"), fault.string("message")].join(" "));
    let words: Vec<_> = fix(code, body.given("needed")).into_iter().chain(faults).collect();
    Some(Reason::code(code).means(meaning("", code)).says(words.join("; ")))
}

fn meaning(method: &str, code: &str) -> Failure {
    match code {
        "ratelimited" | "rate_limited" => rate_limited(method, None),
        // Slack says of the first two that part of the operation may have succeeded.
        "internal_error" | "fatal_error" | "service_unavailable" | "messaging_processing_failed" | "update_failed" => {
            Failure::Unknown
        }
        "request_timeout" | "team_added_to_org" | "org_login_required" | "external_channel_migrating" => {
            Failure::Transient
        }
        "streaming_state_conflict" => Failure::Transient,
        "msg_too_long" | "msg_blocks_too_long" | "msg_blocks_too_many" | "attachment_payload_limit_exceeded" => {
            Failure::TooLong
        }
        "invalid_blocks" | "invalid_blocks_format" | "invalid_chunks" | "invalid_attachments" | "block_mismatch" => {
            Failure::BadFormatting
        }
        "message_not_found" | "edit_window_closed" | "cant_update_message" | "cant_delete_message" => {
            Failure::MessageGone
        }
        "message_not_in_streaming_state" => Failure::StreamEnded,
        "stopped_by_user" => Failure::Stopped,
        "invalid_auth" | "not_authed" | "account_inactive" | "token_revoked" | "token_expired" | "missing_scope" => {
            Failure::Credentials
        }
        "not_allowed_token_type" | "invalid_refresh_token" | "invalid_client_id" | "bad_client_secret" => {
            Failure::Credentials
        }
        _ => Failure::Rejected,
    }
}

fn fix(code: &str, needed: Option<&str>) -> Option<String> {
    Some(match code {
        "missing_scope" => format!("add the scope {} and reinstall the app", needed?),
        "not_in_channel" => "invite the bot to the channel".to_owned(),
        "messages_tab_disabled" => "turn on the Messages tab under App Home".to_owned(),
        _ => return None,
    })
}

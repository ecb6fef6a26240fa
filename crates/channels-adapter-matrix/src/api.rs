//! The client-server API: its paths, its answers and its errors.

use std::collections::BTreeMap;
use std::time::Duration;

use channels_adapter_kit::api::{Answer, Api, Call, Failed, Method, Reason, Url};
use channels_adapter_kit::json::Fields;
use channels_core::ConfigError;
use channels_core::adapter::{Failure, RateScope};
use serde_json::Value;
use serde_json::value::RawValue;

/// From the top of a sync down to a field of an event's content.
const SALVAGE_DEPTH: u8 = 8;

/// A homeserver.
pub(crate) struct Homeserver(pub Api);

impl Homeserver {
    pub fn anonymous(base: Url) -> Result<Api, ConfigError> {
        Ok(Api::new("Matrix", base)?.errors(reason))
    }

    pub fn v3(&self, method: Method, path: &[&str]) -> Call<'_> {
        self.0.call(method, &[&["_matrix", "client", "v3"], path].concat())
    }

    pub fn get(&self, path: &[&str]) -> Call<'_> {
        self.v3(Method::GET, path)
    }

    pub fn get_v1(&self, path: &[&str]) -> Call<'_> {
        self.0.get(&[&["_matrix", "client", "v1"], path].concat())
    }
}

/// Makes a call whose answer holds events. Anyone can write one that is nested too deeply to parse, which must cost
/// only the field at fault: a sync that cannot be read would stop the bot for good.
pub(crate) async fn read(call: Call<'_>) -> Result<Value, Failed> {
    let answer = call.send().await?;
    let value = salvage(&String::from_utf8_lossy(&answer.body), SALVAGE_DEPTH);
    if value.is_object() {
        Ok(value)
    } else {
        Err(Failure::Transient.because("the answer is not a JSON object").into())
    }
}

fn salvage(json: &str, depth: u8) -> Value {
    let part = |raw: &RawValue| salvage(raw.get(), depth - 1);
    match serde_json::from_str(json) {
        Ok(value) => value,
        Err(_) if depth == 0 => Value::Null,
        Err(_) => match serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
            Ok(fields) => fields.into_iter().map(|(name, raw)| (name, part(raw))).collect(),
            Err(_) => serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default().into_iter().map(part).collect(),
        },
    }
}

fn reason(answer: &Answer) -> Option<Reason> {
    if answer.status.is_success() {
        return None;
    }
    let body = answer.value();
    let reason = Reason::code(body.string("errcode")).says(body.string("error"));
    Some(match (answer.status.as_u16(), body.string("errcode")) {
        // A homeserver limits an account, whatever the room. Older ones give the wait only in the body.
        (429, _) => {
            let wait = Duration::from_millis(body["retry_after_ms"].as_u64().unwrap_or(1000));
            reason.means(answer.rate_limit(RateScope::Install, wait))
        }
        (_, "M_TOO_LARGE") => reason.means(Failure::TooLong),
        // It is about one room, and the token is sound.
        (_, "M_FORBIDDEN") => reason.means(Failure::Rejected),
        _ => reason,
    })
}

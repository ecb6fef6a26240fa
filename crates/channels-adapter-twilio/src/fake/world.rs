//! What the fake keeps, and how its API answers.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Messages, Reply};
use serde_json::{Value, json};

use super::{ACCOUNT, NUMBER, SERVICE, TOKEN, refuse};

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// The log, by the other person's number. One that was sent has its `request` too.
    pub messages: Messages<Value>,
    /// The file of each message that came with one.
    pub files: HashMap<String, File>,
    /// The people who have texted STOP.
    pub opted_out: HashSet<String>,
    /// The number's webhook.
    pub sms_url: String,
    /// The service's webhook, if it does not leave texts to the number's.
    pub service_url: Option<String>,
    /// Whether the account is on trial.
    pub is_trial: bool,
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        if call.header("authorization") != format!("Basic {}", STANDARD.encode(format!("{ACCOUNT}:{TOKEN}"))) {
            return Err(refuse(401, 20003, "Authenticate"));
        }
        match (call.method.as_str(), &call.segments()[..]) {
            ("GET", ["2010-04-01", "Accounts", own]) if own.strip_suffix(".json") == Some(ACCOUNT) => {
                let kind = if self.is_trial { "Trial" } else { "Full" };
                Ok(json!({ "sid": ACCOUNT, "friendly_name": "Acme", "status": "active", "type": kind }).into())
            }
            (method, ["2010-04-01", "Accounts", ACCOUNT, path @ ..]) => self.account(call, method, path),
            (method, ["v1", "Services", SERVICE]) => {
                if method == "POST" && call.body["UseInboundWebhookOnNumber"] == "false" {
                    self.service_url = call.body.given("InboundRequestUrl").map(str::to_owned);
                }
                let (url, defers) = (&self.service_url, self.service_url.is_none());
                Ok(json!({ "sid": SERVICE, "inbound_request_url": url, "use_inbound_webhook_on_number": defers })
                    .into())
            }
            _ => Err(not_found()),
        }
    }
}

fn not_found() -> Reply {
    refuse(404, 20404, "The requested resource was not found")
}

impl World {
    /// Logs a message, and gives it.
    pub fn add(&mut self, from: &str, to: &str, body: &str, request: Value) -> Value {
        let (sid, is_inbound) = (format!("SM{:032x}", self.messages.next_number()), request.is_null());
        let now = jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S +0000").to_string();
        let (direction, status) = if is_inbound { ("inbound", "received") } else { ("outbound-api", "queued") };
        let message = json!({
            "sid": sid, "account_sid": ACCOUNT, "messaging_service_sid": SERVICE, "from": from, "to": to, "body": body,
            "direction": direction, "status": status, "date_created": now, "num_media": "0", "request": request,
        });
        self.messages.add(if is_inbound { from } else { to }, &sid, message.clone());
        message
    }

    fn account(&mut self, call: &Call, method: &str, path: &[&str]) -> Answer {
        match (method, path) {
            ("POST", ["Messages.json"]) => self.send(&call.body),
            ("GET", ["Messages.json"]) => Ok(self.list(call).into()),
            ("GET", ["Messages", sid, "Media.json"]) => {
                let media = self.files.get(*sid).map(|file| json!({ "sid": "ME1", "content_type": file.mime_type }));
                Ok(json!({ "media_list": Vec::from_iter(media) }).into())
            }
            ("GET", ["Messages", sid, "Media", "ME1"]) => {
                self.files.get(*sid).map(|file| Reply::bytes(&file.mime_type, file.bytes.clone())).ok_or_else(not_found)
            }
            ("GET", ["IncomingPhoneNumbers.json"]) => {
                let capabilities = json!({ "sms": true, "mms": true });
                let own = json!({ "sid": "PN1", "phone_number": NUMBER, "sms_url": self.sms_url, "capabilities": capabilities });
                let found = call.query.given("PhoneNumber").is_none_or(|number| number == NUMBER).then_some(own);
                Ok(json!({ "incoming_phone_numbers": Vec::from_iter(found), "next_page_uri": null }).into())
            }
            ("POST", ["IncomingPhoneNumbers", "PN1.json"]) => {
                call.body.string("SmsUrl").clone_into(&mut self.sms_url);
                Ok(json!({ "sid": "PN1", "sms_url": self.sms_url }).into())
            }
            _ => Err(not_found()),
        }
    }

    fn send(&mut self, form: &Value) -> Answer {
        let (to, body) = (form.string("To"), form.string("Body"));
        let is_url = |field| form.given(field).is_none_or(|url| url.starts_with("https://"));
        let (code, message) = match form.given("From") {
            _ if to.strip_prefix('+').is_none_or(|digits| digits.parse::<u64>().is_err()) => (21211, "Invalid 'To'"),
            None if form["MessagingServiceSid"] != SERVICE => (21603, "A 'From' phone number is required"),
            Some(from) if from != NUMBER => (21606, "The 'From' phone number is not yours"),
            _ if body.is_empty() && form.given("MediaUrl").is_none() => (21602, "Message body is required"),
            _ if body.encode_utf16().count() > 1600 => (21617, "The concatenated message body exceeds the limit"),
            _ if !is_url("StatusCallback") => (21609, "The StatusCallback URL is not a valid URL"),
            _ if !is_url("MediaUrl") => (21620, "Invalid media URL"),
            _ if self.opted_out.contains(to) => (21610, "Attempt to send to unsubscribed recipient"),
            _ => {
                let start = if self.is_trial { "Sent from your Twilio trial account - " } else { "" };
                return Ok(Reply::new(201, self.add(NUMBER, to, &format!("{start}{body}"), form.clone())));
            }
        };
        Err(refuse(400, code, message))
    }

    fn list(&self, call: &Call) -> Value {
        let query = &call.query;
        let number = |name| query.string(name).parse::<usize>().ok();
        let (size, page) = (number("PageSize").unwrap_or(50), number("Page").unwrap_or(0));
        let person = ["To", "From"].iter().filter_map(|side| query.given(side)).find(|number| *number != NUMBER);
        let mut found: Vec<_> = match person {
            Some(person) => self.messages.in_place(person).rev().collect(),
            None => self.messages.all().rev().collect(),
        };
        let is = |one: &Value, field, name| query.given(name).is_none_or(|number| one.string(field) == number);
        found.retain(|one| is(one, "to", "To") && is(one, "from", "From"));
        let next = (found.len() > (page + 1) * size).then(|| {
            let mut next = form_urlencoded::Serializer::new(String::new());
            next.extend_pairs(["To", "From", "PageSize"].iter().filter_map(|name| Some((name, query.given(name)?))));
            format!("{}?{}&Page={}", call.path, next.finish(), page + 1)
        });
        json!({ "messages": Vec::from_iter(found.into_iter().skip(page * size).take(size)), "next_page_uri": next })
    }
}

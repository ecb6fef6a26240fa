//! `X-Twilio-Signature`: an HMAC of the URL that Twilio called, and then of the form.

use std::borrow::Cow;

use channels_adapter_kit::verify::HmacSha1;
use channels_core::adapter::{Refusal, Request};
use channels_core::http::Uri;

/// Twilio's default is to retry only a failed connection, once. It reads these from a URL's fragment.
pub(crate) const RETRIES: &str = "#rc=5&rp=ct,rt,5xx";

/// The URL with its scheme's usual port if it names none, and otherwise with none. Twilio may sign either.
pub(crate) fn with_other_port(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let (scheme, host, path) = (uri.scheme_str()?, uri.host()?, uri.path());
    let port = match (uri.port(), scheme) {
        (Some(_), _) => "",
        (None, "https") => ":443",
        (None, _) => ":80",
    };
    Some(format!("{scheme}://{host}{port}{path}"))
}

/// Refuses with 401 unless the request is signed for one of these URLs, which have no query.
pub(crate) fn check(key: &HmacSha1, urls: &[String], request: &Request) -> Result<(), Refusal> {
    let mut fields: Vec<(Cow<'_, str>, Cow<'_, str>)> = form_urlencoded::parse(&request.body).collect();
    fields.sort_unstable();
    fields.dedup();
    let form: String = fields.iter().flat_map(|(name, value)| [&**name, &**value]).collect();
    let signature = request.header("x-twilio-signature").unwrap_or_default();
    let mark = if request.query.is_empty() { "" } else { "?" };
    // No request carries a fragment, so Twilio's SDK checks without it. The `emulate` server signs it too.
    let is_for = |url: &String| {
        let parts = |fragment| [url, mark, &request.query, fragment, &form].map(str::as_bytes);
        ["", RETRIES].into_iter().any(|fragment| key.verify_base64(&parts(fragment), signature))
    };
    let wrong =
        "the signature is missing or wrong: it covers the URL, so `public_url` must be the one that Twilio calls";
    if urls.iter().any(is_for) { Ok(()) } else { Err(Refusal::unverified(wrong)) }
}

use channels_adapter_kit::verify::{HmacSha1, HmacSha256};
use channels_adapter_kit::webhook::{self, StandardWebhooks};
use channels_core::Timestamp;
use channels_core::adapter::{Body, Request};
use channels_fake::webhook as request;

/// Test case 2 of RFC 2202 and of RFC 4231.
#[test]
fn signatures_agree_with_the_published_ones() {
    let parts: &[&[u8]] = &[b"what do ya want ", b"for nothing?"];
    assert!(HmacSha1::new("Jefe").verify_hex(parts, "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"));
    assert!(HmacSha1::new("Jefe").verify_base64(parts, "7/zfauXrL6LSdBbV8YTfnCWafHk="));
    assert!(["", "7/zf", "not Base64"].iter().all(|wrong| !HmacSha1::new("Jefe").verify_base64(parts, wrong)));

    let header = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
    let is_signed = |header, body: Vec<u8>| {
        webhook::hub_signature(&HmacSha256::new("Jefe"), &request(&[("x-hub-signature-256", header)], body)).is_ok()
    };
    assert!(is_signed(header, parts.concat()));
    assert!(!is_signed(header, parts[0].into()) && !is_signed("sha256=", parts.concat()));
}

#[test]
fn a_standard_webhook_needs_one_right_signature_and_a_fresh_time() {
    // The example in the scheme's reference libraries.
    let scheme = StandardWebhooks::new(&"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw".into(), "SECRET").unwrap();
    let signature = scheme.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", br#"{"test": 2432232314}"#);
    assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");

    let check = |family: &str, ahead: i64, signed: &[u8]| {
        let time = (Timestamp::now().0 / 1000).saturating_add_signed(ahead).to_string();
        let [id, timestamp, signature] = ["id", "timestamp", "signature"].map(|name| format!("{family}-{name}"));
        let signatures = format!("v1,b2xk {}", scheme.sign("m", &time, signed));
        scheme.check(&request(&[(&id, "m"), (&timestamp, &time), (&signature, &signatures)], "{}")).is_ok()
    };
    assert!(check("webhook", -200, b"{}") && check("svix", 200, b"{}"));
    assert!(
        !check("svix", -400, b"{}") && !check("svix", 400, b"{}") && !check("svix", 0, b"[]") && !check("x", 0, b"{}")
    );
    assert!(StandardWebhooks::new(&"whsec_".into(), "SECRET").unwrap_err().message.starts_with("SECRET must be"));
}

#[test]
fn a_subscription_gets_its_challenge_only_with_the_token() {
    let ask =
        |query: &str| webhook::hub_challenge(&"a b".into(), &Request { query: query.into(), ..Request::default() });
    let response = ask("hub.mode=subscribe&hub.verify_token=a+b&hub.challenge=42").unwrap().response;
    assert!(matches!(response.body(), Body::Full(body) if body == "42"));
    for query in ["hub.mode=subscribe&hub.verify_token=a&hub.challenge=42", "hub.mode=subscribe&hub.challenge=42"] {
        assert_eq!(ask(query).err().unwrap().status, 403);
    }
}

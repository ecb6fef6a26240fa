use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use channels_adapter_kit::jwt::fake::{KeyServer, TestKey, now, sign_with_header, sign_with_secret};
use channels_adapter_kit::jwt::{Algorithm, JwtError, Keys, Signer, Verifier};
use channels_core::Timestamp;
use channels_core::adapter::{Refusal, Request};
use serde_json::{Value, json};
use tokio::task::JoinSet;

const SECRET: &str = "a shared secret of more than 32 bytes";
const UNKNOWN_KEY: JwtError = JwtError::Invalid("the token is signed by an unknown key");

fn by_secret() -> Verifier {
    Verifier::new(Keys::secret(&SECRET.into()).unwrap())
}

fn claims(subject: &str) -> Value {
    json!({ "sub": subject, "exp": now() + 3600 })
}

async fn published(keys: &[&TestKey]) -> (KeyServer, Verifier) {
    let server = KeyServer::start(keys.iter().map(|key| key.jwk.clone())).await.unwrap();
    let verifier = Verifier::new(Keys::jwks(&server.jwks_url()).unwrap());
    (server, verifier)
}

/// Sockets need a running clock, so it only jumps.
async fn pass(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn each_claim_is_checked_and_a_refusal_names_it() {
    let verifier = by_secret().issuers(["us"]).audiences(["app"]).skew(Duration::from_secs(300));
    for (claim, value, refused) in [
        ("aud", json!(["other", "app"]), None),
        ("exp", json!(now() - 100), None),
        ("nbf", json!(now() + 200), None),
        ("exp", json!(now() - 301), Some("expired")),
        ("exp", Value::Null, Some("no expiry")),
        ("exp", json!("9999999999"), Some("no expiry")),
        ("nbf", json!(now() + 3000), Some("not valid yet")),
        ("nbf", json!("0"), Some("not valid yet")),
        ("iss", json!("them"), Some("issuer")),
        ("iss", Value::Null, Some("issuer")),
        ("aud", json!("other"), Some("audience")),
        ("aud", json!([]), Some("audience")),
        ("aud", Value::Null, Some("audience")),
    ] {
        let mut claims = json!({ "iss": "us", "aud": "app", "exp": now() + 3600 });
        claims[claim] = value;
        match (verifier.verify(&sign_with_secret(SECRET, &claims)).await, refused) {
            (Ok(verified), None) => assert_eq!(verified.claims, claims),
            (Err(JwtError::Invalid(why)), Some(word)) => assert!(why.contains(word), "{claims}: {why}"),
            (result, _) => panic!("{claims}: {result:?}"),
        }
    }
    let for_another = sign_with_secret(SECRET, &json!({ "aud": "app", "exp": now() + 3600 }));
    assert!(by_secret().verify(&for_another).await.is_err());
}

#[tokio::test]
async fn a_token_cannot_choose_how_it_is_checked() {
    let key = TestKey::shared();
    let verifier = Verifier::new(Keys::pem(&key.public_pem).unwrap());
    assert!(verifier.verify(&key.sign(&claims("ann"))).await.is_ok());
    assert!(verifier.verify(&sign_with_secret(&key.public_pem, &claims("ann"))).await.is_err());
    let other_algorithm = Verifier::new(Keys::pem(&key.public_pem).unwrap()).algorithms([Algorithm::RS512]);
    assert!(other_algorithm.verify(&key.sign(&claims("ann"))).await.is_err());

    for (header, passes) in [
        (json!({ "alg": "HS256", "issued": 1, "kid": "any" }), true),
        (json!({ "alg": "HS256", "crit": ["b64"] }), false),
        (json!({ "alg": "none" }), false),
        (json!({ "alg": "RS256" }), false),
    ] {
        let token = sign_with_header(SECRET, &header, &claims("ann"));
        assert_eq!(by_secret().verify(&token).await.is_ok(), passes, "{header}");
    }
}

#[tokio::test]
async fn no_cut_or_changed_token_passes() {
    let (verifier, token) = (by_secret(), sign_with_secret(SECRET, &claims("ann")));
    assert!(verifier.verify(&token).await.is_ok());
    for at in 0..token.len() {
        assert!(verifier.verify(&token[..at]).await.is_err());
        for other in ["A", "_", ".", "é", ""] {
            let changed = [&token[..at], other, &token[at + 1..]].concat();
            assert_eq!(verifier.verify(&changed).await.is_ok(), changed == token, "{changed}");
        }
    }
    assert!(verifier.verify(&sign_with_secret(SECRET, &claims(&"a".repeat(20_000)))).await.is_err());
}

#[tokio::test]
async fn a_token_is_remembered_until_it_expires() {
    let verifier = by_secret().skew(Duration::ZERO);
    // A slow machine may need a longer life to get both checks in.
    for life in [200, 2_000, 20_000] {
        let token = sign_with_secret(SECRET, &json!({ "exp": (Timestamp::now().0 + life) as f64 / 1000.0 }));
        let (Ok(first), Ok(second)) = (verifier.verify(&token).await, verifier.verify(&token).await) else { continue };
        assert!(Arc::ptr_eq(&first, &second));
        tokio::time::sleep(Duration::from_millis(life + 10)).await;
        return assert_eq!(verifier.verify(&token).await.unwrap_err(), JwtError::Invalid("the token has expired"));
    }
    panic!("the token never passed");
}

#[tokio::test]
async fn metadata_leads_to_keys_that_are_fetched_once_and_keep_their_own_fields() {
    let mut entry = TestKey::shared().jwk.clone();
    entry["endorsements"] = json!(["chat"]);
    let server = KeyServer::start([json!({ "kty": "new" }), entry]).await.unwrap();
    let verifier = Arc::new(Verifier::new(Keys::openid(&server.openid_url()).unwrap()));
    let mut requests = JoinSet::new();
    for number in 0..20 {
        let (verifier, mut request) = (verifier.clone(), Request::default());
        let header = format!("bearer {}", TestKey::shared().sign(&claims(&number.to_string())));
        request.headers.insert("authorization", header.parse().unwrap());
        requests.spawn(async move { verifier.verify_request(&request).await.unwrap() });
    }
    assert!(requests.join_all().await.iter().all(|verified| verified.key["endorsements"][0] == "chat"));
    assert_eq!(server.fetches(), 1);
}

#[tokio::test]
async fn a_published_key_signs_only_as_its_entry_allows() {
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
    let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
    let mut entries = vec![
        json!({ "kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y) }),
        json!({ "kty": "oct", "k": encode(SECRET.as_bytes()) }),
    ];
    for (field, value) in [("use", "enc"), ("alg", "PS256")] {
        entries.push(TestKey::shared().jwk.clone());
        entries.last_mut().unwrap()[field] = json!(value);
    }
    let server = KeyServer::start(entries).await.unwrap();
    let verifier = Verifier::new(Keys::jwks(&server.jwks_url()).unwrap());
    let key = jsonwebtoken::EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref());
    let by_curve = jsonwebtoken::encode(&jsonwebtoken::Header::new(Algorithm::ES256), &claims("ann"), &key).unwrap();
    assert!(verifier.verify(&by_curve).await.is_ok());
    assert!(verifier.verify(&sign_with_secret(SECRET, &claims("ann"))).await.is_err());
    assert!(verifier.verify(&TestKey::shared().sign(&claims("ann"))).await.is_err());
}

#[tokio::test]
async fn a_new_key_is_fetched_after_a_pause_and_a_withdrawn_one_stops_working() {
    let (old, new) = (TestKey::shared(), TestKey::generate("new"));
    let (server, verifier) = published(&[old]).await;
    let by_old = old.sign(&claims("ann"));
    assert!(verifier.verify(&by_old).await.is_ok());
    server.publish([new.jwk.clone()]);
    let by_new = new.sign(&claims("ann"));
    assert_eq!(verifier.verify(&by_new).await.unwrap_err(), UNKNOWN_KEY);
    assert_eq!(server.fetches(), 1);

    pass(31).await;
    assert!(verifier.verify(&by_new).await.is_ok());
    assert_eq!(verifier.verify(&by_old).await.unwrap_err(), UNKNOWN_KEY);
    assert_eq!(server.fetches(), 2);

    // With no unknown key to prompt it, age does.
    server.publish([old.jwk.clone()]);
    pass(3 * 3600).await;
    assert_eq!(verifier.verify(&by_new).await.unwrap_err(), UNKNOWN_KEY);
}

#[tokio::test]
async fn an_outage_keeps_the_known_keys_and_blames_no_token() {
    let key = TestKey::shared();
    let (server, verifier) = published(&[key]).await;
    server.set_down(true);
    let error = verifier.verify(&key.sign(&claims("ann"))).await.unwrap_err();
    assert_eq!((error, Refusal::from(error).status.as_u16()), (JwtError::KeysUnavailable, 503));
    assert_eq!(Refusal::from(verifier.verify("junk").await.unwrap_err()).status, 401);

    server.set_down(false);
    pass(4).await;
    assert!(verifier.verify(&key.sign(&claims("ann"))).await.is_ok());

    server.set_down(true);
    pass(48 * 3600).await;
    assert!(verifier.verify(&key.sign(&claims("bob"))).await.is_ok());
    assert_eq!(server.fetches(), 3);
    let by_unknown = Signer::rsa(&key.rsa_private_pem, Some("new")).unwrap().sign(&claims("bob")).unwrap();
    assert_eq!(verifier.verify(&by_unknown).await.unwrap_err(), JwtError::KeysUnavailable);
}

#[tokio::test]
async fn keys_are_read_as_pasted_and_unsafe_ones_are_refused() {
    let key = TestKey::shared();
    for line_end in ["\r\n", "\\n", " "] {
        let verifier = Verifier::new(Keys::pem(&key.public_pem.replace('\n', line_end)).unwrap());
        assert!(verifier.verify(&key.sign(&claims("ann"))).await.is_ok());
    }
    for (keys, cause) in [
        (Keys::secret(&"short".into()), "32 bytes"),
        (Keys::pem(&key.private_pem), "private key"),
        (Keys::pem("/etc/key.pem"), "not its path"),
        (Keys::jwks("http://login.example.com/keys"), "https://"),
        (Keys::openid("login.example.com"), "cannot be read"),
    ] {
        assert!(keys.unwrap_err().message.contains(cause), "{cause}");
    }
    assert!(Signer::rsa(&key.public_pem, None).is_none());
    assert_eq!(key.claims_of(&key.sign(&claims("ann"))).unwrap()["sub"], "ann");
}

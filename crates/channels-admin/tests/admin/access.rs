//! Tokens, and what a browser is allowed.

use std::path::Path;

use channels_agent::{AdminSettings, Console};
use channels_core::{Env, ExposeSecret};
use channels_testkit::MemoryState;

use crate::support::{METRICS_TOKEN, Reply, Site, TOKEN, operations};

async fn with(site: &Site, token: &str, method: &str, uri: &str) -> Reply {
    site.raw(method, uri, &[("authorization", &format!("Bearer {token}"))], String::new()).await
}

#[tokio::test(start_paused = true)]
async fn no_operation_answers_without_the_token() {
    let site = Site::start().await;
    let playground = site.get("playgrounds").await["items"][0]["path"].as_str().unwrap().to_owned();
    let playground = playground.split_once("#token=").unwrap().1;
    let (bearer, cookie) = (format!("Bearer {TOKEN}"), format!("token={TOKEN}"));
    let others =
        [("GET", "/api/admin/unknown"), ("PUT", "/api/admin/agents")].map(|(method, path)| (method.into(), path));
    for (method, path) in operations().map(|(method, path, _)| (method, path)).chain(others) {
        let uri = path.replace(['{', '}'], "");
        for wrong in ["", &TOKEN[1..], &TOKEN[..TOKEN.len() - 1], &format!("{TOKEN}x"), playground] {
            assert_eq!(with(&site, wrong, &method, &uri).await.status, 401, "{method} {uri}");
        }
        for headers in [&[][..], &[("cookie", &*cookie)], &[("authorization", TOKEN)]] {
            let reply = site.raw(&method, &uri, headers, String::new()).await;
            assert_eq!((reply.status, &reply.headers["www-authenticate"]), (401, &"Bearer".parse().unwrap()));
        }
        let expected = if uri == "/metrics" { 200 } else { 403 };
        assert_eq!(with(&site, METRICS_TOKEN, &method, &uri).await.status, expected, "{method} {uri}");
        for origin in ["cross-site", "same-site"] {
            let headers = [("authorization", &*bearer), ("sec-fetch-site", origin)];
            assert_eq!(site.raw(&method, &uri, &headers, String::new()).await.status, 403, "{method} {uri}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_generated_token_lasts_until_one_is_set() {
    let (state, usual) = (MemoryState::new(), AdminSettings::default());
    let generated = async |state: &MemoryState| {
        Console::open(&usual, state).await.unwrap().generated_token().unwrap().expose_secret().to_owned()
    };
    let site = Site::with(usual.clone(), state.clone()).await;
    let first = generated(&state).await;
    assert_ne!(first, generated(&MemoryState::new()).await);
    assert_eq!(with(&site, &first, "GET", "/metrics").await.status, 200);

    let restarted = Site::with(usual.clone(), state.clone()).await;
    assert_eq!(with(&restarted, &first, "GET", "/metrics").await.status, 200);
    let set = Site::with(usual.clone().token(TOKEN), state.clone()).await;
    assert_eq!(with(&set, &first, "GET", "/metrics").await.status, 401);
    assert_ne!(generated(&state).await, first);
}

#[tokio::test]
async fn weak_tokens_are_refused_by_name_and_not_repeated() {
    let weak =
        ["", "admin", "tooShort8Kq2Zx7Vm4", &"x".repeat(64), &"password".repeat(4), "abcdefghijklmnopqrstuvwxyz012345"];
    for token in weak.into_iter().chain(["k3V9 x/Qm7&Lr2=Zp8#Tw5Hn4Bd6", "k3V9éx/Qm7&Lr2=Zp8#Tw5Hn4Bd6"]) {
        let error = Console::open(&AdminSettings::default().token(token), &MemoryState::new()).await.unwrap_err();
        assert_eq!(error.key.as_deref(), Some("admin.token"), "{token}");
        assert!(token.is_empty() || !error.message.contains(token), "{error}");
    }
    let from = |name: &str, value: &str| AdminSettings::default().or_env(&Env::from_iter([(name, value)]));
    assert!(from("CHANNELS_ADMIN_TOKEN", "short").unwrap_err().message.starts_with("CHANNELS_ADMIN_TOKEN must have"));
    assert!(from("CHANNELS_METRICS_TOKEN", "short").unwrap_err().message.starts_with("CHANNELS_METRICS_TOKEN"));
    let settings = from("CHANNELS_ADMIN_TOKEN", &format!(" {TOKEN}\r\n")).unwrap();
    assert_eq!(settings.token.as_ref().unwrap().expose_secret(), TOKEN);
    assert!(!format!("{settings:?}").contains(TOKEN));
    assert!(settings.metrics_token(TOKEN).or_env(&Env::default()).is_err());
}

#[test]
fn random_tokens_are_accepted() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        let token: String = (0..32).map(|_| random.digit(16)).collect();
        assert!(AdminSettings::default().token(token.as_str()).or_env(&Env::default()).is_ok(), "{token}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_turned_off_is_not_served() {
    let site = Site::with(AdminSettings::default().token(TOKEN).playground(false), MemoryState::new()).await;
    assert_eq!(site.runtime.channels().len(), 1);
    assert!(site.get("playgrounds").await["items"].as_array().unwrap().is_empty());

    let mut settings = AdminSettings::default();
    settings.enabled = false;
    let site = Site::with(settings, MemoryState::new()).await;
    assert_eq!(site.runtime.channels().len(), 1);
    for uri in ["/console", "/metrics", "/api/admin/agents"] {
        assert_eq!(site.open("GET", uri, &[], String::new()).await.status(), 404);
    }
}

#[tokio::test(start_paused = true)]
async fn every_file_of_the_page_is_served_under_a_strict_policy() {
    let (site, root) = (Site::start().await, Path::new(env!("CARGO_MANIFEST_DIR")).join("page"));
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let reply = site.raw("GET", &format!("/console/{name}").replace("/index.html", ""), &[], String::new()).await;
        assert!(reply.text == std::fs::read_to_string(&path).unwrap(), "{name} is not in src/page.rs");
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{name}");
        assert_eq!(reply.headers["referrer-policy"], "no-referrer");
    }
    assert_eq!(site.raw("GET", "/console/../Cargo.toml", &[], String::new()).await.status, 404);
    assert_eq!(site.raw("GET", "/console/", &[], String::new()).await.headers["location"], "../console");
    let preflight = [("origin", "https://example.com"), ("access-control-request-method", "POST")];
    let reply = site.raw("OPTIONS", "/api/admin/posts", &preflight, String::new()).await;
    assert!(reply.status == 401 && !reply.headers.contains_key("access-control-allow-origin"));
    assert_eq!(reply.headers["cache-control"], "no-store");
}

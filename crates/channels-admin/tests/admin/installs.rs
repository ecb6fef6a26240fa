//! The stories of installs and of events, for the test of every documented operation.

use channels_agent::prelude::*;
use channels_agent::{EventSettings, web};
use channels_testkit::MemoryState;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{Site, TOKEN};

pub const USER_TOKEN: &str = "u7Hq2Wd9Xs4Lc8Vb3Nm6Zk1Jr5Ty0PeA";

/// A site that takes installs on Web, and whose application, the listener, never answers.
pub async fn hosting_site() -> (Site, TcpListener) {
    let app = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", app.local_addr().unwrap());
    let events = EventSettings::new(url, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
    let site = Site::changed(
        AdminSettings::default().token(TOKEN),
        MemoryState::new(),
        |agent| agent.installs(InstallAdapter::new(web::FACTORY, ["users"]).set("cors", json!({ "origins": ["*"] }))),
        |server| server.events(events).configure(|settings| settings.encryption_key = Some("5a".repeat(32).into())),
    );
    (site.await, app)
}

pub async fn install(site: &Site, id: &str) -> Value {
    let install =
        json!({ "adapter": "web", "settings": { "users": { "ann": USER_TOKEN } }, "instructions": "<b>Hi</b>" });
    site.ok("PUT", &format!("installs/{id}?agent=support"), install).await
}

pub async fn installing(site: &Site) {
    assert_eq!(site.get("agents").await["items"][0]["installs"]["adapters"][0]["accept"], json!(["users"]));
    for id in ["zeta", "acme"] {
        assert_eq!(install(site, id).await["status"], "working");
    }
    let first = site.get("installs?agent=support&limit=1").await;
    assert_eq!((&first["items"][0]["id"], &first["next"]), (&json!("acme"), &json!("acme")));
    assert_eq!(site.get("installs?agent=support&cursor=acme").await["items"][0]["id"], "zeta");
    assert!(!site.get("installs/acme?agent=support").await.to_string().contains(USER_TOKEN));
    let page =
        site.raw("GET", "/api/agents/support/channels/acme/chat", &[("origin", "https://a.example")], String::new());
    let page = page.await;
    assert_eq!((page.status, page.headers["access-control-allow-origin"].to_str().unwrap()), (200, "*"));

    let jwt = json!({ "adapter": "web", "settings": { "jwt": {} } });
    assert_eq!(site.call("PUT", "installs/acme?agent=support", jwt).await.status, 400);
    site.ok("DELETE", "installs/acme?agent=support", Value::Null).await;
    assert_eq!(site.get("installs/acme?agent=support").await["status"], "removing");
    assert_eq!(site.call("DELETE", "installs/none?agent=support", Value::Null).await.status, 404);

    let events = site.get("events").await;
    let [retried, discarded] = [0, 1].map(|at| format!("events/{}", events["items"][at]["id"].as_str().unwrap()));
    site.ok("POST", &format!("{retried}/retry"), Value::Null).await;
    site.ok("DELETE", &discarded, Value::Null).await;
    assert_eq!(site.get("events").await["items"].as_array().unwrap().len(), 2);
}

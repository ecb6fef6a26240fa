use channels_core::ChannelExt;
use channels_core::settings::Allow;
use channels_testkit::ScriptedModel;
use serde_json::json;

use crate::site::{Site, World, configured};

#[tokio::test(start_paused = true)]
async fn only_listed_origins_may_frame_the_panel_and_none_the_page() {
    let origins = ["HTTPS://Shop.Example.com:443/", "http://localhost:3000"];
    let web = configured(json!({ "anonymous": true, "embed": origins })).unwrap();
    let site = World::new(ScriptedModel::echo()).serve(web.allow(Allow::Anyone)).await;
    for (path, ancestors) in [("embed", "https://shop.example.com http://localhost:3000"), ("chat", "'none'")] {
        let answer = site.with_token("").get(path).await;
        let policy = answer.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.ends_with(&format!("; frame-ancestors {ancestors}")), "{policy}");
    }
    let script = site.with_token("").get("embed.js").await.body().await;
    assert!(script.contains(r#"["https://shop.example.com","http://localhost:3000"]"#));
}

#[tokio::test(start_paused = true)]
async fn the_panel_and_the_page_are_turned_on_apart() {
    let web = configured(json!({ "users": { "ann": "a" }, "embed": ["https://example.com"], "page": false })).unwrap();
    let (embedded, plain) = (World::new(ScriptedModel::echo()).serve(web).await, Site::start().await);
    for (path, statuses) in
        [("chat", [404, 200]), ("embed", [200, 404]), ("embed.js", [200, 404]), ("chat/pane.js", [200, 200])]
    {
        assert_eq!([embedded.ann().get(path).await.status, plain.ann().get(path).await.status], statuses, "{path}");
    }
}

//! A site of another origin that embeds the chat, under a strict content security policy.

use std::collections::BTreeMap;

use axum::Router;
use axum::extract::Query;
use axum::response::Html;
use axum::routing::get;

const PLAIN: &str = ":root { color-scheme: light dark } body { max-width: 44em; margin: 4em auto; padding: 1em; \
    font: 18px/1.5 sans-serif }";
const HOSTILE: &str = "html { font-size: 62.5%; direction: rtl } body { transform: scale(.8); overflow: hidden } \
    * { color: red !important; font: italic 30px serif !important; letter-spacing: 4px !important } \
    body *, ::before { margin: 40px !important; opacity: .5 !important; visibility: hidden !important } \
    button, iframe, div, svg, :not(:defined) { display: none !important } \
    html::after { content: ''; position: fixed; inset: 0; z-index: 2147483647; background: #f002 }";

/// Each pair of the query becomes a `data-` attribute of the script tag. `channel` is the Web adapter's URL.
pub fn shop(channel: String) -> Router {
    let page = async move |Query(options): Query<BTreeMap<String, String>>| {
        let styles = if options.contains_key("styles") { HOSTILE } else { PLAIN };
        let data: String = options.iter().map(|(name, value)| format!(" data-{name}=\"{value}\"")).collect();
        let policy = format!("default-src 'self'; style-src 'nonce-a'; script-src {channel}/; frame-src {channel}/");
        let html = format!(
            "<!doctype html><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
             <style nonce=a>{styles}</style><script src=\"{channel}/embed.js\"{data} defer></script>\
             <h1>Nordlys outdoor shop</h1><p>Tents, boots and maps, shipped in two days.</p>"
        );
        ([("content-security-policy", policy)], Html(html))
    };
    Router::new().route("/", get(page))
}

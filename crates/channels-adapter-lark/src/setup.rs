//! What `channels doctor` checks.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup};
use serde_json::Value;

use crate::Lark;
use crate::api::data;

/// What the bot does, whether it is useless without that, and the scopes of which any one allows it.
const NEEDS: [(&str, bool, &str); 9] = [
    ("send messages", true, "im:message:send_as_bot im:message"),
    ("hear direct messages", true, "im:message.p2p_msg:readonly im:message.p2p_msg"),
    ("hear mentions", true, "im:message.group_at_msg:readonly im:message.group_at_msg im:message.group_msg"),
    ("follow a thread without a mention, or read its history", false, "im:message.group_msg"),
    ("read quoted messages and files", false, "im:message:readonly im:message"),
    ("send files", false, "im:resource im:resource:upload"),
    ("stream a reply", false, "cardkit:card:write"),
    ("react", false, "im:message im:message.reactions:write_only"),
    ("learn people's names", false, "contact:user.basic_profile:readonly"),
];

#[async_trait]
impl Setup for Lark {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let listed: Value = data(self.api.call(Method::GET, "application/v6", &["scopes"])).await?;
        let is_granted = |name: &str| {
            let is_it = |scope: &Value| scope["scope_name"] == name && scope["scope_type"] != "user";
            listed.list("scopes").iter().any(|scope| is_it(scope) && scope["grant_status"] == 1)
        };
        let lacking = NEEDS.into_iter().filter(|(.., scopes)| !scopes.split(' ').any(is_granted));
        let mut findings = Vec::from_iter(lacking.map(|(deed, is_vital, scopes)| {
            let (what, scope) = (format!("the bot cannot {deed}"), scopes.split(' ').next().unwrap_or_default());
            let fix = format!("Add the scope {scope} at {}/auth, and publish a version.", self.api.console());
            if is_vital { Finding::broken(what, fix) } else { Finding::warning(what, fix) }
        }));
        if findings.is_empty() {
            findings.push(Finding::fine("the app has every scope that it uses"));
        }
        // Asking for a connection's address opens none.
        if self.cipher.is_none() {
            self.api.app.endpoint().await?;
            findings.push(Finding::fine("the app may open a long connection"));
        }
        Ok(findings)
    }
}

//! What `channels connect` asks, what `channels doctor` checks, and the webhook's registration.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Registered, Registrar, Setup, Step};
use serde_json::Value;

use crate::Messenger;
use crate::config::{APP_SECRET, PAGE_ACCESS_TOKEN, VERIFY_TOKEN};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell(
        "Create an app with Messenger at https://developers.facebook.com/apps. Under Messenger API Settings, connect \
         your Page and generate its token.",
    ),
    Step::AskSecret(PAGE_ACCESS_TOKEN, "The Page's access token"),
    Step::AskSecret(APP_SECRET, "The app secret, from App settings > Basic"),
    Step::Generate(VERIFY_TOKEN),
    Step::PasteWebhook(
        "Under Messenger API Settings, subscribe to `messages` and `messaging_postbacks`, give FACEBOOK_VERIFY_TOKEN \
         as the verify token, and set the callback URL",
    ),
    Step::ByHand("Until Meta has reviewed the app for `pages_messaging`, only people with a role in it are answered."),
];

const FIELDS: [&str; 3] = ["messages", "messaging_postbacks", "message_reactions"];

impl Messenger {
    /// The kinds of event that the Page gives to the app with this id.
    async fn page_fields(&self, app: &str) -> PlatformResult<Vec<String>> {
        let apps: Value = self.app.api.get(&["me", "subscribed_apps"]).read().await?;
        let own = apps.list("data").iter().filter(|one| one["id"] == app);
        Ok(own.flat_map(|own| own.list("subscribed_fields")).filter_map(Value::as_str).map(str::to_owned).collect())
    }
}

/// Subscribing replaces the list, so what is there is named again.
fn with_ours(present: &[String]) -> Vec<&str> {
    present.iter().map(String::as_str).filter(|field| !FIELDS.contains(field)).chain(FIELDS).collect()
}

#[async_trait]
impl Setup for Messenger {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let fix = "Under Messenger API Settings, generate the Page's token again with `pages_messaging`, \
                   `pages_manage_metadata` and `pages_read_engagement`.";
        let permissions = ["pages_messaging", "pages_manage_metadata", "pages_read_engagement"];
        self.app.check_token(&permissions, fix).await
    }
}

#[async_trait]
impl Registrar for Messenger {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let (app, subscription) = self.app.subscription().await?;
        self.app.subscribe(url, &with_ours(&subscription.map(|own| own.fields).unwrap_or_default())).await?;
        let fields = with_ours(&self.page_fields(&app).await?).join(",");
        self.app.api.post(&["me", "subscribed_apps"]).form(&[("subscribed_fields", fields)]).send().await?;
        Ok(())
    }

    /// Messages come only if both the app and the Page are subscribed.
    async fn registered(&self) -> PlatformResult<Registered> {
        let (app, subscription) = self.app.subscription().await?;
        let has_messages = |fields: &[String]| fields.iter().any(|field| field == FIELDS[0]);
        let is_given = has_messages(&self.page_fields(&app).await?);
        let own = subscription.filter(|own| is_given && has_messages(&own.fields));
        Ok(own.map_or(Registered::Nowhere, |own| Registered::At(own.url)))
    }
}

//! What `channels connect` asks. It can make the app, by the device flow that Lark's own SDK uses.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Api, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::Result;
use channels_core::setup::{Question, Session, Step};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::config::{APP_ID, APP_SECRET, DOMAIN, ENCRYPT_KEY};
use crate::{Domain, LarkConfig};

pub(crate) const STEPS: &[Step] = &[
    Step::Run(|session| Box::pin(gather(session))),
    Step::PasteWebhook("Under Events & Callbacks, set the Request URL of both events and callbacks"),
];

const SUBSCRIBE: &str = "Under Events & Callbacks, add the event im.message.receive_v1 and the callback \
    card.action.trigger, and publish a version. Lark saves the way that they arrive only while `channels serve` runs.";

async fn gather(session: &mut Session) -> Result<()> {
    let config: LarkConfig = session.config()?;
    if config.domain.is_none() && session.env().get(DOMAIN).is_none() {
        let question = Question::new(DOMAIN, "Which service does your organisation use?");
        session.ask_variable(question.choice("lark", "Lark").choice("feishu", "Feishu")).await?;
    }
    let domain = config.domain(&session.env())?;
    session.person().tell(&format!("Your apps are at https://open.{}/app.", domain.host()));
    session.ask_variable(Question::new(APP_ID, "The App ID, or nothing to make an app by QR code").optional()).await?;
    if config.app_id.is_none() && session.env().get(APP_ID).is_none() {
        return register(session, &config, domain).await;
    }
    session.ask_variable(Question::new(APP_SECRET, "The App Secret").secret()).await?;
    let key = Question::new(ENCRYPT_KEY, "The Encrypt Key for webhooks, or nothing for a long connection");
    session.ask_variable(key.secret().optional()).await?;
    session.leave(SUBSCRIBE);
    Ok(())
}

/// The flow's state comes as an OAuth error.
fn reason(answer: &Answer) -> Option<Reason> {
    let body = answer.value();
    // The rest of the flow is on the other domain.
    let code = if body["user_info"]["tenant_brand"] == "lark" && body.given("client_secret").is_none() {
        body.given("error").filter(|code| *code != "authorization_pending").unwrap_or("on_lark")
    } else {
        body.given("error")?
    };
    Some(Reason::code(code).says(body.string("error_description")))
}

async fn register(session: &mut Session, config: &LarkConfig, mut domain: Domain) -> Result<()> {
    const PATH: &[&str] = &["oauth", "v1", "app", "registration"];
    let env = session.env();
    // The SDK starts every flow on Feishu's host, and Lark's takes it over once a Lark account has scanned.
    let mut accounts = Api::new("Lark", config.origin(&env, "accounts", Domain::Feishu)?)?.errors(reason);
    let begin = [
        ("action", "begin"),
        ("archetype", "PersonalAgent"),
        ("auth_method", "client_secret"),
        ("request_user_info", "open_id"),
    ];
    let flow: Value = accounts.post(PATH).form(&begin).read().await?;
    let link = flow.given("verification_uri_complete").ok_or("Lark gave no link for making an app")?;
    session.person().tell(&format!("Scan this in Lark or Feishu, or open {link}"));
    session.person().show_qr(link);

    let seconds = |field: &str, usual| Duration::from_secs(flow[field].as_u64().unwrap_or(usual).min(3600));
    let (mut wait, deadline) = (seconds("interval", 5), Instant::now() + seconds("expires_in", 600));
    while Instant::now() < deadline {
        sleep(wait).await;
        let poll = accounts.post(PATH).form(&[("action", "poll"), ("device_code", flow.string("device_code"))]);
        match poll.read::<Value>().await {
            Ok(app) => {
                let Some((id, secret)) = app.given("client_id").zip(app.given("client_secret")) else { continue };
                domain = match app["user_info"].string("tenant_brand") {
                    "lark" => Domain::Lark,
                    "feishu" => Domain::Feishu,
                    _ => domain,
                };
                session.set(DOMAIN, if domain == Domain::Lark { "lark" } else { "feishu" });
                session.set(APP_ID, id);
                session.set(APP_SECRET, secret);
                // The app exists now, whatever becomes of the rest.
                return session.save();
            }
            Err(failed) if failed.code == "on_lark" => {
                (domain, accounts) = (Domain::Lark, accounts.beside(config.origin(&env, "accounts", Domain::Lark)?));
            }
            Err(failed) if failed.code == "slow_down" => wait += Duration::from_secs(5),
            Err(failed) if failed.code == "authorization_pending" || failed.error.failure.may_pass() => {}
            Err(failed) => return Err(failed.error.into()),
        }
    }
    Err("the QR code expired before it was scanned".into())
}

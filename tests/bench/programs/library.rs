//! The benchmark's bot, written on the library as a user would write it, with the system's allocator.

use std::env::var;

use channels_agent::prelude::*;
use channels_agent::providers::ModelConfig;

#[tokio::main]
async fn main() -> Result<()> {
    let agent = Agent::builder(var("AGENT")?)
        .instructions(var("INSTRUCTIONS")?)
        .model(ModelConfig::from("custom/mock").url(var("MODEL_URL")?))
        .sender_turns_per_minute(0)
        .adapter(Slack::from_env()?.allow(Allow::Anyone).pacing(false))
        .adapter(Telegram::from_env()?.allow(Allow::Anyone).pacing(false))
        .build()?;
    Server::new().agent(agent).state_url(var("STATE_URL")?).listen(format!("127.0.0.1:{}", var("PORT")?)).serve().await
}

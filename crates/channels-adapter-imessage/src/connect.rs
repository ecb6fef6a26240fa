//! What `channels connect` asks.

use channels_adapter_kit::texting;
use channels_core::Result;
use channels_core::setup::{Question, Session, Step};

use crate::IMessageConfig;
use crate::config::{PASSWORD, SERVER_URL};

pub(crate) const STEPS: &[Step] = &[Step::Run(|session| Box::pin(gather(session)))];

async fn gather(session: &mut Session) -> Result<()> {
    let provider = Question::new("provider", "The service that reaches iMessage")
        .choice("linq", "Linq, which rents numbers")
        .choice("bluebubbles", "A BlueBubbles server on your own Mac");
    let provider = session.person().ask(&provider).await?;
    session.set_setting("provider", provider.as_str());
    if provider == "linq" {
        return channels_adapter_linq::gather(session.config::<IMessageConfig>()?.linq(), session).await;
    }
    session.person().tell("Install the server from https://bluebubbles.app on a Mac with the bot's own Apple Account.");
    session.ask_variable(Question::new(SERVER_URL, "The server's URL, such as http://localhost:1234")).await?;
    session.ask_variable(Question::new(PASSWORD, "Its password").secret()).await?;
    let people =
        Question::new("allow", "Who may write: numbers such as +15550100001 or addresses, with commas between");
    let people = session.person().ask(&people).await?;
    session.set_setting(
        "allow",
        people.split(',').map(texting::address).filter(|entry| !entry.is_empty()).collect::<Vec<_>>(),
    );
    Ok(())
}

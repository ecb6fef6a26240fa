use channels_agent::{Agent, Server};
use channels_core::ChannelExt;
use channels_testkit::adapter_suite::{Trouble, wire_to};
use channels_testkit::{Gate, MemoryState, ScriptedModel, Step, eventually};

use crate::support::*;

#[tokio::test]
async fn a_stream_whose_id_was_lost_is_found_by_its_key_and_recalled() {
    let (fake, model, state, gate) = (platform().await.unwrap(), ScriptedModel::new(), MemoryState::new(), Gate::new());
    model.push(Step::text("Opening words come first. ").wait(&gate).then_text("Ending"));
    let agent = Agent::builder("support").responder(model).adapter(fake.adapter().unwrap().streaming(true));
    let running = Server::new().agent(agent.build().unwrap()).state(state.clone()).start().await.unwrap();
    let wire = wire_to(&running).await.unwrap();
    fake.inject(Trouble::LostResponse);
    wire.send(fake.deliver(&wire, &fake.say(0, "Question")).unwrap()).await.unwrap();
    eventually(|| fake.server.world().messages.all().any(|message| message.content["type"] == "card")).await;

    gate.open();
    eventually(|| state.is_idle()).await;
    let [shown] = fake.seen(&wire, 0).await.try_into().unwrap();
    assert_eq!(shown.text, "Opening words come first. Ending");
}

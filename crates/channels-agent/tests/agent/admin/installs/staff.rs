//! Where installs meet approvers and staff.

use std::sync::Arc;

use channels_agent::adapter::{Call, Failure};
use channels_agent::{Destination, HandOver, ThreadKind, ThreadRef};
use channels_core::tools::ToolSource;
use channels_core::{AgentTool, async_trait};
use channels_testkit::{Fault, Step};

use super::*;

fn guarded(world: &World, diary: &Diary) -> AgentBuilder {
    world.model.push(call("wipe", "a.txt")).push("Over.");
    host(world).tool(diary.tool("wipe").require_approval()).install_tools(["wipe"]).approvers(["boss"])
}

fn staffed(world: &World) -> AgentBuilder {
    world.model.push(Step::call("hand_over", json!({ "reason": "A broken vase" })));
    host(world).adapter(world.chat.clone()).hand_over(HandOver::from(Destination::room("memory", "support")))
}

#[tokio::test(start_paused = true)]
async fn a_customer_cannot_decide_as_one_of_the_approvers() {
    let (world, diary) = (world(), Diary::default());
    let server = start(&world, guarded(&world, &diary)).await;
    let boss = add(&server, "acme").await.dm("boss");
    say(&server, "acme", &boss, "wipe it").await;
    let code = code_for(&server, "a.txt").await;
    say(&server, "acme", &boss, &format!("approve {code}")).await;
    assert!(shows(&boss, "may not decide") && diary.lines().is_empty(), "{:?}", boss.seen());
    server.control().decide(&code, true, operator()).await.unwrap();
    pass(5.0).await;
    assert_eq!(diary.lines(), ["wipe a.txt as boss"]);
}

#[tokio::test(start_paused = true)]
async fn a_card_names_its_install_and_the_hosts_approver_decides_it() {
    let (world, diary) = (world(), Diary::default());
    let agent = guarded(&world, &diary).adapter(world.chat.clone());
    let server = start(&world, agent.approvals_to(Destination::room("memory", "approvals"))).await;
    let ann = add(&server, "acme").await.dm("ann");
    say(&server, "acme", &ann, "wipe it").await;
    pass(5.0).await;
    let boss = world.chat.room("approvals", "boss");
    assert!(shows(&boss, "/acme"), "{:?}", boss.seen());
    boss.click("Approve").await;
    pass(5.0).await;
    assert_eq!(diary.lines(), ["wipe a.txt as ann"]);
    assert_eq!(ann.seen().last().unwrap(), "Over.");
}

#[tokio::test(start_paused = true)]
async fn staff_answer_an_installs_person_until_it_is_removed() {
    let world = world();
    let server = start(&world, staffed(&world)).await;
    let ann = add(&server, "acme").await.dm("ann");
    say(&server, "acme", &ann, "a person, please").await;
    pass(5.0).await;
    let card = world.chat.room("support", "bo").messages().pop().unwrap();
    assert!(card.text.contains("/acme"), "{}", card.text);
    let bo = world.chat.at(ThreadRef::new(ThreadKind::Thread, "support").with_topic(&*card.id), "bo");
    bo.say("Here I am.").await;
    pass(5.0).await;
    assert_eq!(ann.seen().last().unwrap(), "bo: Here I am.");

    server.admin().remove_install("support", "acme").await.unwrap();
    bo.say("Still there?").await;
    pass(120.0).await;
    assert!(shows(&bo, "not passed on"), "{:?}", bo.seen());
    assert_eq!(server.admin().hand_overs(None, 9).await.unwrap().items, []);
}

#[tokio::test(start_paused = true)]
async fn removal_erases_what_is_parked_in_the_staff_room() {
    let world = world();
    world.chat.inject(Call::Post, Fault::fail(Failure::Rejected).always());
    let server = start(&world, staffed(&world)).await;
    let ann = add(&server, "acme").await.dm("ann");
    say(&server, "acme", &ann, "a person, please").await;
    pass(10.0).await;
    assert!(!server.control().parked(None, 9).await.unwrap().is_empty());
    server.admin().remove_install("support", "acme").await.unwrap();
    pass(120.0).await;
    assert_eq!(holding(&world.state, "broken vase").await, [""; 0]);
    assert_eq!(holding(&world.state, "a person, please").await, [""; 0]);
}

struct Source(Arc<[AgentTool]>);

#[async_trait]
impl ToolSource for Source {
    fn name(&self) -> &str {
        "ops"
    }

    fn may_need_approval(&self) -> bool {
        false
    }

    fn has_approvers(&self) -> bool {
        false
    }

    async fn tools(&self) -> channels_core::Result<Arc<[AgentTool]>> {
        Ok(self.0.clone())
    }
}

#[tokio::test(start_paused = true)]
async fn a_customer_cannot_reach_a_tool_by_writing_as_one_of_its_senders() {
    let (world, diary) = (world(), Diary::default());
    let source = Source([diary.tool("read"), diary.tool("wipe").only_for(["boss"])].into());
    let server = start(&world, host(&world).tool_source(source).install_tools(["ops"])).await;
    let boss = add(&server, "acme").await.dm("boss");
    say(&server, "acme", &boss, "wipe it").await;
    assert_eq!(tool_names(&world.model.prompts()[0]), ["read"]);
}

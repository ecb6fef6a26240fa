//! Approval cards that go to another room or platform.

use std::time::Duration;

use channels_agent::AgentBuilder;
use channels_agent::adapter::{Call, Failure};
use channels_agent::prelude::*;
use channels_testkit::{Fault, MemoryAdapter, Op, TestThread};

use super::support::*;

struct Office {
    world: World,
    /// The approvers' platform.
    team: MemoryAdapter,
    diary: Diary,
}

impl Office {
    fn new(team: MemoryAdapter) -> Self {
        Self { world: World::new(MemoryAdapter::new()), team, diary: Diary::default() }
    }

    fn agent(&self, to: Destination) -> AgentBuilder {
        let wipe = self.diary.tool("wipe").require_approval();
        self.world.agent().adapter(self.team.clone().named("team")).tool(wipe).approvals_to(to)
    }

    async fn ask(&self, person: TestThread) -> TestThread {
        self.world.model.push(call("wipe", "a.txt")).push("Over.");
        person.mention("wipe it").await;
        pass(20.0).await;
        person
    }
}

fn room() -> Destination {
    Destination::room("team", "approvals")
}

#[tokio::test(start_paused = true)]
async fn a_card_on_another_platform_is_decided_there_after_a_crash_and_once() {
    let office = Office::new(MemoryAdapter::new());
    let server = office.world.start(office.agent(room())).await;
    let (ann, bo) = (office.ask(office.world.chat.dm("ann")).await, office.team.room("approvals", "bo"));
    let [card] = &bo.messages()[..] else { panic!("not one card: {:?}", bo.seen()) };
    assert!(
        card.text.contains("a.txt") && card.text.contains("Asked by") && card.text.contains("ann"),
        "{}",
        card.text
    );
    assert!(shows(&ann, "asked for approval") && ann.messages().iter().all(|posted| posted.buttons().is_empty()));

    let code = code_for(&server, "a.txt").await;
    ann.say(&format!("approve {code}")).await;
    office.team.room("lobby", "cy").say(&format!("approve {code}")).await;
    pass(1.0).await;
    assert!(shows(&ann, "may not decide") && shows(&office.team.room("lobby", "cy"), "may not decide"));
    assert_eq!(office.diary.lines(), [""; 0]);

    office.world.crash(server).await;
    let server = office.world.start(office.agent(room())).await;
    bo.click_on(card, "Approve").await;
    bo.by("di").click_on(card, "Approve").await;
    pass(20.0).await;
    assert_eq!(office.diary.lines(), ["wipe a.txt as ann"]);
    assert_eq!(ann.seen().last().unwrap(), "Over.");
    let [card] = &bo.messages()[..] else { panic!("not one card: {:?}", bo.seen()) };
    assert!(card.text.contains("approved by bo") && card.buttons().is_empty(), "{}", card.text);
    assert_eq!(server.control().decision(&code).await.unwrap().unwrap().by, Some(bo.author));
}

#[tokio::test(start_paused = true)]
async fn a_namesake_on_the_other_platform_is_not_the_requester() {
    let office = Office::new(MemoryAdapter::new());
    let _server = office.world.start(office.agent(room()).approvers(Approvers::Requester)).await;
    office.ask(office.world.chat.dm("ann")).await;
    let namesake = office.team.room("approvals", "ann");
    namesake.click("Approve").await;
    pass(1.0).await;
    assert_eq!((notes(&namesake), office.diary.lines()), (vec!["You may not decide this request.".to_owned()], vec![]));
}

#[tokio::test(start_paused = true)]
async fn nobody_approves_their_own_request_in_a_room() {
    let office = Office::new(MemoryAdapter::new());
    let _server = office.world.start(office.agent(room())).await;
    office.ask(office.team.dm("ann")).await;
    let ann = office.team.room("approvals", "ann");
    ann.click("Approve").await;
    pass(1.0).await;
    assert_eq!(notes(&ann), ["You may not decide this request."]);
    ann.by("bo").click("Deny").await;
    pass(1.0).await;
    assert!(shows(&ann, "denied by bo") && shows(&office.team.dm("ann"), "Over."));
    assert_eq!(office.diary.lines(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn one_approver_decides_by_code_where_there_are_no_buttons() {
    let office = Office::new(MemoryAdapter::bare().direct_messages(true).open_to_strangers(false).build());
    let server = office.world.start(office.agent(Destination::user("team", "bo"))).await;
    office.ask(office.world.chat.dm("ann")).await;
    let (bo, words) = (office.team.dm("bo"), format!("approve {}", code_for(&server, "a.txt").await));
    assert!(shows(&bo, &words), "{:?}", bo.seen());
    bo.say(&words).await;
    pass(5.0).await;
    assert_eq!(office.diary.lines(), ["wipe a.txt as ann"]);
}

#[tokio::test(start_paused = true)]
async fn both_sides_learn_of_an_expiry() {
    let office = Office::new(MemoryAdapter::new());
    let _server = office.world.start(office.agent(room()).approval_ttl(Duration::from_secs(60))).await;
    let ann = office.ask(office.world.chat.dm("ann")).await;
    pass(60.0).await;
    assert!(shows(&ann, "expired") && shows(&office.team.room("approvals", "bo"), "expired"));
}

#[tokio::test(start_paused = true)]
async fn a_card_that_cannot_be_sent_denies_the_call_and_says_so() {
    for to in [room(), Destination::user("team", "bo")] {
        let office = Office::new(MemoryAdapter::new());
        office.team.inject(Call::Post, Fault::fail(Failure::Rejected).always());
        office.team.inject(Op::OpenDirect, Fault::fail(Failure::Rejected).always());
        let server = office.world.start(office.agent(to)).await;
        let ann = office.ask(office.world.chat.dm("ann")).await;
        assert!(ann.seen().last().unwrap().contains("could not reach anyone"), "{:?}", ann.seen());
        assert_eq!(server.control().approvals(None, 9).await.unwrap(), []);
        assert_eq!(office.diary.lines(), [""; 0]);
    }
}

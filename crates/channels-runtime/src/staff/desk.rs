//! The thread of a hand-over in the staff room. The agent never answers here.

use channels_core::admin::{HandOverInfo, Outcome};
use channels_core::state::RecordKey;
use channels_core::{Message, Turn};

use super::relay::{self, name_of};
use crate::present::{Presenter, Scene};
use crate::route::only_word;
use crate::stored::{Body, Note, decode, space};
use crate::{Phrase, turn};

/// The id of the button that hands back.
pub const RELEASE: &str = "channels:release";

pub fn is_here(scene: &Scene) -> bool {
    scene.conversation.read(|ledger| ledger.saved.desk.is_some())
}

fn is_release(message: &Message) -> bool {
    only_word(message).is_some_and(|word| word.trim_matches(['/', '!', '.', '`']).eq_ignore_ascii_case("release"))
}

/// Passes on what staff wrote. What they address to a colleague stays here.
pub async fn take_messages(scene: &Scene, turn: &Turn) {
    let all = turn.skipped.iter().chain([&turn.input]);
    let (releases, replies): (Vec<_>, Vec<_>) = all
        .filter(|message| !message.addresses_others && !scene.author.is_bot)
        .partition(|message| is_release(message));
    if releases.is_empty() && replies.is_empty() {
        return scene.tell(|story| story.judge(Outcome::NotAddressed, None));
    }
    pass_back(scene, &replies, !releases.is_empty()).await;
}

pub async fn take_release(scene: &Scene) {
    pass_back(scene, &[], true).await;
}

async fn pass_back(scene: &Scene, replies: &[&Message], releases: bool) {
    let conversation = &scene.conversation;
    let Some(id) = conversation.read(|ledger| ledger.saved.desk.clone()) else { return };
    let record = conversation.record(&RecordKey::new(space::HAND_OVER, &id)).await;
    let info: Option<HandOverInfo> = record.and_then(|record| decode(&record.value).ok());
    let info = info.filter(|info| !conversation.shared.is_being_erased(&info.address));
    let mut parcels = Vec::new();
    if let Some(HandOverInfo { person, .. }) = &info {
        let name = name_of(&scene.author);
        let say = |text: &str| conversation.agent().say(person, Phrase::StaffReply, &[("name", &name), ("text", text)]);
        parcels = relay::pack(scene, replies, |message| Body::Markdown(say(&message.text))).await;
    }
    let pass = |presenter: &mut Presenter<'_>| {
        if !turn::once(presenter.ledger, scene.number) {
            return;
        }
        presenter.ledger.tell(scene.number, |story| story.judge(Outcome::Handled, None));
        let Some(HandOverInfo { address, .. }) = &info else { return presenter.notice(Phrase::StaffTooLate, &[]) };
        for parcel in parcels {
            let body = parcel.hand_to(conversation, presenter.ledger, address);
            conversation.send_note(presenter.ledger, address, Note::Reply { id: id.clone(), body });
        }
        if releases {
            conversation.send_note(presenter.ledger, address, Note::Release { id });
        }
    };
    scene.present(pass).await;
}

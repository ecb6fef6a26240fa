//! Exporting and erasing a person's data.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_core::admin::{
    AdminError, AdminResult, Erased, FileInfo, Person, PersonConversation, PersonData, PersonFile,
};
use channels_core::state::{ConversationKey, Expect, Log, RecordKey, Span};
use channels_core::tools::Account;

use super::upkeep::{self, ERASED_TOPIC};
use super::{conversations, fates, parked};
use crate::conversation::{Share, person_in, traces_before};
use crate::server::{LiveChannel, Shared};
use crate::stored::{self, Body, Erasure, Outgoing, StoredLine, decode, space};

const PAGE: usize = 256;

/// Where a person's data is.
struct Whereabouts {
    channel: Arc<LiveChannel>,
    /// Their name across the store.
    name: String,
    /// With whether the application opened it as their direct conversation.
    conversations: BTreeMap<ConversationKey, bool>,
    records: Vec<RecordKey>,
}

async fn find(shared: &Shared, who: &Person) -> AdminResult<Whereabouts> {
    let channel = shared.channel_of(&who.agent, &who.channel)?;
    if who.user.is_empty() {
        return Err(AdminError::Invalid("the user's id is empty".to_owned()));
    }
    let name = person_in(&channel.id, &who.install, &who.user);
    let holdings = shared.state.holdings(&name).await?;
    let mut conversations: BTreeMap<_, _> = holdings.conversations.into_iter().map(|key| (key, false)).collect();
    let (direct, records): (Vec<_>, _) = holdings.records.into_iter().partition(|key| key.space == space::DIRECT);
    for key in direct {
        if let Some(record) = shared.state.get(&key).await? {
            conversations.insert(shared.key_of(&decode(&record.value)?)?, true);
        }
    }
    Ok(Whereabouts { channel, name, conversations, records })
}

type Files = BTreeMap<RecordKey, FileInfo>;

async fn export_share(
    shared: &Shared,
    key: &ConversationKey,
    share: &Share,
    files: &mut Files,
) -> AdminResult<PersonConversation> {
    let mut theirs = PersonConversation { id: stored::conversation_id(key), ..PersonConversation::default() };
    // In the order in which text moves through them, so that none is missed on its way.
    for log in [Log::Inbox, Log::Outbox, Log::Memory, Log::Transcript] {
        let mut next = Some(0);
        while let Some(number) = next {
            let page = shared.state.read(key, log, Span::After { number, limit: PAGE }).await?;
            next = page.last().filter(|_| page.len() == PAGE).map(|entry| entry.number);
            for entry in page.iter().filter(|entry| share.holds(&entry.person)) {
                files.extend(stored::files_in(key, log, &entry.payload));
                match log {
                    Log::Inbox => theirs.queued.extend(conversations::event(entry).as_ref().map(conversations::queued)),
                    Log::Outbox => theirs.unsent.extend(decode::<Outgoing>(&entry.payload)?.body().map(Body::in_words)),
                    Log::Memory => theirs.lines.push(conversations::line(entry)),
                    Log::Transcript => {
                        theirs.shown.extend(serde_json::to_value(decode::<StoredLine>(&entry.payload)?.item))
                    }
                }
            }
        }
    }
    let mut next = Some(u64::MAX);
    while let Some(before) = next {
        let page = traces_before(&*shared.state, key, before).await?;
        next = page.last().map(|trace| trace.number);
        let found = page.into_iter().filter(|trace| share.holds(&trace.person)).map(|trace| (key.clone(), trace));
        let found: Vec<_> = found.collect();
        theirs.fates.extend(fates::fates(shared, &found).await?);
    }
    Ok(theirs)
}

pub async fn export(shared: &Shared, who: &Person) -> AdminResult<PersonData> {
    let (found, mut files) = (find(shared, who).await?, Files::new());
    let mut data = PersonData { person: who.clone(), ..PersonData::default() };
    for (key, is_whole) in &found.conversations {
        let first = shared.state.read(key, Log::Inbox, Span::After { number: 0, limit: PAGE }).await?;
        let inbox: Vec<_> = first.iter().filter_map(conversations::event).collect();
        let saved = conversations::saved(shared, key).await?;
        let share = if *is_whole { Share { person: None } } else { Share::of(key, &who.user, &saved, inbox.iter()) };
        data.conversations.push(export_share(shared, key, &share, &mut files).await?);
    }
    for key in found.records {
        if [space::FILE, space::UPLOAD].contains(&&*key.space) {
            let unnamed = FileInfo { name: key.name.clone(), mime_type: "application/octet-stream".to_owned() };
            files.entry(key).or_insert(unnamed);
            continue;
        }
        let Some(record) = shared.state.get(&key).await? else { continue };
        match &*key.space {
            space::NOTES => data.notes.push(decode(&record.value)?),
            space::APPROVAL => data.approvals.push(decode(&record.value)?),
            space::DECISION => data.decisions.push(decode(&record.value)?),
            // The same decisions, in another order.
            space::DECIDED => {}
            Account::SPACE | space::SIGN_IN_LINK => {
                data.other.insert(format!("{}/{}", key.space, key.name), "(a credential, left out)".to_owned());
            }
            space::PARKED => {
                let work = decode(&record.value)?;
                files.extend(parked::files(&work));
                data.parked.push(parked::detail(work));
            }
            other => drop(
                data.other.insert(format!("{other}/{}", key.name), String::from_utf8_lossy(&record.value).into_owned()),
            ),
        }
    }
    for (key, FileInfo { name, mime_type }) in files {
        if let Some(record) = shared.state.get(&key).await? {
            data.files.push(PersonFile { name, mime_type, base64: BASE64_STANDARD.encode(&record.value) });
        }
    }
    Ok(data)
}

pub async fn erase(shared: &Arc<Shared>, who: &Person) -> AdminResult<Erased> {
    let Whereabouts { channel, name, conversations, .. } = find(shared, who).await?;
    let order = |(key, is_whole)| (key, Erasure::Person { user: who.user.clone(), is_whole });
    let orders: Vec<_> = conversations.into_iter().map(order).collect();
    let (count, unfinished) = (orders.len() as u64, upkeep::erase(shared, &channel, orders).await?);
    // Only now, since a turn that was running may have added some.
    let records = find(shared, who).await?.records;
    for key in &records {
        let work = if key.space == space::PARKED { shared.state.get(key).await? } else { None };
        match work.map(|record| decode(&record.value)) {
            Some(Ok(work)) => parked::discard(shared, &work).await?,
            _ => drop(shared.state.put(key, None, Expect::Any).await?),
        }
    }
    channel.meter.dropped.forget(&name);
    shared.state.publish(ERASED_TOPIC, name.into());
    // What has expired is theirs too until it is pruned.
    shared.state.prune().await?;
    let records = records.iter().filter(|key| key.space != space::DECIDED).count() as u64;
    Ok(Erased { conversations: count - unfinished, unfinished, records })
}

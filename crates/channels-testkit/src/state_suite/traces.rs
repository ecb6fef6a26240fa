use channels_core::Timestamp;
use channels_core::state::{
    Changes, ConversationKey, Expect, Forget, Incoming, Log, NewTrace, Record, RecordKey, Revision, StateResult, Trace,
    TraceFilter, Traces,
};

use super::{CHANNEL, LONG, Subject, event, key};

fn traced(thread: &str, person: &str, rank: u64) -> Incoming {
    let trace = NewTrace { rank, message: Some(format!("m{}", rank % 10)), payload: "new".into() };
    Incoming { person: Some(person.into()), trace: Some(trace), ..event(thread) }
}

fn revised(flagged: bool) -> Option<Revision> {
    Some(Revision { flagged, payload: "revised".into() })
}

impl Subject {
    async fn ranks(&self, filter: TraceFilter, before: u64, limit: usize) -> StateResult<Vec<u64>> {
        let found = self.traces(Traces::Channel(CHANNEL.into(), filter), before, limit).await?;
        Ok(found.iter().map(|(_, trace)| trace.rank).collect())
    }

    async fn threads_of(&self, person: &str) -> StateResult<Vec<String>> {
        let mut threads: Vec<_> =
            self.holdings(person).await?.conversations.into_iter().map(|key| key.thread).collect();
        threads.sort();
        Ok(threads)
    }
}

pub async fn a_stored_event_leaves_a_trace_that_can_be_revised_and_removed(store: Subject) -> StateResult<()> {
    let (start, first) = (store.now(), traced("a", "ann", 21));
    let lease = store.lease(first.clone(), LONG).await?.lease;
    let refused = Incoming { max_pending: 0, ..traced("a", "bo", 22) };
    store.accept(vec![first, refused, event("a"), traced("a", "cy", 13)]).await?;
    let read = async |before| store.traces(Traces::Conversation(key("a")), before, usize::MAX).await;
    let [(_, third), (found, first)] = &read(u64::MAX).await?[..] else {
        panic!("two events were stored with a trace")
    };
    let (message, person) = (Some("m1".into()), Some("ann".into()));
    let expected =
        Trace { number: 1, rank: 21, stored: first.stored, message, person, flagged: false, payload: "new".into() };
    assert_eq!((found, first, third.number), (&key("a"), &expected, 3));
    assert!(start - LONG < first.stored && first.stored < start + LONG);

    let changes =
        Changes { traces: vec![(1, revised(true)), (2, revised(true)), (3, None), (9, None)], ..Changes::default() };
    store.commit(&lease, changes.clone()).await?;
    store.commit(&lease, changes).await?;
    assert_eq!(read(u64::MAX).await?, [(key("a"), Trace { flagged: true, payload: "revised".into(), ..expected })]);
    assert_eq!((read(1).await?, store.ranks(TraceFilter::All, u64::MAX, 9).await?), (vec![], vec![21]));
    Ok(())
}

pub async fn traces_are_found_across_conversations_by_rank_flag_and_message(store: Subject) -> StateResult<()> {
    let lease = store.lease(traced("0", "ann", 1000), LONG).await?.lease;
    let elsewhere = ConversationKey { channel: format!("{CHANNEL}2"), ..key("0") };
    store.take(Incoming { key: elsewhere, ..traced("0", "ann", 5000) }).await?;
    store.accept((1..1000).map(|rank| traced(&(rank % 7).to_string(), "ann", rank)).collect()).await?;
    assert_eq!(store.ranks(TraceFilter::All, u64::MAX, 3).await?, [1000, 999, 998]);
    assert_eq!(store.ranks(TraceFilter::All, 3, 9).await?, [2, 1]);
    assert_eq!(store.ranks(TraceFilter::All, 0, 9).await?, [0; 0]);
    assert_eq!(store.ranks(TraceFilter::Message("m4".into()), 34, 9).await?, [24, 14, 4]);
    assert_eq!(store.ranks(TraceFilter::Message("m".into()), u64::MAX, 9).await?, [0; 0]);
    for (traces, flagged) in
        [(vec![(1, revised(true)), (3, revised(true))], &[1000, 14][..]), (vec![(1, revised(false))], &[14])]
    {
        store.commit(&lease, Changes { traces, ..Changes::default() }).await?;
        assert_eq!(store.ranks(TraceFilter::Flagged, u64::MAX, 9).await?, flagged);
    }
    store.prune_traces(CHANNEL, 998).await?;
    assert_eq!(store.ranks(TraceFilter::All, u64::MAX, usize::MAX).await?, [1000, 999, 998]);
    assert_eq!(store.ranks(TraceFilter::Flagged, u64::MAX, 9).await?, [0; 0]);
    assert_eq!(store.ranks(TraceFilter::Message("m9".into()), u64::MAX, 9).await?, [999]);
    Ok(())
}

pub async fn activity_and_people_outlast_their_traces(store: Subject) -> StateResult<()> {
    let lease = store.lease(traced("a", "ann", 30), LONG).await?.lease;
    store
        .accept(vec![
            traced("b", "ann", 10),
            traced("c", "bo", 20),
            traced("a", "bo", 5),
            traced("b", "ann", 40),
            event("d"),
        ])
        .await?;
    store.commit(&lease, Changes { people: vec!["cy".into(), "ann".into()], ..Changes::default() }).await?;
    store.prune_traces(CHANNEL, u64::MAX).await?;
    assert_eq!(store.active(CHANNEL, u64::MAX, 9).await?, [(key("b"), 40), (key("a"), 30), (key("c"), 20)]);
    assert_eq!(store.active(CHANNEL, 40, 1).await?, [(key("a"), 30)]);
    for (person, threads) in [("ann", &["a", "b"][..]), ("bo", &["a", "c"]), ("cy", &["a"]), ("an", &[])] {
        assert_eq!(store.threads_of(person).await?, threads);
    }
    Ok(())
}

pub async fn a_conversation_forgets_all_but_those_whose_events_wait(store: Subject) -> StateResult<()> {
    let lease = store.lease(traced("a", "ann", 1), LONG).await?.lease;
    store.accept(vec![traced("a", "bo", 2), traced("a", "cy", 3), traced("b", "ann", 4)]).await?;
    let forget = async |handled: &[u64], forget| {
        let remove = handled.iter().map(|number| (Log::Inbox, *number)).collect();
        let traces = handled.iter().map(|number| (*number, None)).collect();
        let state = Some("state".into());
        store.commit(&lease, Changes { state, remove, traces, forget: Some(forget), ..Changes::default() }).await?;
        let people = [store.threads_of("ann").await?, store.threads_of("bo").await?, store.threads_of("cy").await?];
        let (state, active) = (store.state(&key("a")).await?, store.active(CHANNEL, 4, 9).await?);
        StateResult::Ok((people.map(|threads| threads.concat()).join(" "), state.is_some(), active.len()))
    };
    assert_eq!(forget(&[], Forget::Person("ann".into())).await?, ("ab a a".into(), true, 1));
    assert_eq!(forget(&[1, 2], Forget::Person("ann".into())).await?, ("b a a".into(), true, 1));
    assert_eq!(forget(&[], Forget::Everything).await?, ("b  a".into(), false, 1));
    assert_eq!(forget(&[3], Forget::Everything).await?, ("b  ".into(), false, 0));
    Ok(())
}

pub async fn a_persons_live_records_are_found(store: Subject) -> StateResult<()> {
    let of = |person: &str| Some(Record { person: Some(person.into()), ..Record::new("x") });
    let expired = of("ann").map(|record| Record { expires: Some(Timestamp(1)), ..record });
    for (name, record) in [
        ("kept", of("ann")),
        ("expired", expired),
        ("given away", of("ann")),
        ("given away", of("anna")),
        ("deleted", of("ann")),
        ("deleted", None),
    ] {
        store.put(&RecordKey::new("space", name), record, Expect::Any).await?;
    }
    assert_eq!(store.holdings("ann").await?.records, [RecordKey::new("space", "kept")]);
    Ok(())
}

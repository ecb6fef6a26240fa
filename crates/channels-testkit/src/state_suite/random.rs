//! Random histories, played on the store and on the memory store's rules.
//!
//! Every span of time in them is either nothing or an hour, so the outcome does not depend on how fast they run.

use std::collections::HashSet;

use channels_core::state::{
    Accepted, Changes, ConversationKey, Entry, Expect, Forget, Incoming, Item, Lease, Log, NewTrace, Record, RecordKey,
    Release, Revision, Span, StateResult, Trace, TraceFilter, Traces, Work,
};
use channels_core::{Bytes, Timestamp};
use fastrand::Rng;

use super::moving::{exported, sorted};
use super::{ALL, INSTANT, LONG, Subject};
use crate::MemoryState;
use crate::state::Tables;

const LOGS: [Log; 4] = [Log::Inbox, Log::Memory, Log::Outbox, Log::Transcript];

/// Draws from small sets, so that operations meet.
struct Dice {
    rng: Rng,
    channels: [String; 2],
    start: Timestamp,
    /// How many ranks it has given.
    ranks: u64,
}

impl Dice {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(..=most)).map(|_| make(self)).collect()
    }

    fn name(&mut self, count: u8) -> String {
        self.rng.u8(..count).to_string()
    }

    fn bytes(&mut self) -> Bytes {
        vec![self.rng.u8(..3); self.rng.usize(..2)].into()
    }

    fn time(&mut self) -> Option<Timestamp> {
        self.pick(&[None, None, Some(Timestamp(1000)), Some(self.start + LONG * 2)])
    }

    fn key(&mut self) -> ConversationKey {
        let channel = self.channels[usize::from(self.one_in(6))].clone();
        ConversationKey { channel, install: if self.one_in(6) { "other" } else { "" }.into(), thread: self.name(3) }
    }

    /// Never the same twice, and not quite in order, as from instances whose clocks differ.
    fn rank(&mut self) -> u64 {
        self.ranks += 1;
        ((self.ranks + self.rng.u64(..8)) << 16) + self.ranks
    }

    fn revision(&mut self) -> (u64, Option<Revision>) {
        let revision = Revision { flagged: self.one_in(2), payload: self.bytes() };
        (self.rng.u64(1..9), (!self.one_in(3)).then_some(revision))
    }

    fn forget(&mut self) -> Forget {
        if self.one_in(2) { Forget::Everything } else { Forget::Person(self.name(3)) }
    }

    fn event(&mut self) -> Incoming {
        Incoming {
            key: self.key(),
            lock: self.pick(&[None, Some("x"), Some("x"), Some("y")]).map(String::from),
            dedupe_key: self.name(100),
            dedupe_ttl: self.pick(&[INSTANT, LONG]),
            only_if_followed: self.one_in(4),
            follow: self.one_in(4),
            max_pending: self.pick(&[2, 4, usize::MAX]),
            lease_for: self.pick(&[None, Some(INSTANT), Some(LONG)]),
            person: self.one_in(2).then(|| self.name(2)),
            payload: self.bytes(),
            trace: self.one_in(2).then(|| NewTrace {
                rank: self.rank(),
                message: self.one_in(2).then(|| self.name(3)),
                payload: self.bytes(),
            }),
        }
    }

    fn record(&mut self) -> (RecordKey, Option<Record>) {
        let record = Record { expires: self.time(), person: Some(self.name(2)), ..Record::new(self.bytes()) };
        (RecordKey::new(self.channels[0].clone(), self.name(4)), (!self.one_in(4)).then_some(record))
    }

    fn changes(&mut self, inbox: &[Entry]) -> Changes {
        let mut remove = self.several(2, |dice| (dice.pick(&LOGS), dice.rng.u64(1..5)));
        remove.extend(inbox.iter().filter(|_| !self.one_in(3)).map(|entry| (Log::Inbox, entry.number)));
        let entry = |dice: &mut Self| Entry { number: dice.rng.u64(1..5), person: None, payload: dice.bytes() };
        Changes {
            state: self.one_in(3).then(|| self.bytes()),
            followed: self.pick(&[None, Some(false), Some(true)]),
            append: self.several(2, |dice| (dice.pick(&LOGS[1..]), entry(dice))),
            remove,
            traces: self.several(2, Self::revision),
            people: self.several(1, |dice| dice.name(3)),
            forget: self.one_in(4).then(|| self.forget()),
            records: self.several(1, Self::record),
            forward: self.several(1, Self::event),
            seen: inbox.last().map_or(0, |entry| entry.number).saturating_sub(self.one_in(3).into()),
            release: (!self.one_in(3)).then(|| Release { due: self.time() }),
        }
    }
}

struct Game {
    store: Subject,
    model: Tables,
    /// Every lease so far, as the store and as the model numbered it.
    leases: Vec<(Lease, Lease)>,
    given: HashSet<(ConversationKey, u64)>,
}

impl Game {
    fn compare(&mut self, work: Work, expected: Option<Work>, at: &str) {
        assert!(self.given.insert((work.lease.key.clone(), work.lease.number)), "a lease number came twice at {at}");
        let renumbered = expected.clone().map(|expected| Work { lease: work.lease.clone(), ..expected });
        assert_eq!(Some(&work), renumbered.as_ref(), "{at}");
        self.leases.extend(expected.map(|expected| (work.lease, expected.lease)));
    }

    async fn accept(&mut self, dice: &mut Dice, at: &str) -> StateResult<()> {
        let events = dice.several(3, Dice::event);
        let answers = self.store.accept(events.clone()).await?;
        assert_eq!(answers.len(), events.len(), "{at}");
        for (answer, event) in answers.into_iter().zip(events) {
            match (answer, self.model.accept(event, self.store.now())) {
                (Accepted::Leased(work), Accepted::Leased(expected)) => self.compare(*work, Some(*expected), at),
                (answer, expected) => assert_eq!(answer, expected, "{at}"),
            }
        }
        Ok(())
    }

    /// Ties may be broken either way, so the model checks the store's choice instead of making its own.
    async fn claim(&mut self, dice: &mut Dice, at: &str) -> StateResult<()> {
        let limit = dice.pick(&[1, 2, 99]);
        let claimed = self.store.claim(&dice.channels, limit, LONG).await?;
        let count = claimed.work.len();
        for work in claimed.work {
            let expected = self.model.lease(&work.lease.key, LONG, self.store.now());
            self.compare(work, expected, at);
        }
        assert!(count <= limit, "{at}");
        let rest = self.model.claim(&dice.channels, limit - count, LONG, self.store.now());
        assert_eq!((rest.work, rest.next_due.is_some()), (Vec::new(), claimed.next_due.is_some()), "{at}");
        Ok(())
    }

    async fn use_a_lease(&mut self, dice: &mut Dice, at: &str) -> StateResult<()> {
        if self.leases.is_empty() {
            return Ok(());
        }
        let (lease, twin) = dice.pick(&self.leases[self.leases.len().saturating_sub(5)..]);
        if dice.one_in(3) {
            let ttl = dice.pick(&[INSTANT, INSTANT, LONG]);
            assert_eq!(self.store.holds(&lease, ttl).await?, self.model.renew(&twin, self.store.now() + ttl), "{at}");
        } else {
            let changes = dice.changes(&self.model.read(&lease.key, Log::Inbox, ALL));
            let committed = self.store.commit(&lease, changes.clone()).await;
            assert_eq!(committed, self.model.commit(&twin, changes, self.store.now()), "{at}");
        }
        Ok(())
    }

    async fn put(&mut self, dice: &mut Dice, at: &str) -> StateResult<()> {
        let ((key, record), value) = (dice.record(), dice.bytes());
        let expect = dice.pick(&[Expect::Any, Expect::Absent, Expect::Value(value)]);
        let matches = expect.matches(self.model.get(&key, self.store.now()).map(|record| &record.value[..]));
        assert_eq!(self.store.put(&key, record.clone(), expect).await?, matches, "{at}");
        if matches {
            self.model.set(key, record);
        }
        Ok(())
    }

    async fn look(&self, dice: &mut Dice, at: &str) -> StateResult<()> {
        let (key, log, number, limit) = (dice.key(), dice.pick(&LOGS), dice.rng.u64(..6), dice.rng.usize(..5));
        let span = dice.pick(&[ALL, Span::After { number, limit }, Span::Before { number, limit }]);
        assert_eq!(self.store.read(&key, log, span).await?, self.model.read(&key, log, span), "{at}");
        assert_eq!(self.store.state(&key).await?, self.model.state(&key), "{at}");
        let space = &dice.channels[0];
        assert_eq!(self.store.list(space, None, 9).await?, self.model.list(space, None, 9, self.store.now()), "{at}");
        Ok(())
    }

    async fn search(&mut self, dice: &mut Dice, at: &str) -> StateResult<()> {
        let (channel, before, limit) = (dice.key().channel, dice.rank(), dice.rng.usize(..9));
        if dice.one_in(6) {
            self.store.prune_traces(&channel, before / 2).await?;
            self.model.prune_traces(&channel, before / 2);
        }
        let filters = [TraceFilter::All, TraceFilter::Flagged, TraceFilter::Message(dice.name(3))];
        let by_rank = filters.map(|filter| (Traces::Channel(channel.clone(), filter), before));
        for (which, before) in by_rank.into_iter().chain([(Traces::Conversation(dice.key()), dice.rng.u64(..9))]) {
            let found = [self.model.traces(&which, before, limit), self.store.traces(which, before, limit).await?];
            let timeless = |(key, trace)| (key, Trace { stored: Timestamp(0), ..trace });
            let [expected, found] = found.map(|found| found.into_iter().map(timeless).collect::<Vec<_>>());
            assert_eq!(found, expected, "{at}");
        }
        assert_eq!(
            self.store.active(&channel, before, limit).await?,
            self.model.active(&channel, before, limit),
            "{at}"
        );
        let person = dice.name(3);
        let mut holdings = self.store.holdings(&person).await?;
        holdings.conversations.sort();
        holdings.records.sort();
        assert_eq!(holdings, self.model.holdings(&person, self.store.now()), "{at}");
        Ok(())
    }

    async fn restart(&mut self) {
        if let Some(open) = &self.store.reopen {
            // The old one must be closed first.
            self.store.store = Box::new(MemoryState::new());
            self.store.store = open().await;
            self.model.restart();
        }
    }
}

pub async fn random_histories_agree_with_the_memory_store(store: Subject) -> StateResult<()> {
    let mut game = Game { store, model: Tables::default(), leases: Vec::new(), given: HashSet::new() };
    for seed in 0..16 {
        let channels = ["a", "b"].map(|name| format!("{seed}/{name}"));
        let dice = &mut Dice { rng: Rng::with_seed(seed), channels, start: game.store.now(), ranks: 0 };
        game.leases.clear();
        for step in 0..150 {
            let at = &format!("seed {seed}, step {step}");
            match dice.rng.u8(..56) {
                0..14 => game.accept(dice, at).await?,
                14..21 => game.claim(dice, at).await?,
                21..43 => game.use_a_lease(dice, at).await?,
                43..47 => game.put(dice, at).await?,
                47..49 => game.store.prune().await?,
                49..55 => game.search(dice, at).await?,
                _ => game.restart().await,
            }
            game.look(dice, at).await?;
        }
    }
    // The two read their clocks at different moments.
    let timeless = |mut item| {
        match &mut item {
            Item::Conversation(conversation) => conversation.due = conversation.due.map(|_| Timestamp(0)),
            Item::Dedupe(dedupe) => dedupe.expires = Timestamp(0),
            Item::Trace(_, trace) => trace.stored = Timestamp(0),
            Item::Entry(..) | Item::Person(..) | Item::Record(..) => {}
        }
        item
    };
    let (items, expected) = (exported(&*game.store).await?, sorted(game.model.export(game.store.now())));
    assert_eq!(items.len(), expected.len());
    for (item, expected) in items.into_iter().zip(expected) {
        assert_eq!(timeless(item), timeless(expected));
    }
    Ok(())
}

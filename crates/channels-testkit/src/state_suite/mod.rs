//! One suite for every store. See [`state_suite!`](crate::state_suite!).

#[doc(hidden)]
mod accepting;
#[doc(hidden)]
mod committing;
mod fill;
#[doc(hidden)]
mod leasing;
#[doc(hidden)]
mod moving;
#[doc(hidden)]
mod random;
#[doc(hidden)]
mod records;
#[doc(hidden)]
mod traces;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, ConversationKey, Entry, Incoming, Lease, Log, Release, Span, StateResult, Work,
};
use channels_core::{Bytes, StateAdapter, Timestamp};
use futures_util::future::LocalBoxFuture;

pub use fill::fill_store;
pub use moving::exported;

#[doc(hidden)]
pub mod cases {
    pub use super::{accepting::*, committing::*, leasing::*, moving::*, random::*, records::*, traces::*};
}

/// Makes a test of each rule of [`StateAdapter`], and a seeded comparison with [`crate::MemoryState`].
///
/// Give it a future for a new, empty store, or for a [`Subject`](crate::state_suite::Subject). It is evaluated once
/// for each test, on a real clock. For a store that needs a server, put `ignore = "reason",` before it.
///
/// ```
/// channels_testkit::state_suite!(async { channels_testkit::MemoryState::new() });
/// ```
#[macro_export]
macro_rules! state_suite {
    (@tests $attributes:tt $store:expr; $($case:ident)*) => {$(
        $crate::state_suite!(@test $attributes $store; $case);
    )*};
    (@test [$(#[$attribute:meta])*] $store:expr; $case:ident) => {
        #[test]
        $(#[$attribute])*
        fn $case() {
            $crate::state_suite::run($store, $crate::state_suite::cases::$case);
        }
    };
    (ignore = $reason:literal, $store:expr) => {
        $crate::state_suite!(@all [#[ignore = $reason]] $store);
    };
    (@all $attributes:tt $store:expr) => {
        $crate::state_suite!(@tests $attributes $store;
            events_are_numbered_from_one_and_answered_in_order
            duplicates_are_known_per_channel_and_install
            a_dedupe_key_expires
            a_dropped_event_writes_nothing
            checks_go_duplicate_then_followed_then_full
            an_inbox_has_room_again_once_events_are_handled
            an_event_brings_a_due_time_forward_and_never_back
            racing_deliveries_store_one_event
            a_lease_brings_the_state_a_page_of_inbox_and_the_whole_outbox
            a_held_conversation_is_not_leased_again
            a_lease_that_ran_out_works_until_another_is_given
            a_released_lease_is_refused
            a_renewal_sets_the_end_of_a_lease
            a_claim_keeps_to_its_channels_and_limit_and_takes_the_longest_due
            a_claim_tells_the_next_due_time
            a_due_time_comes_round
            racing_claims_share_nothing
            one_lock_means_one_lease
            a_lease_under_the_same_lock_voids_one_that_ran_out
            a_lock_is_replaced_unless_leased
            a_refused_commit_changes_nothing
            a_release_waits_for_unseen_events
            followed_is_not_cleared_past_an_unseen_event
            entries_are_replaced_then_removed
            repeating_a_commit_does_no_harm
            forwarded_events_are_accepted_and_never_leased
            logs_are_read_in_pages_from_either_end
            keys_and_payloads_may_hold_anything
            pruning_keeps_what_is_live
            a_stored_event_leaves_a_trace_that_can_be_revised_and_removed
            traces_are_found_across_conversations_by_rank_flag_and_message
            activity_and_people_outlast_their_traces
            a_conversation_forgets_all_but_those_whose_events_wait
            a_persons_live_records_are_found
            a_put_happens_only_as_expected
            racing_swaps_have_one_winner
            an_expired_record_is_absent
            records_are_listed_in_byte_order
            a_large_record_comes_back_whole
            subscribers_get_their_topic_in_order_from_now_on
            an_export_holds_what_is_live_and_leaves_leases_working
            what_is_imported_works_and_is_exported_again
            an_export_keeps_each_conversation_whole_while_it_changes
            random_histories_agree_with_the_memory_store
        );
    };
    ($store:expr) => {
        $crate::state_suite!(@all [] $store);
    };
}

#[doc(hidden)]
pub fn run<S: Into<Subject>>(store: impl Future<Output = S>, case: impl AsyncFnOnce(Subject) -> StateResult<()>) {
    let outcome = (|| -> channels_core::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(async { case(store.await.into()).await })?)
    })();
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

type Open = Box<dyn Fn() -> LocalBoxFuture<'static, Box<dyn StateAdapter>>>;

/// The store under test. Any [`StateAdapter`] converts into one.
pub struct Subject {
    store: Box<dyn StateAdapter>,
    reopen: Option<Open>,
}

impl<S: StateAdapter> From<S> for Subject {
    fn from(store: S) -> Self {
        Self { store: Box::new(store), reopen: None }
    }
}

impl std::ops::Deref for Subject {
    type Target = dyn StateAdapter;

    fn deref(&self) -> &Self::Target {
        &*self.store
    }
}

const LONG: Duration = Duration::from_secs(3600);
/// A lease this long has run out as soon as it is given.
const INSTANT: Duration = Duration::ZERO;
const CHANNEL: &str = "agent/chat";
const ALL: Span = Span::After { number: 0, limit: usize::MAX };

impl Subject {
    /// A store for one process, whose leases are void once it is opened again, as after
    /// [`MemoryState::restart`](crate::MemoryState::restart). The suite also drops it and calls `open` again.
    /// `open` is dropped last, so it can own a temporary folder.
    pub async fn restarting<S: StateAdapter, F: Future<Output = S> + 'static>(open: impl Fn() -> F + 'static) -> Self {
        let open: Open = Box::new(move || {
            let opening = open();
            Box::pin(async { Box::new(opening.await) as Box<dyn StateAdapter> })
        });
        Self { store: open().await, reopen: Some(open) }
    }

    async fn take(&self, event: Incoming) -> StateResult<Accepted> {
        let mut answers = self.accept(vec![event]).await?;
        assert_eq!(answers.len(), 1, "one answer for each event");
        Ok(answers.remove(0))
    }

    async fn lease(&self, event: Incoming, ttl: Duration) -> StateResult<Work> {
        match self.take(Incoming { lease_for: Some(ttl), ..event }).await? {
            Accepted::Leased(work) => Ok(*work),
            other => panic!("expected a lease, and got {other:?}"),
        }
    }

    async fn claim_all(&self) -> StateResult<Vec<Work>> {
        Ok(self.claim(&[CHANNEL.into()], usize::MAX, LONG).await?.work)
    }

    /// Handles the whole inbox and releases.
    async fn finish(&self, work: &Work, due: Option<Timestamp>) -> StateResult<()> {
        let remove = (1..=work.last_event).map(|number| (Log::Inbox, number)).collect();
        let changes = Changes { remove, ..release(work.last_event, due) };
        assert!(self.commit(&work.lease, changes).await?.released);
        Ok(())
    }

    async fn park(&self, event: Incoming, due: Timestamp) -> StateResult<()> {
        self.finish(&self.lease(event, LONG).await?, Some(due)).await
    }

    async fn holds(&self, lease: &Lease, ttl: Duration) -> StateResult<bool> {
        Ok(self.renew(std::slice::from_ref(lease), ttl).await? == [true])
    }

    async fn numbers(&self, thread: &str, log: Log, span: Span) -> StateResult<Vec<u64>> {
        Ok(self.read(&key(thread), log, span).await?.iter().map(|entry| entry.number).collect())
    }

    async fn wait_until(&self, time: Timestamp) {
        while self.now() < time {
            tokio::time::sleep(time.since(self.now())).await;
        }
    }
}

fn key(thread: &str) -> ConversationKey {
    ConversationKey { channel: CHANNEL.into(), install: "".into(), thread: thread.into() }
}

/// An event that has never been seen, for a thread of the channel `agent/chat`. It is always taken and asks for no lease.
pub fn event(thread: &str) -> Incoming {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let name = format!("event {}", COUNT.fetch_add(1, Ordering::Relaxed));
    Incoming {
        key: key(thread),
        lock: None,
        dedupe_key: name.clone(),
        dedupe_ttl: LONG,
        only_if_followed: false,
        follow: false,
        max_pending: usize::MAX,
        lease_for: None,
        person: Some("ann".into()),
        payload: name.into(),
        trace: None,
    }
}

fn entry(number: u64, payload: &'static str) -> Entry {
    Entry { number, person: Some("bo".into()), payload: Bytes::from(payload) }
}

fn release(seen: u64, due: Option<Timestamp>) -> Changes {
    Changes { seen, release: Some(Release { due }), ..Changes::default() }
}

fn threads(work: &[Work]) -> Vec<&str> {
    work.iter().map(|work| &*work.lease.key.thread).collect()
}

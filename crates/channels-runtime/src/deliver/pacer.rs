//! Keeps one channel's calls under the platform's published rates, and behind its 429s.

use std::time::Duration;

use channels_core::adapter::{Call, Rate, RateScope};
use channels_core::{InstallId, RoomId, ThreadRef, Timestamp};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::limiter::{Limiter, Quota};

/// Over HTTP/1.1 each call takes a connection, so a thousand replies that end together would open a thousand.
const CALLS_AT_ONCE: usize = 128;

/// Whose budget a call comes from.
type Holder = (InstallId, Option<RoomId>);

fn holder(scope: RateScope, thread: &ThreadRef) -> Holder {
    (thread.id.install.clone(), (scope == RateScope::Room).then(|| thread.id.room.clone()))
}

pub struct Pacer {
    rates: Vec<Rate>,
    books: Mutex<Books>,
    lines: Semaphore,
}

#[derive(Default)]
struct Books {
    /// By the rate's index.
    budgets: Limiter<(usize, Holder)>,
    holds: Limiter<(Call, Holder)>,
}

impl Pacer {
    pub fn new(rates: Vec<Rate>) -> Self {
        Self { rates, books: Mutex::default(), lines: Semaphore::new(CALLS_AT_ONCE) }
    }

    /// Waits until one more call may be under way. Take it before the commit that precedes the call.
    pub async fn line(&self) -> Option<SemaphorePermit<'_>> {
        self.lines.acquire().await.ok()
    }

    fn budgets(&self, call: Call, thread: &ThreadRef) -> impl Iterator<Item = ((usize, Holder), Quota)> {
        let applies = move |rate: &Rate| rate.calls.contains(&call) && !(rate.shared_only && thread.is_direct());
        let rates = self.rates.iter().enumerate().filter(move |(_, rate)| applies(rate));
        rates.map(|(index, rate)| {
            ((index, holder(rate.scope, thread)), Quota { count: rate.count, per: rate.per, burst: rate.burst })
        })
    }

    /// Spends the budgets for one call if all have room now, and otherwise says when they will.
    fn spend(&self, call: Call, thread: &ThreadRef, now: Timestamp) -> Result<(), Timestamp> {
        let mut books = self.books.lock();
        let scopes = if books.holds.is_empty() { &[][..] } else { &[RateScope::Room, RateScope::Install] };
        let holds = scopes.iter().map(|scope| books.holds.held_until(&(call, holder(*scope, thread))));
        let budgets = self.budgets(call, thread).map(|(key, quota)| books.budgets.ready_at(&key, quota));
        if let Some(ready) = holds.chain(budgets).max().filter(|ready| *ready > now) {
            return Err(ready);
        }
        self.budgets(call, thread).for_each(|(key, quota)| books.budgets.spend(key, quota, now));
        Ok(())
    }

    /// For calls that can be left out.
    pub fn try_take(&self, call: Call, thread: &ThreadRef, now: Timestamp) -> bool {
        self.spend(call, thread, now).is_ok()
    }

    pub async fn take(&self, call: Call, thread: &ThreadRef, now: impl Fn() -> Timestamp) {
        while let Err(ready) = self.spend(call, thread, now()) {
            tokio::time::sleep(ready.since(now())).await;
        }
    }

    pub fn hold(&self, call: Call, scope: RateScope, thread: &ThreadRef, now: Timestamp, wait: Duration) {
        self.books.lock().holds.hold((call, holder(scope, thread)), now + wait, now);
    }
}

//! Follows the calls that reach the fakes, to count them and to see when a reply starts and ends.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::platform::Fakes;
use crate::reply;

/// It adds to no figure, since the fakes note when each call came.
const POLL: Duration = Duration::from_millis(2);

/// How many calls there were of each method.
pub type Calls = BTreeMap<String, usize>;

/// When the first and the last word of a reply reached the platform.
#[derive(Clone, Copy, Default)]
struct Words {
    first: Option<Instant>,
    last: Option<Instant>,
}

#[derive(Default)]
struct Seen {
    calls: Calls,
    replies: HashMap<usize, watch::Sender<Words>>,
}

pub struct Watch {
    seen: Arc<Mutex<Seen>>,
    _task: JoinSet<()>,
}

impl Watch {
    pub fn start(fakes: Arc<Fakes>) -> Self {
        let (seen, mut task) = (Arc::<Mutex<Seen>>::default(), JoinSet::new());
        let own = seen.clone();
        task.spawn(async move {
            loop {
                tokio::time::sleep(POLL).await;
                for (method, arguments, at) in fakes.take_calls() {
                    let mut seen = own.lock();
                    *seen.calls.entry(method).or_default() += 1;
                    seen.read(&arguments, at);
                }
            }
        });
        Self { seen, _task: task }
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Calls {
        std::mem::take(&mut self.seen.lock().calls)
    }

    pub async fn first_word(&self, id: usize) -> Instant {
        self.when(id, |words| words.first).await
    }

    pub async fn last_word(&self, id: usize) -> Instant {
        self.when(id, |words| words.last).await
    }

    async fn when(&self, id: usize, word: fn(&Words) -> Option<Instant>) -> Instant {
        let mut words = self.seen.lock().replies.entry(id).or_default().subscribe();
        word(&words.wait_for(|words| word(words).is_some()).await.unwrap()).unwrap()
    }
}

impl Seen {
    fn read(&mut self, value: &Value, at: Instant) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.read(item, at)),
            Value::Object(fields) => fields.values().for_each(|field| self.read(field, at)),
            Value::String(text) => {
                if let Some(id) = reply::marked(text, reply::FIRST) {
                    self.replies.entry(id).or_default().send_modify(|words| words.first = words.first.or(Some(at)));
                }
                if let Some(id) = reply::marked(text, reply::LAST) {
                    self.replies.entry(id).or_default().send_modify(|words| words.last = words.last.or(Some(at)));
                }
            }
            _ => {}
        }
    }
}

//! The scripts' arguments and answers. `lua/common.lua` is the other end.

use std::time::Duration;

use channels_core::state::{
    ConversationKey, Entry, Incoming, Lease, Log, Record, RecordKey, StateError, StateResult, Trace, Work,
};
use channels_core::{Bytes, Timestamp};
use redis::{Cmd, FromRedisValue, ToRedisArgs, Value};

use crate::scripts::Script;

/// Spans of time are cut to this many milliseconds, so that Lua can add them to the time exactly.
const LONGEST: u64 = 1 << 52;
/// A limit that nothing reaches.
pub const UNLIMITED: usize = i32::MAX as usize;

/// Names a thread, a dedupe key or a lock. The lengths keep any two apart, whatever they hold.
pub fn scoped_id(channel: &str, install: &str, name: &str) -> String {
    format!("{}:{channel}{}:{install}{name}", channel.len(), install.len())
}

pub fn conversation_id(key: &ConversationKey) -> String {
    scoped_id(&key.channel, &key.install, &key.thread)
}

/// The ids of one space sort together, in the byte order of their names.
pub fn record_id(space: &str, name: &str) -> String {
    format!("{}:{space}{name}", space.len())
}

/// Splits the first `length:text` off an id.
fn part(id: &str) -> StateResult<(&str, &str)> {
    id.split_once(':').and_then(|(length, rest)| rest.split_at_checked(length.parse().ok()?)).ok_or_else(unreadable)
}

fn unreadable() -> StateError {
    StateError::Unavailable("Redis holds something under this key_prefix that Channels did not write".into())
}

pub fn log_name(log: Log) -> &'static str {
    match log {
        Log::Inbox => "inbox",
        Log::Memory => "memory",
        Log::Outbox => "outbox",
        Log::Transcript => "transcript",
    }
}

pub fn millis(span: Duration) -> u64 {
    (Timestamp(0) + span).0.min(LONGEST)
}

/// A script with its arguments.
#[derive(Clone)]
pub struct Call {
    pub script: &'static Script,
    pub command: Cmd,
}

impl Call {
    pub fn new(script: &'static Script, prefix: &str) -> Self {
        let mut command = Cmd::with_capacity(32, 512);
        command.arg("EVALSHA").arg(&script.hash).arg(1).arg(prefix);
        Self { script, command }
    }

    pub fn arg(&mut self, value: impl ToRedisArgs) -> &mut Self {
        self.command.arg(value);
        self
    }

    pub fn optional(&mut self, value: Option<impl ToRedisArgs>) -> &mut Self {
        self.arg(value.is_some()).arg(value)
    }

    pub fn time(&mut self, time: Option<Timestamp>) -> &mut Self {
        self.optional(time.map(|time| time.0))
    }

    /// Without its `lease_for`.
    pub fn event(&mut self, event: &Incoming) -> &mut Self {
        self.arg(conversation_id(&event.key)).optional(event.lock.as_ref());
        self.arg(&event.dedupe_key).arg(millis(event.dedupe_ttl));
        self.arg(event.only_if_followed).arg(event.follow).arg(event.max_pending);
        self.optional(event.person.as_ref()).arg(&event.payload[..]);
        let Some(trace) = &event.trace else { return self.arg(false) };
        self.arg(true).arg(trace.rank).optional(trace.message.as_ref()).arg(&trace.payload[..])
    }

    pub fn trace(&mut self, trace: &Trace) -> &mut Self {
        self.arg(trace.number).arg(trace.rank).arg(trace.stored.0).optional(trace.message.as_ref());
        self.optional(trace.person.as_ref()).arg(trace.flagged).arg(&trace.payload[..])
    }

    pub fn entry(&mut self, log: Log, entry: &Entry) -> StateResult<&mut Self> {
        // A stream would refuse it in the middle of the script.
        if entry.number == 0 {
            return Err(StateError::Unavailable("entries are numbered from 1".into()));
        }
        Ok(self.arg(log_name(log)).arg(entry.number).optional(entry.person.as_ref()).arg(&entry.payload[..]))
    }

    pub fn record(&mut self, record: Option<&Record>) -> &mut Self {
        let Some(Record { value, expires, owner, person }) = record else { return self.arg(false) };
        self.arg(true).arg(&value[..]).time(*expires).optional(owner.as_ref()).optional(person.as_ref())
    }

    pub fn size(&self) -> usize {
        self.command.args_iter().map(|arg| if let redis::Arg::Simple(bytes) = arg { bytes.len() } else { 0 }).sum()
    }
}

/// What is left of a script's answer.
pub struct Answer(std::vec::IntoIter<Value>);

impl Answer {
    pub fn new(value: Value) -> StateResult<Self> {
        Ok(Self(value.into_sequence().map_err(|_| unreadable())?.into_iter()))
    }

    pub fn has_more(&self) -> bool {
        self.0.len() > 0
    }

    pub fn take<T: FromRedisValue>(&mut self) -> StateResult<T> {
        self.0.next().and_then(|value| T::from_redis_value(value).ok()).ok_or_else(unreadable)
    }

    pub fn flag(&mut self) -> StateResult<bool> {
        Ok(self.take::<Value>()? != Value::Nil)
    }

    pub fn time(&mut self) -> StateResult<Option<Timestamp>> {
        // A sorted set rounds the last of all times up.
        Ok(self.take::<Option<u64>>()?.map(|time| Timestamp(time) + Duration::ZERO))
    }

    /// Reads a [`scoped_id`].
    pub fn key(&mut self) -> StateResult<ConversationKey> {
        let id: String = self.take()?;
        let (channel, rest) = part(&id)?;
        let (install, thread) = part(rest)?;
        Ok(ConversationKey { channel: channel.into(), install: install.into(), thread: thread.into() })
    }

    pub fn entries(&mut self) -> StateResult<Vec<Entry>> {
        let count: usize = self.take()?;
        (0..count).map(|_| Ok(Entry { number: self.take()?, person: self.take()?, payload: self.take()? })).collect()
    }

    pub fn work(&mut self) -> StateResult<Work> {
        Ok(Work {
            lease: Lease { key: self.key()?, number: self.take()? },
            interrupted: self.flag()?,
            followed: self.flag()?,
            state: self.take()?,
            last_event: self.take()?,
            inbox: self.entries()?,
            outbox: self.entries()?,
        })
    }

    pub fn trace(&mut self) -> StateResult<Trace> {
        Ok(Trace {
            number: self.take()?,
            rank: self.take()?,
            stored: Timestamp(self.take()?),
            message: self.take()?,
            person: self.take()?,
            flagged: self.flag()?,
            payload: self.take()?,
        })
    }

    /// Reads a [`record_id`].
    pub fn record_key(&mut self) -> StateResult<RecordKey> {
        part(&self.take::<String>()?).map(|(space, name)| RecordKey::new(space, name))
    }

    /// Reads items until nothing is left.
    pub fn rest<T>(mut self, read: impl Fn(&mut Self) -> StateResult<T>) -> StateResult<Vec<T>> {
        std::iter::from_fn(|| self.has_more().then(|| read(&mut self))).collect()
    }

    pub fn records(self) -> StateResult<Vec<(RecordKey, Record)>> {
        self.rest(|rest| {
            let (key, value): (_, Bytes) = (rest.record_key()?, rest.take()?);
            Ok((key, Record { value, expires: rest.time()?, owner: rest.take()?, person: rest.take()? }))
        })
    }
}

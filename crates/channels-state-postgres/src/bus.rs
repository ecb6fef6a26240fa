//! Publish and subscribe across instances, on one session that also keeps the clock.
//!
//! Messages go out in batches. A batch is cut into notifications of one transaction, which PostgreSQL delivers
//! together and in order.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, BufMut, Bytes};
use channels_core::state::{LocalBus, ServerClock};
use channels_core::{BoxStream, Result, Timestamp};
use futures_util::{TryFutureExt, TryStreamExt, stream};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_postgres::{AsyncMessage, Client, Statement};
use tokio_util::task::AbortOnDropHandle;

use crate::database::{PATIENCE, describe, within};
use crate::url::Target;

/// How many messages may wait to be sent before some are lost.
const BACKLOG: usize = 8192;
const BATCH_BYTES: usize = 256 << 10;
/// A notification holds under 8,000 bytes of text, and this many make 7,800 in Base64.
const PART_BYTES: usize = 5850;
/// Lets a batch gather, since a commit that notifies takes a lock on the whole server.
const PAUSE: Duration = Duration::from_millis(5);
const HEARTBEAT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(500);

type Message = (String, Bytes);

#[derive(Debug)]
pub struct Bus {
    local: LocalBus,
    outgoing: Sender<Message>,
}

impl Bus {
    /// Returns once it is listening and the clock is set. Its task sends what is left and ends when it is dropped.
    pub async fn start(target: Target, clock: Arc<ServerClock>) -> Result<Self> {
        let (local, (outgoing, mut queue)) = (LocalBus::default(), channel(BACKLOG));
        let bus = Self { local: local.clone(), outgoing };
        // An instance has given its own messages to its subscribers already, and knows them by this.
        let origin = uuid::Uuid::new_v4().simple().to_string();
        let mut session = Session::open(&target, &origin, &local, &clock).await?;
        tokio::spawn(async move {
            while let Err(error) = session.serve(&mut queue, &clock).await {
                tracing::warn!("cannot hear other instances until PostgreSQL is back: {}", describe(&*error));
                session = loop {
                    // What could not be sent would be stale by now.
                    while queue.try_recv().is_ok() {}
                    if queue.is_closed() {
                        return;
                    }
                    match within(PATIENCE, Session::open(&target, &origin, &local, &clock)).await {
                        Ok(session) => break session,
                        Err(_) => sleep(RETRY).await,
                    }
                };
            }
        });
        Ok(bus)
    }

    pub fn publish(&self, topic: &str, message: Bytes) {
        self.local.publish(topic, message.clone());
        // The bus is lossy by contract.
        let _ = self.outgoing.try_send((topic.to_owned(), message));
    }

    pub fn subscribe(&self, topic: &str) -> BoxStream<'static, Bytes> {
        self.local.subscribe(topic)
    }
}

struct Session {
    client: Client,
    origin: String,
    notify: Statement,
    time: Statement,
    listener: AbortOnDropHandle<Result<()>>,
}

impl Session {
    async fn open(target: &Target, origin: &str, local: &LocalBus, clock: &ServerClock) -> Result<Self> {
        let (client, mut connection) = target.config.connect(target.tls.clone()).await?;
        let mut hearing = Hearing { origin: origin.to_owned(), local: local.clone(), batch: Vec::new() };
        let listener = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut messages = stream::poll_fn(move |cx| connection.poll_message(cx));
            while let Some(message) = messages.try_next().await? {
                if let AsyncMessage::Notification(notification) = message {
                    hearing.take(notification.payload());
                }
            }
            Ok(())
        }));
        let schema = &target.schema;
        // Any role may listen on any channel, so its name is a secret that only this schema's readers know.
        let bus: String =
            client.query_one(&format!("SELECT bus FROM \"{schema}\".channels_format"), &[]).await?.try_get(0)?;
        client.batch_execute(&format!("SET synchronous_commit = off; LISTEN \"{bus}\"")).await?;
        let notify = client
            .prepare(&format!(
                "SELECT pg_notify((SELECT bus FROM \"{schema}\".channels_format), part) FROM unnest($1::text[]) part"
            ))
            .await?;
        let time = client.prepare(&format!("SELECT \"{schema}\".clock()")).await?;
        // The first answer of a session is slow.
        for _ in 0..2 {
            measure(clock, &client, &time).await?;
        }
        Ok(Self { client, origin: origin.to_owned(), notify, time, listener })
    }

    /// Ends well only when the bus has been dropped.
    async fn serve(&mut self, queue: &mut Receiver<Message>, clock: &ServerClock) -> Result<()> {
        let mut beat = Instant::now() + HEARTBEAT;
        loop {
            if Instant::now() >= beat {
                within(PATIENCE, measure(clock, &self.client, &self.time)).await?;
                beat = Instant::now() + HEARTBEAT;
            }
            let next = tokio::select! {
                ended = &mut self.listener => return ended?.and(Err("the connection has closed".into())),
                next = timeout_at(beat, queue.recv()) => next,
            };
            match next {
                Ok(Some(first)) => self.send(&gather(first, queue)).await?,
                Ok(None) => return Ok(()),
                Err(_) => {}
            }
        }
    }

    async fn send(&self, batch: &[u8]) -> Result<()> {
        let count = batch.len().div_ceil(PART_BYTES);
        // The numbers also keep PostgreSQL from folding equal parts into one.
        let part = |(part, number)| format!("{} {number} {count} {}", self.origin, BASE64_STANDARD.encode(part));
        let parts: Vec<_> = batch.chunks(PART_BYTES).zip(1_usize..).map(part).collect();
        let limit = PATIENCE + Duration::from_micros(batch.len() as u64);
        within(limit, self.client.execute(&self.notify, &[&parts]).err_into()).await?;
        sleep(PAUSE).await;
        Ok(())
    }
}

/// Topics and messages in turn, each after its length.
fn gather(first: Message, queue: &mut Receiver<Message>) -> Vec<u8> {
    let mut batch = Vec::new();
    for (topic, message) in std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok())) {
        for field in [topic.as_bytes(), &message] {
            batch.put_u64(field.len() as u64);
            batch.put_slice(field);
        }
        if batch.len() >= BATCH_BYTES {
            break;
        }
    }
    batch
}

/// Puts other instances' batches together again.
struct Hearing {
    origin: String,
    local: LocalBus,
    batch: Vec<u8>,
}

impl Hearing {
    /// `None` for a notification that is our own, or not a part of a batch at all.
    fn take(&mut self, payload: &str) -> Option<()> {
        let mut words = payload.splitn(4, ' ');
        words.next().filter(|origin| *origin != self.origin)?;
        let (number, count, part) = (words.next()?, words.next()?, words.next()?);
        if number == "1" {
            self.batch.clear();
        }
        BASE64_STANDARD.decode_vec(part, &mut self.batch).ok()?;
        if number == count {
            let mut batch = Bytes::from(std::mem::take(&mut self.batch));
            while !batch.is_empty() {
                let (topic, message) = (field(&mut batch)?, field(&mut batch)?);
                self.local.publish(str::from_utf8(&topic).ok()?, message);
            }
        }
        Some(())
    }
}

fn field(batch: &mut Bytes) -> Option<Bytes> {
    let length = usize::try_from(batch.try_get_u64().ok()?).ok()?;
    (length <= batch.len()).then(|| batch.split_to(length))
}

async fn measure(clock: &ServerClock, client: &Client, question: &Statement) -> Result<()> {
    let asked = Timestamp::now();
    clock.observe(asked, client.query_one(question, &[]).await?.try_get(0)?);
    Ok(())
}

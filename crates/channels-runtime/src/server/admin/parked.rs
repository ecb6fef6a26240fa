//! Showing and discarding parked work.

use channels_core::admin::{AdminError, AdminResult, ParkedDetail};
use channels_core::state::{Expect, RecordKey, StateResult};

use crate::server::Shared;
use crate::stored::{Inbound, ParkedWork, StoredFile, conversation_key, decode, space};

impl Shared {
    pub async fn parked_work(&self, id: &str) -> AdminResult<ParkedWork> {
        let record = self.state.get(&RecordKey::new(space::PARKED, id)).await?;
        Ok(decode(&record.ok_or_else(|| AdminError::NotFound("nothing is parked under this id".to_owned()))?.value)?)
    }
}

pub fn detail(work: ParkedWork) -> ParkedDetail {
    ParkedDetail { texts: work.retry.iter().flat_map(Inbound::texts).collect(), parked: work.parked }
}

pub fn files(work: &ParkedWork) -> Vec<StoredFile> {
    let address = &work.parked.address;
    let key = conversation_key(&format!("{}/{}", address.agent, address.channel), &address.thread.id);
    work.retry.iter().flat_map(|event| event.files(&key)).collect()
}

/// Its files go first, since nothing else names them.
pub async fn discard(shared: &Shared, work: &ParkedWork) -> StateResult<()> {
    let mut records: Vec<_> = files(work).into_iter().map(|(record, _)| record).collect();
    records.push(RecordKey::new(space::PARKED, &work.parked.id));
    for record in records {
        shared.state.put(&record, None, Expect::Any).await?;
    }
    Ok(())
}

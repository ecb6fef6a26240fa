//! An account's place in the store.

use std::time::Duration;

use channels_adapter_kit::vault::Shelf;
use channels_core::state::{Expect, Record, RecordKey, StateResult};
use channels_core::tools::Account;
use channels_core::{Bytes, async_trait};

/// Holds the locks on renewals, apart from the records that are listed as sign-ins.
const LOCKS: &str = "channels/sign_in_lock";

pub(super) struct AccountShelf(pub Account);

impl AccountShelf {
    fn key(&self, name: &str) -> RecordKey {
        RecordKey::new(if name == self.0.name { Account::SPACE } else { LOCKS }, name)
    }
}

#[async_trait]
impl Shelf for AccountShelf {
    async fn get(&self, name: &str) -> StateResult<Option<Bytes>> {
        Ok(self.0.state.get(&self.key(name)).await?.map(|record| record.value))
    }

    async fn put(&self, name: &str, expect: Expect, value: Option<Bytes>, ttl: Option<Duration>) -> StateResult<bool> {
        let (Account { state, owner, person, .. }, key) = (&self.0, self.key(name));
        // A shared credential stays its signer's, whoever's call renews it.
        let old = if matches!(expect, Expect::Value(_)) && value.is_some() { state.get(&key).await? } else { None };
        let (owner, person) = old.map_or_else(|| (owner.clone(), person.clone()), |old| (old.owner, old.person));
        let expires = ttl.map(|ttl| state.now() + ttl);
        state.put(&key, value.map(|value| Record { value, expires, owner, person }), expect).await
    }
}

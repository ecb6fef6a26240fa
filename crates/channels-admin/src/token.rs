//! Judging a token that was set, and keeping one that was generated.

use std::collections::HashSet;

use channels_core::state::{Expect, Record, RecordKey, StateResult};
use channels_core::{SecretString, StateAdapter};
use uuid::Uuid;

const SHORTEST: usize = 24;
/// 24 random hex digits have about 19.
const FEWEST_STEPS: usize = 10;
const ADVICE: &str = "make one with `openssl rand -hex 32`";

/// The token without space round it, or what is wrong with it.
pub fn checked(token: &str) -> Result<SecretString, String> {
    let token = token.trim();
    // Different pairs of neighbours, other than runs such as `aaa` and `abc`. A repeated word has few.
    let steps: HashSet<_> = token.as_bytes().windows(2).filter(|pair| pair[0].abs_diff(pair[1]) > 1).collect();
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        Err(format!("goes in a header, so it must be ASCII with no spaces; {ADVICE}"))
    } else if token.len() < SHORTEST {
        Err(format!("must have at least {SHORTEST} characters; {ADVICE}"))
    } else if steps.len() < FEWEST_STEPS {
        Err(format!("is too regular, and could be guessed; {ADVICE}"))
    } else {
        Ok(token.into())
    }
}

fn key() -> RecordKey {
    RecordKey::new("channels/admin", "token")
}

/// The token of whichever instance started first.
pub async fn generated(state: &dyn StateAdapter) -> StateResult<SecretString> {
    loop {
        if let Some(record) = state.get(&key()).await? {
            return Ok(String::from_utf8_lossy(&record.value).into_owned().into());
        }
        let fresh = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        state.put(&key(), Some(Record::new(fresh)), Expect::Absent).await?;
    }
}

/// Setting a token is how a generated one is revoked, so that one must not come back with the setting's removal.
pub async fn forget_generated(state: &dyn StateAdapter) -> StateResult<()> {
    // A read is far cheaper than a write, and this runs at every start.
    if state.get(&key()).await?.is_some() {
        state.put(&key(), None, Expect::Any).await?;
    }
    Ok(())
}

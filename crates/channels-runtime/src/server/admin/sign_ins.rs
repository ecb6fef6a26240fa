//! Listing and revoking people's sign-ins to tool sources.

use channels_core::admin::{AdminError, AdminResult, Page, Person, SignIn};
use channels_core::state::{Expect, Record, RecordKey};
use channels_core::tools::Account;

use super::page;
use crate::server::Shared;
use crate::sign_in::{SHARED, authorizer};

fn describe((id, record): (String, Record)) -> Option<SignIn> {
    let (holder, source) = id.split_once(':')?.1.split_once(':')?;
    let (owner, person) = (record.owner?, record.person?);
    let user = person.strip_prefix(&owner)?.strip_prefix('/')?.into();
    let [agent, channel, install] = Vec::from_iter(owner.splitn(3, '/'))[..] else { return None };
    let person = Person { agent: agent.to_owned(), channel: channel.to_owned(), install: install.into(), user };
    Some(SignIn { source: source.to_owned(), is_shared: holder == SHARED, person, id })
}

pub async fn list(shared: &Shared, cursor: Option<&str>, limit: usize) -> AdminResult<Page<SignIn>> {
    let Page { items, next } =
        page(shared.state.list(Account::SPACE, cursor, limit + 1).await?, limit, |(id, _)| id.clone());
    Ok(Page { items: items.into_iter().filter_map(describe).collect(), next })
}

pub async fn revoke(shared: &Shared, id: &str) -> AdminResult<()> {
    let key = RecordKey::new(Account::SPACE, id);
    let found = shared.state.get(&key).await?.and_then(|record| describe((id.to_owned(), record)));
    let SignIn { person, source, .. } =
        found.ok_or_else(|| AdminError::NotFound("there is no such sign-in".to_owned()))?;
    let agent = shared.agents.iter().find(|agent| agent.id == person.agent);
    if let Some(authorizer) = agent.and_then(|agent| authorizer(agent, &source))
        && let Err(error) = authorizer.revoke(&shared.account_named(id.to_owned())).await
    {
        tracing::warn!(agent = person.agent, "a sign-in to {source} is deleted, but was not revoked there: {error}");
    }
    shared.state.put(&key, None, Expect::Any).await?;
    Ok(())
}

//! Adding, changing, removing and describing installs.

use std::sync::Arc;

use channels_core::admin::{AdminError, AdminResult, AppEvent, Health, Install, InstallInfo, InstallStatus};

use super::record::{self, SPACE, Stored};
use super::{Registry, running, sync};
use crate::server::Shared;
use crate::stored::{decode, unique};

fn registry<'a>(shared: &'a Shared, agent: &str) -> AdminResult<&'a Registry> {
    let registry = shared.installs.as_ref().filter(|registry| registry.hosts.contains_key(agent));
    registry.ok_or_else(|| AdminError::NotFound(format!("there is no agent {agent:?} that takes installs")))
}

fn unknown() -> AdminError {
    AdminError::NotFound("there is no such install".to_owned())
}

pub async fn put(shared: &Arc<Shared>, agent: &str, name: &str, install: Install) -> AdminResult<InstallInfo> {
    let (registry, id) = (registry(shared, agent)?, format!("{agent}/{name}"));
    let change = |stored: &mut Option<Stored>| {
        let (mut install, now, is_new) = (install.clone(), shared.state.now(), stored.is_none());
        if let Some(before) = stored {
            let erasing = || "an install with this id is still being erased; try again in a minute".to_owned();
            let sealed = before.sealed.as_ref().ok_or_else(|| AdminError::Unavailable(erasing()))?;
            if !before.adapter.eq_ignore_ascii_case(&install.adapter) {
                let why = format!("adapter: this install is on {}; give another adapter another id", before.adapter);
                return Err(AdminError::Invalid(why));
            }
            if install.settings.is_none() {
                let lost = |why| AdminError::Invalid(format!("settings: give them again: {why}"));
                install.settings = registry.open(&id, sealed).map_err(lost)?.settings;
            }
        }
        running::build(registry, &id, &install).map_err(AdminError::Invalid)?;
        let stored = stored.get_or_insert_with(|| Stored { added: now, ..Stored::default() });
        (stored.revision, stored.changed, stored.has_failed) = (unique(), now, false);
        (stored.sealed, stored.adapter) = (Some(registry.seal(&id, &install)?), install.adapter);
        stored.announce(shared, &id, if is_new { AppEvent::InstallAdded } else { AppEvent::InstallChanged }, None);
        Ok(true)
    };
    record::update(shared, &id, change).await?;
    sync::spread(shared, &id).await?;
    if let Some(channel) = registry.channel(&id) {
        running::until_tried(&channel).await;
    }
    get(shared, agent, name).await
}

pub async fn remove(shared: &Arc<Shared>, agent: &str, name: &str) -> AdminResult<()> {
    let id = registry(shared, agent).map(|_| format!("{agent}/{name}"))?;
    let change = |stored: &mut Option<Stored>| {
        let stored = stored.as_mut().ok_or_else(unknown)?;
        // The agent got that channel after the install was added, and both keep their state under one name.
        if shared.channel(&id).is_some_and(|channel| !channel.is_install()) {
            let why = format!("the agent's own channel {name} would be erased with it; rename that channel first");
            return Err(AdminError::Invalid(why));
        }
        let is_news = stored.sealed.take().is_some();
        (stored.revision, stored.changed) = (unique(), shared.state.now());
        stored.announce(shared, &id, AppEvent::InstallRemoved, None);
        Ok(is_news)
    };
    record::update(shared, &id, change).await?;
    sync::spread(shared, &id).await
}

pub async fn get(shared: &Shared, agent: &str, name: &str) -> AdminResult<InstallInfo> {
    let (registry, id) = (registry(shared, agent)?, format!("{agent}/{name}"));
    Ok(describe(shared, registry, &id, record::read(shared, &id).await?.ok_or_else(unknown)?))
}

pub async fn list(shared: &Shared, agent: &str, after: Option<&str>, limit: usize) -> AdminResult<Vec<InstallInfo>> {
    let (registry, prefix) = (registry(shared, agent)?, format!("{agent}/"));
    let records = shared.state.list(SPACE, Some(&format!("{prefix}{}", after.unwrap_or_default())), limit).await?;
    let own = records.iter().take_while(|(id, _)| id.starts_with(&prefix));
    own.map(|(id, record)| Ok(describe(shared, registry, id, decode(&record.value)?))).collect()
}

fn describe(shared: &Shared, registry: &Registry, id: &str, stored: Stored) -> InstallInfo {
    let (agent, name) = id.split_once('/').unwrap_or_default();
    let entry = registry.entry(id).filter(|entry| entry.revision == stored.revision);
    let (status, problem, channel) = match entry.map(|entry| entry.channel) {
        _ if stored.sealed.is_none() => (InstallStatus::Removing, None, None),
        None => (InstallStatus::Starting, None, None),
        Some(Err(problem)) => (InstallStatus::Failed, Some(problem), None),
        Some(Ok(channel)) => {
            let channel = shared.describe(&channel);
            let status = match channel.health {
                // Its credentials have been taken, and its socket or poller is opening.
                Health::Connecting if channel.summary.is_some() => InstallStatus::Working,
                Health::Connecting | Health::Down => InstallStatus::Starting,
                Health::Up | Health::Standby => InstallStatus::Working,
                Health::Failed => InstallStatus::Failed,
            };
            (status, channel.problem.clone(), Some(channel))
        }
    };
    let install = stored.sealed.and_then(|sealed| registry.open(id, &sealed).ok()).unwrap_or_default();
    let site = shared.settings.public_url.as_deref().unwrap_or_default().trim_end_matches('/');
    InstallInfo {
        agent: agent.to_owned(),
        id: name.to_owned(),
        adapter: stored.adapter,
        settings: install.settings.into_iter().flatten().map(|(key, _)| key).collect(),
        instructions: install.instructions,
        model: install.model,
        tools: install.tools,
        webhook: format!("{site}{}/webhook", crate::server::channel::prefix(agent, name)),
        added: stored.added,
        changed: stored.changed,
        status,
        problem,
        channel,
    }
}

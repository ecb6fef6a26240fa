//! What an operator can see and do.

mod conversations;
mod duties;
mod fates;
mod parked;
mod people;
mod sign_ins;
mod upkeep;

use std::sync::Arc;

use channels_core::admin::{
    Admin, AdminError, AdminResult, AgentInfo, ChannelInfo, ConversationDetail, ConversationId, ConversationQuery,
    ConversationSummary, DEFAULT_PAGE, Erased, Fate, FateQuery, HandOverInfo, Health, Install, InstallInfo,
    LARGEST_PAGE, Link, Live, Page, ParkedDetail, Person, PersonData, ScheduleInfo, Series, SeriesQuery, SignIn,
    Transcript, UnsentEvent,
};
use channels_core::state::ConversationKey;
use channels_core::{Address, BoxStream, Decision, async_trait};

pub use parked::discard as discard_parked;
pub use upkeep::{expire, order_erasures, save_figures, spawn_chores};

use super::control::Controls;
use super::{Connection, LiveChannel, Shared, installs};
use crate::stored::{Unreadable, decode, space};
use crate::{AgentDefinition, events, observe};

/// How many conversations are read at once for a list.
const AT_ONCE: usize = 16;

impl From<Unreadable> for AdminError {
    fn from(error: Unreadable) -> Self {
        Self::Unavailable(format!("this cannot be read: {error}"))
    }
}

fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE)
}

/// A page from the items that were found when one more than `limit` was asked for.
fn page<T>(mut items: Vec<T>, limit: usize, cursor: impl FnOnce(&T) -> String) -> Page<T> {
    let has_more = items.len() > limit;
    items.truncate(limit);
    Page { next: items.last().filter(|_| has_more).map(cursor), items }
}

/// A number in a cursor. With none, the list starts at its top.
fn position(cursor: Option<&str>) -> AdminResult<u64> {
    let foreign = |_| AdminError::Invalid("the cursor is not one that this list gave".to_owned());
    cursor.map_or(Ok(u64::MAX), str::parse).map_err(foreign)
}

impl Shared {
    /// The channels that a query's filters leave.
    fn chosen(&self, agent: &Option<String>, name: &Option<String>) -> AdminResult<Vec<Arc<LiveChannel>>> {
        let fits = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
        let mut chosen = self.all_channels();
        chosen.retain(|live| fits(agent, &live.agent.id) && fits(name, &live.name) && !live.is_removed());
        // An agent that takes installs may have no channel yet.
        if chosen.is_empty() && (name.is_some() || !self.agents.iter().any(|own| fits(agent, &own.id))) {
            Err(AdminError::NotFound("there is no such agent or channel".to_owned()))
        } else {
            Ok(chosen)
        }
    }

    fn key_of(&self, id: &ConversationId) -> AdminResult<ConversationKey> {
        let channel = self.channel_of(&id.agent, &id.channel)?.id.clone();
        Ok(ConversationKey { channel, install: id.install.clone(), thread: id.thread.clone() })
    }

    pub(super) fn describe(&self, channel: &LiveChannel) -> ChannelInfo {
        let (report, profile) = (channel.report(), channel.adapter.profile());
        let (health, problem) = match report.connection {
            Connection::Connecting => (Health::Connecting, None),
            Connection::Up => (Health::Up, None),
            Connection::Standby => (Health::Standby, None),
            Connection::Down(why) => (Health::Down, Some(why)),
            Connection::Failed(why) => (Health::Failed, Some(why)),
        };
        let links = report.started.iter().flat_map(|started| &started.links);
        ChannelInfo {
            kind: profile.kind.to_owned(),
            platform: profile.name.to_owned(),
            links: links
                .map(|(label, path)| Link { label: label.clone(), path: format!("{}/{path}", report.prefix) })
                .collect(),
            handle: channel.handle().map(str::to_owned),
            summary: report.started.map(|started| started.summary),
            name: report.name,
            prefix: report.prefix,
            rooms: channel.settings.rooms.clone(),
            health,
            problem,
            running: self.workers.running(&channel.id),
        }
    }
}

#[async_trait]
impl Admin for Controls {
    fn agents(&self) -> Vec<AgentInfo> {
        let info = |agent: &Arc<AgentDefinition>| {
            let channels = self.0.channels.iter().filter(|channel| channel.agent.id == agent.id);
            AgentInfo {
                id: agent.id.clone(),
                name: agent.settings.name.clone().unwrap_or_else(|| agent.id.clone()),
                tools: agent.tools.iter().map(|tool| tool.spec.name.clone()).collect(),
                tool_sources: agent.tool_sources.iter().map(|source| source.name().to_owned()).collect(),
                retention_seconds: agent.settings.retention.map(|retention| retention.as_secs()),
                hand_over_to: agent.settings.hand_over.as_ref().map(|hand_over| hand_over.to.clone()),
                approvals_to: agent.settings.approvals_to.clone(),
                channels: channels.map(|channel| self.0.describe(channel)).collect(),
                installs: agent.installs.describe(),
            }
        };
        self.0.agents.iter().map(info).collect()
    }

    async fn installs(&self, agent: &str, cursor: Option<&str>, limit: usize) -> AdminResult<Page<InstallInfo>> {
        let limit = page_size(Some(limit));
        Ok(page(installs::list(&self.0, agent, cursor, limit + 1).await?, limit, |install| install.id.clone()))
    }

    async fn install(&self, agent: &str, id: &str) -> AdminResult<InstallInfo> {
        installs::get(&self.0, agent, id).await
    }

    async fn put_install(&self, agent: &str, id: &str, install: Install) -> AdminResult<InstallInfo> {
        installs::put(&self.0, agent, id, install).await
    }

    async fn remove_install(&self, agent: &str, id: &str) -> AdminResult<()> {
        installs::remove(&self.0, agent, id).await
    }

    async fn conversations(&self, query: ConversationQuery) -> AdminResult<Page<ConversationSummary>> {
        conversations::list(&self.0, query).await
    }

    async fn conversation(&self, id: &ConversationId) -> AdminResult<ConversationDetail> {
        conversations::detail(&self.0, &self.0.key_of(id)?).await?.ok_or_else(conversations::unknown)
    }

    async fn address(&self, id: &ConversationId) -> AdminResult<Address> {
        Ok(Address::new(&id.agent, &id.channel, conversations::thread(&self.0, &self.0.key_of(id)?).await?))
    }

    async fn transcript(&self, id: &ConversationId, before: Option<u64>, limit: usize) -> AdminResult<Transcript> {
        conversations::transcript(&self.0, &self.0.key_of(id)?, before, page_size(Some(limit))).await
    }

    fn follow(&self, id: &ConversationId, after: u64) -> AdminResult<BoxStream<'static, Live>> {
        Ok(conversations::follow(self.0.clone(), self.0.key_of(id)?, after))
    }

    async fn fates(&self, query: FateQuery) -> AdminResult<Page<Fate>> {
        fates::list(&self.0, query).await
    }

    async fn schedules(&self) -> AdminResult<Vec<ScheduleInfo>> {
        duties::schedules(&self.0).await
    }

    async fn run_schedule(&self, agent: &str, name: &str, key: &str) -> AdminResult<Address> {
        duties::run_schedule(&self.0, agent, name, key).await
    }

    async fn hand_overs(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<HandOverInfo>> {
        duties::hand_overs(&self.0, cursor, page_size(Some(limit))).await
    }

    async fn decisions(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<Decision>> {
        let limit = page_size(Some(limit));
        let Page { items, next } =
            page(self.0.state.list(space::DECIDED, cursor, limit + 1).await?, limit, |(name, _)| name.clone());
        Ok(Page { items: items.iter().map(|(_, record)| decode(&record.value)).collect::<Result<_, _>>()?, next })
    }

    async fn parked_work(&self, id: &str) -> AdminResult<ParkedDetail> {
        Ok(parked::detail(self.0.parked_work(id).await?))
    }

    async fn discard(&self, id: &str) -> AdminResult<()> {
        Ok(parked::discard(&self.0, &self.0.parked_work(id).await?).await?)
    }

    async fn unsent_events(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<UnsentEvent>> {
        let limit = page_size(Some(limit));
        Ok(page(events::list(&*self.0.state, cursor, limit + 1).await?, limit, |event| event.id.clone()))
    }

    async fn retry_event(&self, id: &str) -> AdminResult<()> {
        events::retry(&*self.0.state, id).await?;
        self.0.outlet.iter().for_each(|outlet| outlet.wake());
        Ok(())
    }

    async fn discard_event(&self, id: &str) -> AdminResult<()> {
        events::discard(&*self.0.state, id).await
    }

    async fn series(&self, query: SeriesQuery) -> AdminResult<Series> {
        let chosen = self.0.chosen(&query.agent, &query.channel)?;
        let tallies = chosen.iter().map(|channel| (&*channel.id, &channel.meter.tallies)).collect();
        Ok(observe::series(&*self.0.state, tallies, query.period).await?)
    }

    fn metrics(&self) -> String {
        for channel in &self.0.channels {
            let ChannelInfo { health, running, .. } = self.0.describe(channel);
            channel.meter.set_gauges(health, running);
        }
        self.0.set_install_gauges();
        self.0.metrics.render()
    }

    async fn sign_ins(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<SignIn>> {
        sign_ins::list(&self.0, cursor, page_size(Some(limit))).await
    }

    async fn revoke_sign_in(&self, id: &str) -> AdminResult<()> {
        sign_ins::revoke(&self.0, id).await
    }

    async fn export_person(&self, person: &Person) -> AdminResult<PersonData> {
        people::export(&self.0, person).await
    }

    async fn erase_person(&self, person: &Person) -> AdminResult<Erased> {
        people::erase(&self.0, person).await
    }
}

//! Reads what was posted while there was no session. Each message keeps its key, so none is answered twice.

use std::collections::HashMap;
use std::collections::btree_map::Entry;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{DirectMessages, Failure, PlatformResult};
use channels_core::{Event, EventKind, InstallId, Timestamp};
use serde_json::Value;
use serenity::all::Route;

use super::intake::Intake;
use super::progress::{Gap, MAX_DMS};
use crate::directory::unless_passing;
use crate::history::{PAGE, id_of};
use crate::snowflake::{self, number, typed};

/// Servers' events are not in order among each other, so the search starts this much before the newest one seen.
const OVERLAP: Duration = Duration::from_secs(10);
const GUILD_PAGE: usize = 200;
/// A longer rate limit is left to the next try, since new messages are waiting.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Makes a call, and once more after a short rate limit.
async fn patiently<T, F: Future<Output = PlatformResult<T>>>(call: impl Fn() -> F) -> PlatformResult<T> {
    let result = call().await;
    match result.as_ref().map_err(|error| &error.failure) {
        Err(Failure::RateLimited { wait, .. }) if *wait <= LONGEST_WAIT => tokio::time::sleep(*wait).await,
        _ => return result,
    }
    call().await
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_for_the_bot(event: &Event) -> bool {
    event.thread.is_direct() || matches!(&event.kind, EventKind::Message(message) if message.is_mention)
}

struct Search {
    gap: Gap,
    from: u64,
    /// The members of the server at hand. History leaves out their roles, which access lists need.
    members: HashMap<String, Value>,
}

impl Intake<'_> {
    /// Goes through every channel even if one fails, and then returns that failure.
    pub(super) async fn catch_up(&mut self, gap: Gap) -> PlatformResult<()> {
        let window = self.discord.settings.catch_up;
        if window.is_zero() {
            return Ok(());
        }
        let from = snowflake::at((snowflake::time_of(gap.after) - OVERLAP).max(Timestamp::now() - window));
        let mut search = Search { gap, from: from.max(self.progress.first), members: HashMap::new() };
        let mut outcome = self.find_allowed_dms().await;
        let channels: Vec<_> =
            self.progress.dms.iter().chain(self.progress.allowed.values().flatten()).copied().collect();
        for channel in channels {
            outcome = outcome.and(self.read_channel(&mut search, None, &channel.to_string()).await);
        }
        let mut after = 0;
        loop {
            let guilds = self.look_up(Route::UserMeGuilds, &[("after", after), ("limit", GUILD_PAGE as u64)]).await?;
            for guild in items(&guilds) {
                outcome = outcome.and(self.read_guild(&mut search, guild.string("id")).await);
                after = after.max(id_of(guild));
            }
            if items(&guilds).len() < GUILD_PAGE {
                return outcome;
            }
        }
    }

    /// Discord lists no DMs, so a first one is found only by asking for its writer's. That is done once for each
    /// person on `allow`, and for nobody else: Discord blocks a bot that opens many.
    async fn find_allowed_dms(&mut self) -> PlatformResult<()> {
        let ids: Vec<u64> = self.cx.allowed().iter().filter_map(|entry| entry.parse().ok()).take(MAX_DMS).collect();
        self.progress.allowed.retain(|id, _| ids.contains(id));
        for id in ids {
            let Entry::Vacant(unknown) = self.progress.allowed.entry(id) else { continue };
            let (discord, install, user) = (self.discord, InstallId::default(), id.to_string().into());
            unknown.insert(match patiently(|| discord.open(&install, &user)).await {
                Ok(thread) => Some(number(&thread.id.room)),
                Err(error) if error.failure == Failure::Rejected => None,
                Err(error) => return Err(error),
            });
            self.save().await;
        }
        Ok(())
    }

    async fn look_up(&self, route: Route<'_>, query: &[(&str, u64)]) -> PlatformResult<Value> {
        unless_passing(patiently(|| self.discord.api.get(route, query)).await)
    }

    async fn read_guild(&mut self, search: &mut Search, guild: &str) -> PlatformResult<()> {
        let guild_id = typed(guild)?;
        let channels = self.look_up(Route::GuildChannels { guild_id }, &[]).await?;
        let active = self.look_up(Route::GuildThreadsActive { guild_id }, &[]).await?;
        let mut outcome = Ok(());
        search.members.clear();
        // Channels first: a mention there is what makes its thread followed.
        for channel in items(&channels).iter().chain(active.list("threads")) {
            let is_forum = self.discord.directory.note_channel(channel).is_forum;
            if !is_forum && number(channel.string("last_message_id")) > search.from {
                outcome = outcome.and(self.read_channel(search, Some(guild), channel.string("id")).await);
            }
        }
        outcome
    }

    async fn read_channel(&mut self, search: &mut Search, guild: Option<&str>, channel: &str) -> PlatformResult<()> {
        let (discord, mut after) = (self.discord, search.from);
        let channel_number = number(channel);
        let (Ok(channel), false) = (typed(channel), self.caught_up.contains(&channel_number)) else { return Ok(()) };
        loop {
            let page = match patiently(|| discord.page(channel, Some(("after", after)))).await {
                // A server lists the channels that the bot cannot see, too.
                Err(error) if !error.failure.may_pass() => return Ok(()),
                page => page?,
            };
            let next = page.last().map(id_of).filter(|last| page.len() == PAGE && *last < search.gap.until);
            let mut events = Vec::new();
            for mut raw in page.into_iter().filter(Value::is_object) {
                let id = id_of(&raw);
                if let Some(guild) = guild {
                    raw["guild_id"] = guild.into();
                    raw["member"] = self.member(&mut search.members, guild, &raw["author"]).await?;
                }
                // Chatter from before the gap has been passed over once, and must not be answered now.
                let is_wanted =
                    |event: &Event| id <= search.gap.until && (id > search.gap.after || is_for_the_bot(event));
                events.extend(discord.said(&raw, None).await?.filter(is_wanted));
            }
            self.offer(events).await?;
            let Some(next) = next else {
                self.caught_up.insert(channel_number);
                return Ok(());
            };
            after = next;
        }
    }

    async fn member(&self, known: &mut HashMap<String, Value>, guild: &str, user: &Value) -> PlatformResult<Value> {
        let id = user.string("id");
        if let (false, Ok(user_id)) = (user["bot"] == true || known.contains_key(id), typed(id)) {
            known.insert(
                id.to_owned(),
                self.look_up(Route::GuildMember { guild_id: typed(guild)?, user_id }, &[]).await?,
            );
        }
        Ok(known.get(id).cloned().unwrap_or_default())
    }
}

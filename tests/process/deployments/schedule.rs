//! A schedule on three processes, while their clocks go back and one is killed.

use channels_adapter_slack::fake::{CHANNEL, FakeSlack};
use channels_core::Timestamp;

use crate::stores::{Postgres, Redis, Store};
use crate::support::*;

/// A zone in TZif form that is `shift` seconds ahead of UTC until `end`, and then goes back.
fn zone(end: u64, shift: u64) -> Vec<u8> {
    // Transitions, local time types, and bytes of their names.
    let counts = [0, 0, 0, 1, 2, 8].map(u32::to_be_bytes);
    let kinds = [&(shift as u32).to_be_bytes()[..], &[1, 0], &[0; 4], &[0, 4]].concat();
    [&b"TZif"[..], &[0; 16], counts.as_flattened(), &(end as u32).to_be_bytes(), &[1], &kinds, b"DST\0STD\0"].concat()
}

/// A cron line for this second of any day.
fn at(second: u64) -> String {
    format!("{} {} {} * * *", second % 60, second / 60 % 60, second / 3600 % 24)
}

async fn runs_once(store: impl Store) {
    let (slack, mock, folder) = (FakeSlack::start().await.unwrap(), Mock::start().await, Folder::new());
    let start =
        async || Server::start(folder.serve().envs(slack.env()).env("TZDIR", folder.path().join("zones"))).await;
    // The wall clock shows the four seconds from `change` on twice. A second schedule marks the end of that.
    let configure = |change: u64| {
        let schedule = |name, second| {
            let to = format!("{{ adapter = \"slack\", room = \"{CHANNEL}\" }}");
            format!(
                "schedules.{name} = {{ cron = \"{}\", time_zone = \"Test/Zone\", prompt = \"go\", to = {to} }}\n",
                at(second)
            )
        };
        let agent = format!(
            "model = {{ id = \"custom/mock\", url = \"{}/v1\" }}\nadapters.slack = {{ pacing = false }}",
            mock.url
        );
        let (server, schedules) = (
            format!("state.url = \"{}\"\nserver.lease_ttl = \"2s\"", store.url()),
            schedule("digest", change + 1) + &schedule("marker", change + 4),
        );
        folder
            .write("zones/Test/Zone", zone(change, 4))
            .write("channels.toml", format!("{server}\n[agents.bot]\n{agent}\n{schedules}"));
    };
    let now = || Timestamp::now().0 / 1000;

    // On a busy machine the servers may start too late, so they get more time until they do not.
    let mut lead = 6;
    mock.hold(true);
    let mut servers = loop {
        let change = now() + lead;
        configure(change);
        let servers = futures_util::future::join_all([start(), start(), start()]).await;
        if now() + 4 < change {
            break servers;
        }
        lead *= 2;
    };
    until("the turn starts", || !mock.prompts().is_empty()).await;
    // The turn is under way on one of them, and all are killed in turn.
    for _ in 0..3 {
        drop(servers.remove(0));
        servers.push(start().await);
    }
    mock.hold(false);
    let asked_by = |name: &str| {
        let prompt = mock.prompts().pop().unwrap();
        prompt["messages"].as_array().unwrap().iter().filter(|message| message.to_string().contains(name)).count()
    };
    until("the marker is answered", || asked_by("service:marker") == 1 && slack.bot_texts().len() >= 2).await;
    for server in &mut servers {
        server.stop().await;
    }
    assert_eq!((asked_by("service:digest"), slack.bot_texts().len()), (1, 2));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_schedule_runs_once_across_kills_and_a_change_of_daylight_saving_on_redis() {
    runs_once(Redis::start().unwrap()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_schedule_runs_once_across_kills_and_a_change_of_daylight_saving_on_postgres() {
    runs_once(Postgres::start().unwrap()).await;
}

//! How the CPU time of a turn changes with what it goes through, and with size.

use crate::load::{Load, metered, per_turn};
use crate::model::Script;
use crate::options::scaled;
use crate::platform::Platform;
use crate::protocol::Protocol;
use crate::report::{Table, count, goal, mb, ms, times};
use crate::server::Side;
use crate::setup::Setup;
use crate::stage::Stage;

/// Milliseconds per turn.
async fn cpu(setup: Setup) -> f64 {
    per_turn(setup, Load::of(50), Load::of(300)).await.ms_per_turn()
}

pub async fn providers() {
    let mut table = Table::new("providers", "CPU per Slack turn", &["Protocol", "200 deltas", "One tool call"]);
    for protocol in [Protocol::ChatCompletions, Protocol::Responses, Protocol::Anthropic, Protocol::Gemini] {
        let turn = async |script| ms(cpu(Setup::binary(Platform::Slack, Script { protocol, ..script })).await);
        table.row([format!("{protocol:?}"), turn(Script::USUAL).await, turn(Script::TOOL_CALL).await]);
    }
}

pub async fn library() {
    let mut table = Table::new("library", "CPU per turn", &["Platform", "Binary", "Library", "Library ÷ binary"]);
    for platform in [Platform::Slack, Platform::Telegram] {
        let binary = cpu(Setup::binary(platform, Script::USUAL)).await;
        let library = cpu(Setup::new(Side::Library, platform, Script::USUAL)).await;
        table.row([format!("{platform:?}"), ms(binary), ms(library), times(library / binary)]);
    }
}

/// Two threads are aged in one process, and then take turns, so that neither is measured colder than the other.
pub async fn thread() {
    /// Twice the default memory window, which is 40 messages: an average over whole windows.
    const TURNS: usize = 40;
    const BLOCK: usize = 10;
    let stage = Stage::start(Setup::binary(Platform::Web, Script::USUAL)).await;
    let talk = |thread, turns| {
        let stage = &stage;
        Load { at_once: 1, ..Load::exactly(turns) }.run(async move || stage.turn(Some(thread)).await)
    };
    let (ages, mut asked, mut cost) = ([100, scaled(3000)], Vec::new(), [0.0; 2]);
    for thread in [1, 0] {
        asked.extend(talk(thread, ages[thread] - TURNS / 2).await);
    }
    for thread in [0, 1].repeat(TURNS / BLOCK) {
        let (block, ms) = metered(stage.server.usage, talk(thread, BLOCK)).await;
        asked.extend(block);
        cost[thread] += ms / TURNS as f64;
    }
    stage.check(&asked).await;
    let ratio = cost[1] / cost[0];
    let mut table = Table::new("thread", "One Web conversation", &["Turn", "CPU per turn", "Ratio", "Goal"]);
    table.row([count(ages[0]), ms(cost[0]), String::new(), String::new()]);
    table.row([count(ages[1]), ms(cost[1]), times(ratio), goal("at most 1.2×", ratio <= 1.2)]);
}

pub async fn long() {
    let mut table = Table::new("long", "Long replies", &["Reply", "CPU per turn", "Per kB", "Platform calls"]);
    for platform in [Platform::Telegram, Platform::Slack, Platform::Web] {
        let cases = [(10_000, 24), (100_000, 6), (1_000_000, 2)];
        for (bytes, turns) in cases.into_iter().filter(|case| case.0 <= scaled(1_000_000)) {
            let script = Script { bytes, deltas: bytes / 5, variety: turns, ..Script::USUAL };
            let cost = per_turn(Setup::binary(platform, script), Load::exactly(1), Load::exactly(turns)).await;
            let (each, kb) = (cost.ms_per_turn(), bytes / 1000);
            let calls = format!("{:.0}", cost.calls_per_turn());
            table.row([format!("{platform:?}, {} kB", count(kb)), ms(each), ms(each / kb as f64), calls]);
        }
    }
}

pub async fn agents() {
    let head = ["Agents", "Cold start", "Memory after it", "CPU per turn"];
    let mut table = Table::new("agents", "Many agents, each on Slack and Telegram", &head);
    for agents in [1, scaled(50), scaled(500)] {
        let setup = Setup { agents, ..Setup::binary(Platform::Slack, Script::USUAL) };
        let (stage, mut asked, start) = Stage::start(setup).await.cold_starts(1).await;
        let memory = stage.server.usage.resident();
        // Each agent's first turn opens its connections.
        asked.extend(stage.turns(Load::exactly(agents.max(scaled(50)))).await);
        let cost = stage.checked_cost(asked, Load::of(500)).await;
        table.row([count(agents), ms(start), mb(memory), ms(cost.ms_per_turn())]);
    }
}

pub async fn tools() {
    let mut table = Table::new("tools", "Many MCP tools, of which a Slack turn calls one", &["Tools", "CPU per turn"]);
    for tools in [1, 30, 300] {
        let setup = Setup::binary(Platform::Slack, Script { tools, ..Script::TOOL_CALL });
        table.row([count(tools), ms(per_turn(setup, Load::of(32), Load::of(150)).await.ms_per_turn())]);
    }
}

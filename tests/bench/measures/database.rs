//! A store that holds a million messages.

use super::admin;
use crate::fill::fill;
use crate::load::Load;
use crate::model::Script;
use crate::options::{options, scaled, store};
use crate::platform::Platform;
use crate::report::{Table, count, mb, ms};
use crate::setup::Setup;
use crate::stage::Stage;

/// The measures `database` and `admin`, which share the store.
pub async fn large_store() {
    if store() != "sqlite" && !options().wants_only(&["database", "admin"]) {
        return eprintln!(
            "database and admin are left out: they fill an empty store, so on {} run them alone",
            store()
        );
    }
    let setup = Setup { store: "sqlite://small.db".to_owned(), ..Setup::binary(Platform::Telegram, Script::SHORT) };
    let messages = scaled(1_000_000);
    let (mut around, import) = fill(setup.clone(), messages).await;
    let name = format!("{}, {} messages", store(), count(messages));
    if options().wants("database") {
        let head = ["Store", "Import", "Cold start", "CPU per turn", "Peak memory"];
        let mut table = Table::new("database", "Telegram turns on a large store", &head);
        let mut measure = async |name: &str, import: String, stage: Stage| {
            let (stage, mut asked, start) = stage.cold_starts(3).await;
            asked.extend(stage.turns(Load::of(100)).await);
            let cost = stage.checked_cost(asked, Load::of(1000)).await;
            table.row([name.to_owned(), import, ms(start), ms(cost.ms_per_turn()), mb(stage.server.usage.peak())]);
            stage.stop().await
        };
        measure("sqlite, empty", String::new(), Stage::start(setup).await).await;
        around = measure(&name, format!("{:.1} s", import.as_secs_f64()), around.launch().await).await;
    }
    if options().wants("admin") {
        admin::lists(around, &name).await;
    }
}

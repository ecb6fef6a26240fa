//! The admin API, the metrics route and the console.
//!
//! Applications turn them on with `Server::admin` in `channels-agent`. `docs/console.md` is the manual.
//!
//! | Path | Serves | Token |
//! |---|---|---|
//! | `/console` | the console's files, which hold no data | none |
//! | `/api/admin/…` | the API that [`openapi`] describes | the admin token |
//! | `/metrics` | Prometheus metrics | the admin token or the metrics token |

mod api;
mod console;
mod guard;
mod page;
mod settings;
mod table;
mod token;

pub use console::{Console, Playground};
pub use settings::AdminSettings;

/// The OpenAPI 3.1 document of the admin API, made from the routes and types that serve it.
pub fn openapi() -> serde_json::Value {
    table::document(&api::routes())
}

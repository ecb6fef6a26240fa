//! From a file, or from the flags, to a server that is ready to start.

mod agent;
mod dotenv;
mod form;
mod installs;
mod json_schema;
mod parts;
mod reference;
mod schema;
mod source;
pub mod starter;

use std::path::Path;

use channels_agent::{AdminSettings, ConfigError, Env, Server, ServerSettings, from_settings};
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::args::Options;
use crate::summary::Summary;
use crate::{Failure, Registry};
pub use dotenv::environment;
pub use json_schema::json_schema;
pub use parts::{Parts, own_settings};
pub use reference::settings_reference;
pub use schema::suggest;
use source::Source;

type Table = Map<String, Value>;

const NO_AGENT: &str = "there is no agent; add a table such as [agents.support]";

/// A server that has not started, with what is needed to talk about it.
pub struct Plan {
    pub server: Server,
    pub summary: Summary,
    pub source: Source,
    pub admin: AdminSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct File {
    server: Table,
    state: Table,
    admin: Table,
    agents: Table,
}

/// The table `[state]`.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct StateTable {
    /// Where messages, memory and approvals are kept: `sqlite://relative.db`, `sqlite:///absolute/path.db` or a server's URL.
    url: String,
}

impl Default for StateTable {
    fn default() -> Self {
        Self { url: Server::DEFAULT_STATE_URL.to_owned() }
    }
}

/// What every table is read with.
struct Context<'a> {
    /// What relative paths start from.
    folder: &'a Path,
    env: &'a Env,
    registry: &'a Registry,
}

pub fn load(file: Option<&Path>, options: &Options, env: &Env, registry: &Registry) -> Result<Plan, Failure> {
    let (source, root, choice) = source_of(file, options, env)?;
    let source = if options.listen.is_some() { source.with_flag("server.listen", "--listen") } else { source };
    let cx = Context { folder: folder_of(file), env, registry };
    let (server, mut summary, admin) =
        build(root, options.listen.as_deref(), &cx).map_err(|error| Failure::Mistake(source.explain(&error)))?;
    if let (Some(choice), [agent]) = (choice, &mut *summary.agents) {
        agent.model = format!("{} ({choice})", agent.model);
    }
    Ok(Plan { server, summary, source, admin })
}

/// The file or what stands in for it, and then why its model was chosen.
fn source_of(file: Option<&Path>, options: &Options, env: &Env) -> Result<(Source, Value, Option<String>), Failure> {
    match file {
        Some(file) => {
            options.allow_file(file)?;
            Source::read(file, env).map(|(source, root)| (source, root, None))
        }
        None => starter::settings(options, env).map(|(root, choice)| (Source::default(), root, choice)),
    }
}

/// The URL of the store that `load` would choose, with no agent built.
pub fn state_url(file: Option<&Path>, env: &Env) -> Result<String, Failure> {
    let StateTable { url } = one_table(file, env, |file| read(file.state.into()).map_err(under("state")))?;
    Ok(store(url, folder_of(file)).0)
}

/// The table `[admin]`, with no agent built.
pub fn admin_settings(file: Option<&Path>, env: &Env) -> Result<AdminSettings, Failure> {
    one_table(file, env, |file| admin_table(file.admin, env))
}

fn one_table<T>(
    file: Option<&Path>,
    env: &Env,
    take: impl FnOnce(File) -> Result<T, ConfigError>,
) -> Result<T, Failure> {
    let (source, root) =
        file.map_or_else(|| Ok((Source::default(), Table::new().into())), |file| Source::read(file, env))?;
    read(root).and_then(take).map_err(|error| Failure::Mistake(source.explain(&error)))
}

fn build(root: Value, listen: Option<&str>, cx: &Context<'_>) -> Result<(Server, Summary, AdminSettings), ConfigError> {
    let file: File = read(root)?;
    let mut settings: ServerSettings = read(file.server.into()).map_err(under("server"))?;
    settings.encryption_key =
        settings.encryption_key.or_else(|| cx.env.secret(channels_agent::tools::Account::KEY_VARIABLE));
    if let Some(listen) = listen {
        settings.listen = listen.to_owned();
    }
    settings.check()?;
    let admin = admin_table(file.admin, cx.env)?;
    let StateTable { url } = read(file.state.into()).map_err(under("state"))?;
    let (url, store) = store(url, cx.folder);
    if file.agents.is_empty() {
        return Err(ConfigError::new(NO_AGENT));
    }
    let mut summary = Summary { store, public_url: settings.public_url.clone(), console: None, agents: Vec::new() };
    let mut server = Server::new().settings(settings).state_url(url).admin(admin.clone());
    for (id, table) in file.agents {
        let (agent, about) = agent::build(&id, table, cx).map_err(under(&format!("agents.{id}")))?;
        server = server.agent(agent);
        summary.agents.push(about);
    }
    Ok((server, summary, admin))
}

fn admin_table(table: Table, env: &Env) -> Result<AdminSettings, ConfigError> {
    read::<AdminSettings>(table.into()).map_err(under("admin"))?.or_env(env)
}

/// The URL to open, and a name for it without the password that a server's URL may hold.
fn store(url: String, folder: &Path) -> (String, String) {
    match url.trim().split_once("://").unwrap_or_default() {
        // The store refuses these two, which would pass for a file once they had a folder.
        (scheme, path) if scheme.eq_ignore_ascii_case("sqlite") && !matches!(path, "" | ":memory:") => {
            let url = format!("{scheme}://{}", folder.join(path).display());
            (url.clone(), url)
        }
        (scheme, _) => {
            let name = format!("{scheme}://…");
            (url, name)
        }
    }
}

pub fn folder_of(file: Option<&Path>) -> &Path {
    file.and_then(Path::parent).unwrap_or(Path::new(""))
}

/// Reads a table whose keys are those of one type.
fn read<T: DeserializeOwned + JsonSchema>(mut value: Value) -> Result<T, ConfigError> {
    schema::check(&mut value, &[&schema_for!(T)])?;
    from_settings(value)
}

/// Makes an error's key relative to the table above.
fn under(table: &str) -> impl Fn(ConfigError) -> ConfigError {
    move |error| ConfigError::at(error.key.map_or(table.to_owned(), |key| format!("{table}.{key}")), error.message)
}

fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(plain_text(&std::fs::read_to_string(path)?))
}

/// A file's text with plain line ends, and without the mark that some editors put first.
pub fn plain_text(raw: &str) -> String {
    raw.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The number of the line that holds this byte.
fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

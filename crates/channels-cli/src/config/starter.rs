//! The settings that stand in for a file on a first try.

use channels_agent::Env;
use channels_agent::providers::{PROVIDERS, detect};
use serde_json::{Value, json};

use super::Table;
use crate::Failure;
use crate::args::Options;

/// The adapter that needs no account.
pub const CHAT_PAGE: &str = "web";

pub const AGENT: &str = "assistant";

const INSTRUCTIONS: &str = "You are a helpful assistant. Answer briefly.";

const SMALL_MODEL_NOTICE: &str = "This is a small model for trying things out, and it often gets things wrong. \
    For a real one, set a key such as `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, or start with `--model provider/model`.";

#[cfg(feature = "local")]
pub const EMBEDDED: Option<&str> = Some(channels_agent::local::DEFAULT_MODEL);
#[cfg(not(feature = "local"))]
pub const EMBEDDED: Option<&str> = None;

/// The settings, and why this model was chosen if the user did not name it.
pub fn settings(options: &Options, env: &Env) -> Result<(Value, Option<String>), Failure> {
    let (model, why) = match (&options.model, detect(env), EMBEDDED) {
        (Some(model), ..) => (model.clone(), None),
        (None, Some((model, variable)), _) => (model.id, Some(format!("because {variable} is set"))),
        (None, None, Some(repository)) => {
            (format!("local/{repository}"), Some("the embedded model, because no provider's key is set".to_owned()))
        }
        (None, None, None) => return Err(no_model()),
    };
    let mut kinds: Vec<_> = options.adapters.iter().map(|kind| kind.to_ascii_lowercase()).collect();
    if kinds.is_empty() {
        kinds.push(CHAT_PAGE.to_owned());
    }
    Ok((json!({ "agents": { AGENT: agent(&model, kinds.iter().map(String::as_str)) } }), why))
}

/// A first agent's table.
pub fn agent<'a>(model: &str, kinds: impl Iterator<Item = &'a str>) -> Value {
    let is_small = model.split('/').next().is_some_and(|provider| provider.eq_ignore_ascii_case("local"));
    let table =
        |kind: &str| if is_small && kind == CHAT_PAGE { json!({ "notice": SMALL_MODEL_NOTICE }) } else { json!({}) };
    let adapters: Table = kinds.map(|kind| (kind.to_owned(), table(kind))).collect();
    let mut agent = json!({ "name": "Assistant", "model": model, "instructions": INSTRUCTIONS, "adapters": adapters });
    if is_small {
        // A tiny model takes the note about where it is for its topic.
        agent["thread_context"] = json!({ "add_system_message": false });
    }
    agent
}

fn no_model() -> Failure {
    let variables: Vec<_> = PROVIDERS.iter().filter_map(|provider| provider.key_variables.first().copied()).collect();
    Failure::Mistake(format!(
        "there is no model. To get one, do one of these:
  - run `channels init`, which asks for one
  - set one of {}, in the environment or in .env
  - run Ollama and pass `--model ollama/NAME`
  - build with `--features local` for a small embedded model that needs no key
  - in channels.toml, name any Chat Completions server: model = {{ id = \"custom/NAME\", url = \"http://…/v1\" }}",
        variables.join(", ")
    ))
}

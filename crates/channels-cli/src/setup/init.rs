//! `channels init`: a settings file, a private `.env` and a `.gitignore`.

use std::path::Path;

use channels_agent::providers::{PROVIDERS, Provider, detect};
use channels_agent::setup::{Person, Question};
use channels_agent::{AdapterFactory, Agent, Env, from_settings};
use serde_json::{Value, json};

use super::failure;
use super::terminal::{Answers, Terminal, prompted};
use crate::args::config_flag;
use crate::chat::TerminalAdapter;
use crate::config::{self, starter};
use crate::edit::{self, TextFile};
use crate::text::print;
use crate::{Failure, Registry};

const HEADING: &str =
    "# Secrets go in .env. `channels doctor` checks this file, and `channels schema` describes it.\n\n";

#[derive(clap::Args)]
pub struct Args {
    /// The model, such as openai/gpt-5.6-sol
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// The model's base URL, which custom/NAME needs
    #[arg(long, value_name = "URL")]
    model_url: Option<String>,
    /// Where the agent is reached; repeat it for several [default: web]
    #[arg(long = "adapter", value_name = "TYPE")]
    adapters: Vec<String>,
    /// The agent's id, which is part of its webhooks' paths
    #[arg(long, value_name = "ID", default_value = starter::AGENT)]
    agent: String,
    #[command(flatten)]
    answers: Answers,
    /// Replace the settings file if there is one
    #[arg(long)]
    force: bool,
}

pub async fn run(args: &Args, path: &Path, env: &Env, registry: &Registry) -> Result<(), Failure> {
    let terminal = Terminal::new(&args.answers, 0)?;
    terminal.begin("A new agent");
    if path.symlink_metadata().is_ok() && !args.force {
        let question = format!("{} exists. Replace it?", path.display());
        if !(terminal.is_interactive && prompted(cliclack::confirm(question).interact())?) {
            let path = path.display();
            return Err(Failure::Mistake(format!(
                "{path} exists, and was left as it is. `channels connect` adds a platform to it; --force replaces it"
            )));
        }
    }
    let (id, url) = choose_model(args, &terminal, env)?;
    let provider =
        PROVIDERS.iter().find(|it| id.split('/').next().is_some_and(|name| name.eq_ignore_ascii_case(it.name)));
    let model = url.map_or(json!(id), |url| json!({ "id": id, "url": url }));
    let key_name = provider.and_then(|provider| provider.key_variables.first().copied());
    check_model(&args.agent, model.clone(), key_name)?;

    let has_key = provider.is_some_and(|provider| provider.key_variables.iter().any(|name| env.get(name).is_some()));
    let key = match key_name.filter(|name| !has_key || terminal.has_answer(name)) {
        Some(name) => {
            let question = Question::new(name, format!("{name} (or Enter, to put it in .env later)"));
            Some((name, terminal.ask(&question.secret().optional()).await.map_err(failure)?))
        }
        None => None,
    };
    let factories = choose_adapters(args, &terminal, registry)?;

    let mut agent = starter::agent(&id, factories.iter().map(|factory| factory.kind));
    agent["model"] = model;
    let folder = config::folder_of(Some(path));
    let write = || {
        let text = edit::with_values("", &json!({ "agents": { &args.agent: agent } }))?;
        std::fs::create_dir_all(folder)?;
        let file = TextFile::read(path)?;
        edit::set_variables(folder, key.iter().map(|(name, key)| (*name, key.as_str())))?;
        file.write(&format!("{HEADING}{text}"))
    };
    write().map_err(failure)?;
    terminal.end(&format!("Wrote {}, .env and .gitignore.", path.display()));

    let flag = config_flag(Some(path));
    print("Next:\n");
    if let Some((name, _)) = key.filter(|(_, key)| key.is_empty() && !has_key) {
        print(&format!("  Put {name}=… in {}\n", folder.join(".env").display()));
    }
    for factory in factories.iter().filter(|factory| (factory.build)(json!({}), env).is_err()) {
        print(&format!("  channels connect {}{flag}\n", factory.kind));
    }
    print(&format!(
        "  channels doctor{flag}\n  channels serve{flag}\n\n`channels chat{flag}` talks to the agent here.\n"
    ));
    Ok(())
}

/// The model's name, and its URL if it has one.
fn choose_model(args: &Args, terminal: &Terminal, env: &Env) -> Result<(String, Option<String>), Failure> {
    if let Some(id) = &args.model {
        return Ok((id.trim().to_owned(), args.model_url.clone()));
    }
    if !terminal.is_interactive {
        let message =
            "there is no terminal to ask in; pass --model PROVIDER/MODEL, and --adapter TYPE for each platform";
        return Err(Failure::Mistake(message.to_owned()));
    }
    let hint = |provider: &Provider| match provider.key_variables.iter().find(|name| env.get(name).is_some()) {
        Some(name) => format!("{name} is set"),
        None if provider.default_model.is_empty() => "any Chat Completions server".to_owned(),
        None => String::new(),
    };
    let mut choices: Vec<_> = PROVIDERS.iter().map(|it| ((it.name, it.default_model), it.name, hint(it))).collect();
    choices.extend(starter::EMBEDDED.map(|model| (("local", model), "local", "small, and needs no key".to_owned())));
    let mut select = cliclack::select("Which model provider?").items(&choices);
    let detected = detect(env).map(|(model, _)| model.id).unwrap_or_default();
    if let Some((choice, ..)) = choices.iter().find(|((name, _), ..)| detected.split('/').next() == Some(name)) {
        select = select.initial_value(*choice);
    }
    let (provider, default) = prompted(select.interact())?;
    let input = cliclack::input("Which model?");
    let name: String = prompted(if default.is_empty() { input } else { input.default_input(default) }.interact())?;
    let url = match &args.model_url {
        None if default.is_empty() => {
            let mut input = cliclack::input("The server's base URL").placeholder("http://127.0.0.1:8000/v1");
            Some(prompted(input.interact::<String>())?.trim().to_owned())
        }
        given => given.clone(),
    };
    Ok((format!("{provider}/{}", name.trim()), url))
}

/// Builds an agent as `serve` would, with a stand-in for a key that may come later.
fn check_model(agent: &str, model: Value, key_name: Option<&str>) -> Result<(), Failure> {
    let builder = Agent::builder(agent).env(key_name.into_iter().map(|name| (name, "key")).collect());
    let built = from_settings::<channels_agent::providers::ModelConfig>(model)
        .and_then(|model| builder.model(model).adapter(TerminalAdapter::default().channel("init")).build());
    built.map(drop).map_err(|error| Failure::Mistake(error.to_string()))
}

fn choose_adapters(args: &Args, terminal: &Terminal, registry: &Registry) -> Result<Vec<AdapterFactory>, Failure> {
    let kinds: Vec<&str> = match &*args.adapters {
        [] if terminal.is_interactive => {
            let hint = |kind| if kind == starter::CHAT_PAGE { "a chat page, with no account" } else { "" };
            let choices: Vec<_> = registry.adapters.iter().map(|it| (it.kind, it.kind, hint(it.kind))).collect();
            let select = cliclack::multiselect("Where is it reached? (Space marks, Enter goes on)").items(&choices);
            prompted(select.initial_values(vec![starter::CHAT_PAGE]).max_rows(12).interact())?
        }
        [] => vec![starter::CHAT_PAGE],
        given => given.iter().map(String::as_str).collect(),
    };
    kinds.into_iter().map(|kind| registry.find(kind).map_err(Failure::Mistake)).collect()
}

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Person, Question, webhook_url};
use crate::adapter::{AdapterCx, Started};
use crate::{Adapter, Channel, ConfigError, Env, Result, from_settings};

/// What set-up has gathered.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// For `.env`.
    pub variables: BTreeMap<String, SecretString>,
    /// For the channel's table. They hold no secret.
    pub settings: Map<String, Value>,
}

/// The files and the store of the channel that is being set up.
pub trait Project: Send + Sync {
    /// The variables as they were at the start.
    fn env(&self) -> Env;

    /// The adapter's own settings as they were at the start.
    fn settings(&self) -> Map<String, Value>;

    /// Builds the channel with these settings over those in its table.
    fn build(&self, settings: &Map<String, Value>, env: &Env) -> Result<Channel, ConfigError>;

    /// What the adapter is started with. It reaches the channel's stored state, and takes no events.
    fn host(&self, gateway: bool) -> AdapterCx;

    /// 64 hex digits that nobody can guess.
    fn random_secret(&self) -> SecretString;

    /// Writes the changes, and the channel's table if there is none.
    fn save(&self, changes: &Changes) -> Result<()>;
}

/// One run of `channels connect`. Nothing that is set here is written before the adapter has started with it.
pub struct Session {
    project: Arc<dyn Project>,
    person: Arc<dyn Person>,
    changes: Changes,
    channel: Option<Channel>,
    pub(super) left: Vec<String>,
}

impl Session {
    /// A session with nothing gathered yet.
    pub fn new(project: Arc<dyn Project>, person: Arc<dyn Person>) -> Self {
        Self { project, person, changes: Changes::default(), channel: None, left: Vec::new() }
    }

    /// The person, to tell, ask or send to a page.
    pub fn person(&self) -> &dyn Person {
        &*self.person
    }

    /// The variables, with those set here.
    pub fn env(&self) -> Env {
        self.project.env().with(self.changes.variables.iter().map(|(name, value)| (name, value.expose_secret())))
    }

    /// The adapter's own settings from the file, for a step that needs one such as the API's address.
    pub fn config<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        from_settings(self.project.settings().into())
    }

    /// The name that the bot goes by.
    pub fn user_name(&self) -> String {
        self.project.host(true).user_name().to_owned()
    }

    /// The channel's webhook, if the server has a public URL.
    pub fn webhook_url(&self) -> Option<String> {
        webhook_url(&*self.project.host(true))
    }

    /// Sets a variable. An empty value unsets it.
    pub fn set(&mut self, name: &str, value: impl Into<SecretString>) {
        self.changes.variables.insert(name.to_owned(), value.into());
    }

    /// Sets a key of the channel's table. It is no place for a secret.
    pub fn set_setting(&mut self, key: &str, value: impl Into<Value>) {
        self.changes.settings.insert(key.to_owned(), value.into());
    }

    /// Asks for the variable that the question names. If it has a value, an empty answer keeps that.
    pub async fn ask_variable(&mut self, mut question: Question) -> Result<()> {
        if self.env().get(&question.name).is_some() {
            question.label.push_str(" (Enter keeps the present one)");
            question.may_skip = true;
        }
        let answer = self.person.ask(&question).await?;
        if !answer.is_empty() {
            self.set(&question.name, answer);
        }
        Ok(())
    }

    /// Fills a variable that is unset with 64 random hex digits.
    pub fn generate(&mut self, name: &str) {
        if self.env().get(name).is_none() {
            self.set(name, self.project.random_secret());
        }
    }

    /// Adds to the list of what is left for a person, which is shown at the end.
    pub fn leave(&mut self, task: impl Into<String>) {
        self.left.push(task.into());
    }

    /// Writes what has been set, unverified. For credentials that a platform hands out only once.
    pub fn save(&self) -> Result<()> {
        self.project.save(&self.changes)
    }

    /// The adapter, built with what has been set and not started. For a step that needs its client.
    pub fn build<A: Adapter>(&self) -> Result<Arc<A>> {
        downcast(&self.project.build(&self.changes.settings, &self.env())?)
    }

    /// What adapters are started with, for a step that stores keys or tokens there.
    pub fn host(&self) -> AdapterCx {
        self.project.host(self.channel.as_ref().is_none_or(|channel| channel.settings.gateway))
    }

    /// Builds and starts the adapter with what has been set. A step may call this to report a wrong answer early.
    pub async fn verify(&mut self) -> Result<Started> {
        self.channel = None;
        let channel = self.project.build(&self.changes.settings, &self.env())?;
        let started = channel.adapter.start(self.project.host(channel.settings.gateway)).await?;
        self.channel = Some(channel);
        Ok(started)
    }

    /// The adapter that [`Session::verify`] started.
    pub fn adapter<A: Adapter>(&self) -> Result<Arc<A>> {
        downcast(self.channel()?)
    }

    /// What has been set.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The channel that [`Session::verify`] started.
    pub fn channel(&self) -> Result<&Channel> {
        Ok(self.channel.as_ref().ok_or("the adapter has not been started")?)
    }
}

fn downcast<A: Adapter>(channel: &Channel) -> Result<Arc<A>> {
    let adapter: Arc<dyn Any + Send + Sync> = channel.adapter.clone();
    adapter.downcast().map_err(|_| "the channel has another kind of adapter".into())
}

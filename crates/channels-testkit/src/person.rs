//! A scripted person, for testing what an adapter does in `channels connect` and `channels doctor`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use channels_core::adapter::AdapterCx;
use channels_core::setup::{self, Changes, Connected, Finding, Person, Project, Question, Session, Visit};
use channels_core::{
    AdapterFactory, Channel, ConfigError, Env, ExposeSecret, Result, SecretString, async_trait, from_settings,
};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::RecordingHost;

type Browser = dyn Fn(&Visit) -> Vec<(String, String)> + Send + Sync;

/// Someone who sets up one channel, in a project that is kept in memory. Its clones are the same person.
///
/// ```no_run
/// # async fn test(factory: channels_core::AdapterFactory, fake_url: &str) {
/// use channels_testkit::ScriptedPerson;
///
/// let ann = ScriptedPerson::new(factory).setting("api_url", fake_url).answer("ACME_TOKEN", "t0ken");
/// ann.connect().await.unwrap();
/// assert_eq!(ann.saved()["ACME_TOKEN"], "t0ken");
/// assert_eq!(ann.problems().await, []);
/// # }
/// ```
#[derive(Clone)]
pub struct ScriptedPerson {
    factory: AdapterFactory,
    host: RecordingHost,
    desk: Arc<Mutex<Desk>>,
}

#[derive(Default)]
struct Desk {
    answers: HashMap<String, String>,
    browser: Option<Arc<Browser>>,
    heard: Vec<String>,
    variables: BTreeMap<String, String>,
    saved: BTreeMap<String, String>,
    settings: Map<String, Value>,
}

impl ScriptedPerson {
    /// The value of [`Person::redirect_url`].
    pub const REDIRECT_URL: &str = "http://localhost:4112/callback";

    /// A person with no answers, in an empty project, whose server is a [`RecordingHost::new`].
    pub fn new(factory: AdapterFactory) -> Self {
        Self { factory, host: RecordingHost::new(), desk: Arc::default() }
    }

    /// Has this answer to the question of that name. Any other gets its default, or fails if it has none.
    pub fn answer(self, name: &str, answer: impl Into<String>) -> Self {
        self.desk.lock().answers.insert(name.to_owned(), answer.into());
        self
    }

    /// Acts on a page, and returns the query that the browser is sent back with.
    pub fn browser(self, act: impl Fn(&Visit) -> Vec<(String, String)> + Send + Sync + 'static) -> Self {
        self.desk.lock().browser = Some(Arc::new(act));
        self
    }

    /// Sets a variable in the project.
    pub fn variable(self, name: &str, value: impl Into<String>) -> Self {
        self.desk.lock().variables.insert(name.to_owned(), value.into());
        self
    }

    /// Sets a key of the channel's table.
    pub fn setting(self, key: &str, value: impl Into<Value>) -> Self {
        self.desk.lock().settings.insert(key.to_owned(), value.into());
        self
    }

    /// Gives the server a public URL.
    pub fn public_url(self, url: &str) -> Self {
        Self { host: self.host.with_public_url(url), ..self }
    }

    /// Runs `channels connect`.
    pub async fn connect(&self) -> Result<Connected> {
        self.run(false).await
    }

    /// Runs `channels connect --again`.
    pub async fn connect_again(&self) -> Result<Connected> {
        self.run(true).await
    }

    async fn run(&self, afresh: bool) -> Result<Connected> {
        let mut session = Session::new(Arc::new(self.clone()), Arc::new(self.clone()));
        setup::connect(self.factory.connect, &mut session, afresh).await
    }

    /// Runs `channels doctor`.
    pub async fn doctor(&self) -> Vec<Finding> {
        match self.channel() {
            Ok(channel) => setup::examine(&channel, self.factory.connect, self.host(channel.settings.gateway)).await,
            Err(error) => vec![Finding::broken(error.to_string(), "Run `channels connect`.")],
        }
    }

    /// What [`ScriptedPerson::doctor`] finds that is not fine.
    pub async fn problems(&self) -> Vec<Finding> {
        self.doctor().await.into_iter().filter(|finding| finding.level != setup::Level::Fine).collect()
    }

    /// The channel that the project now describes.
    pub fn channel(&self) -> Result<Channel, ConfigError> {
        self.build(&Map::new(), &self.env())
    }

    /// The variables that were written to `.env`.
    pub fn saved(&self) -> BTreeMap<String, String> {
        self.desk.lock().saved.clone()
    }

    /// The channel's table.
    pub fn table(&self) -> Value {
        self.desk.lock().settings.clone().into()
    }

    /// All that the person was told, asked and shown, a line each.
    pub fn heard(&self) -> String {
        self.desk.lock().heard.join("\n")
    }
}

#[async_trait]
impl Person for ScriptedPerson {
    fn tell(&self, text: &str) {
        self.desk.lock().heard.push(text.to_owned());
    }

    fn show_qr(&self, data: &str) {
        self.tell(data);
    }

    async fn ask(&self, question: &Question) -> Result<String> {
        self.tell(&question.label);
        let answer = self.desk.lock().answers.get(&question.name).cloned();
        let default = question.choices.first().map(|(answer, _)| answer.clone());
        let answer = answer.or(default).or(question.may_skip.then(String::new));
        let is_offered = |answer: &String| question.choices.iter().any(|(choice, _)| choice == answer);
        let answer = answer.filter(|answer| question.choices.is_empty() || is_offered(answer));
        Ok(answer.ok_or_else(|| format!("the script has no valid answer for {}", question.name))?)
    }

    async fn redirect_url(&self) -> Result<String> {
        Ok(Self::REDIRECT_URL.to_owned())
    }

    async fn browse(&self, visit: &Visit) -> Result<HashMap<String, String>> {
        self.tell(&visit.task);
        let browser = self.desk.lock().browser.clone().ok_or("the script has no browser")?;
        let query: HashMap<_, _> = browser(visit).into_iter().collect();
        match query.get("error") {
            Some(error) => Err(format!("the platform answered {error}").into()),
            None => Ok(query),
        }
    }
}

impl Project for ScriptedPerson {
    fn env(&self) -> Env {
        self.desk.lock().variables.clone().into_iter().collect()
    }

    fn settings(&self) -> Map<String, Value> {
        let (own, mut table) = ((self.factory.schema)(), self.desk.lock().settings.clone());
        table.retain(|key, _| own.as_value()["properties"].get(key).is_some());
        table
    }

    fn build(&self, settings: &Map<String, Value>, env: &Env) -> Result<Channel, ConfigError> {
        let (schema, mut table) = ((self.factory.schema)(), self.desk.lock().settings.clone());
        table.extend(settings.clone());
        let (own, common): (Map<_, _>, _) =
            table.into_iter().partition(|(key, _)| schema.as_value()["properties"].get(key).is_some());
        let mut channel = (self.factory.build)(own.into(), env)?;
        let mut settings = json!(channel.settings);
        common.into_iter().for_each(|(key, value)| settings[key] = value);
        channel.settings = from_settings(settings)?;
        Ok(channel)
    }

    fn host(&self, gateway: bool) -> AdapterCx {
        self.host.clone().with_gateway(gateway).cx()
    }

    fn random_secret(&self) -> SecretString {
        std::iter::repeat_with(|| fastrand::digit(16)).take(64).collect::<String>().into()
    }

    fn save(&self, changes: &Changes) -> Result<()> {
        let variables = changes.variables.iter().map(|(name, value)| (name.clone(), value.expose_secret().to_owned()));
        let mut desk = self.desk.lock();
        desk.variables.extend(variables.clone());
        desk.saved.extend(variables);
        desk.settings.extend(changes.settings.clone());
        Ok(())
    }
}

//! A fresh server with its fakes and its model, and the check of its replies.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::http::Exchange;
use crate::model::Model;
use crate::platform::{Fakes, Platform};
use crate::reply::essence;
use crate::server::{Delivery, Server};
use crate::setup::Setup;
use crate::watch::Watch;
use crate::web;

/// How long a reply whose last word has come may take to be finished.
const FINISHING: Duration = Duration::from_secs(20);

pub struct Stage {
    pub server: Server,
    pub around: Around,
}

/// All that outlives a server.
pub struct Around {
    pub setup: Setup,
    pub folder: TempDir,
    pub fakes: Arc<Fakes>,
    pub model: Model,
    pub watch: Watch,
    questions: Cell<usize>,
}

/// A question that the server has acknowledged.
pub struct Asked {
    pub id: usize,
    pub place: String,
    pub exchange: Exchange,
}

impl Around {
    pub async fn launch(self) -> Stage {
        let Self { setup, folder, fakes, model, .. } = &self;
        std::fs::write(folder.path().join("channels.toml"), setup.file(model, &setup.channels())).unwrap();
        let variables = [fakes.variables(), setup.variables(model)].concat();
        Stage { server: Server::start(setup.side, folder.path(), &variables).await, around: self }
    }
}

impl std::ops::Deref for Stage {
    type Target = Around;

    fn deref(&self) -> &Around {
        &self.around
    }
}

impl Stage {
    pub async fn start(setup: Setup) -> Self {
        let (fakes, model) = (Arc::new(Fakes::start().await), Model::start(setup.script));
        let watch = Watch::start(fakes.clone());
        Around { setup, folder: TempDir::new().unwrap(), fakes, model, watch, questions: Cell::new(0) }.launch().await
    }

    /// Kills the server once it is quiet.
    pub async fn stop(self) -> Around {
        self.server.usage.settle().await;
        self.around
    }

    pub fn next_id(&self) -> usize {
        self.questions.replace(self.questions.get() + 1)
    }

    pub async fn deliver(&self, conversation: usize, delivery: &Delivery) -> Exchange {
        let path = self.setup.prefix(conversation, &self.setup.platform.channel()) + "/webhook";
        self.server.request("POST", &path, delivery).await
    }

    /// Asks in this conversation, or else in a new one.
    pub async fn ask(&self, conversation: Option<usize>) -> Asked {
        let id = self.next_id();
        let conversation = conversation.unwrap_or(id);
        let (place, delivery) = self.fakes.ask(self.setup.platform, conversation, id);
        Asked { id, place, exchange: self.deliver(conversation, &delivery).await }
    }

    /// Gives the time at which the reply's last word reached the person.
    pub async fn answered(&self, asked: &Asked) -> Instant {
        match self.setup.platform {
            Platform::Web => Instant::now(),
            _ => self.server.wait("a reply ends", self.watch.last_word(asked.id)).await,
        }
    }

    pub async fn turn(&self, conversation: Option<usize>) -> Asked {
        let asked = self.ask(conversation).await;
        self.answered(&asked).await;
        asked
    }

    /// Checks all the turns that the stage has had: each has the whole of its answer and nothing else, from one run.
    /// It waits for the server to be quiet first, so that a repeat has had time to come.
    pub async fn check(&self, asked: &[Asked]) {
        let began = Instant::now();
        self.server.usage.settle().await;
        while let Some((id, shown)) = self.first_wrong(asked) {
            let expected = self.model.expected(id);
            assert!(began.elapsed() < FINISHING, "question {id} got:\n{shown:.2000}\nnot:\n{expected:.2000}");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        let (mut log, has_tools) = (self.model.log(), self.setup.script.tools > 0);
        let mut paths: Vec<_> = asked.iter().filter(|_| has_tools).map(|one| format!("/logs/{}", one.id)).collect();
        paths.sort();
        log.tool_runs.sort();
        assert!(
            log.tool_runs == paths,
            "{} runs of the tool, not one for each of {}",
            log.tool_runs.len(),
            paths.len()
        );
        assert_eq!(log.calls, asked.len() + paths.len(), "calls to the model");
    }

    /// The first question that is not rightly answered, and what it shows.
    pub fn first_wrong(&self, asked: &[Asked]) -> Option<(usize, String)> {
        let messages = self.fakes.shown(self.setup.platform, asked.iter().map(|one| one.place.as_str()));
        asked.iter().zip(messages).find_map(|(one, messages)| {
            let shown = match self.setup.platform {
                Platform::Web => web::text(&one.exchange.response.body),
                _ => messages.join("\n"),
            };
            (essence(&shown) != self.model.expected(one.id)).then_some((one.id, shown))
        })
    }
}

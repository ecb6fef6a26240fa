//! The person at the terminal, or the flags of a script.

use std::collections::{BTreeMap, HashMap};
use std::io::{ErrorKind, IsTerminal};

use channels_agent::setup::{Person, Question, Visit};
use channels_agent::{Env, Result, async_trait};
use parking_lot::Mutex;
use qrcode::render::unicode::Dense1x2;

use super::browser::Loopback;
use crate::Failure;
use crate::text::{eprint, one_line};

#[derive(clap::Args)]
pub struct Answers {
    /// Answer a question; with no value, take it from the variable NAME, which keeps it out of the list of processes
    #[arg(long, value_name = "NAME[=VALUE]")]
    set: Vec<String>,
}

impl Answers {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }
}

pub struct Terminal {
    pub is_interactive: bool,
    /// The answers from flags, and whether each was asked for.
    answers: Mutex<BTreeMap<String, (String, bool)>>,
    loopback: Loopback,
}

impl Terminal {
    pub fn new(answers: &Answers, callback_port: u16) -> Result<Self, Failure> {
        let process = Env::process();
        let read = |flag: &String| {
            let pair = flag.split_once('=').or_else(|| Some((flag, process.get(flag)?)));
            // The flag is not repeated, since it may be a secret that lacks its name.
            let unset = || Failure::Mistake("--set takes NAME=VALUE, or the name of a variable that is set".to_owned());
            pair.map(|(name, value)| (name.to_ascii_uppercase(), (value.trim().to_owned(), false))).ok_or_else(unset)
        };
        Ok(Self {
            is_interactive: std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
            answers: Mutex::new(answers.set.iter().map(read).collect::<Result<_, _>>()?),
            loopback: Loopback::new(callback_port),
        })
    }

    pub fn has_answer(&self, name: &str) -> bool {
        self.answers.lock().contains_key(name)
    }

    pub fn begin(&self, title: &str) {
        if self.is_interactive {
            let _ = cliclack::intro(one_line(title));
        }
    }

    pub fn end(&self, outcome: &str) {
        for (name, _) in self.answers.lock().iter().filter(|(_, (_, was_asked))| !was_asked) {
            self.tell(&format!("--set {name} was not used: no question has that name."));
        }
        if self.is_interactive {
            let _ = cliclack::outro(one_line(outcome));
        } else {
            self.tell(outcome);
        }
    }

    fn given_answer(&self, question: &Question) -> Option<String> {
        let mut answers = self.answers.lock();
        let (answer, was_asked) = answers.get_mut(&question.name.to_ascii_uppercase())?;
        *was_asked = true;
        Some(answer.clone()).filter(|answer| question.may_skip || !answer.is_empty())
    }
}

/// Ctrl-C and Esc end a prompt with an error that has no words.
pub fn prompted<T>(outcome: std::io::Result<T>) -> Result<T, Failure> {
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Interrupted => Failure::Stopped("cancelled".to_owned()),
        _ => error.into(),
    })
}

fn prompt(question: &Question) -> std::io::Result<String> {
    let label = one_line(&question.label);
    if !question.choices.is_empty() {
        let add = |select: cliclack::Select<String>, (answer, description): &(String, String)| {
            select.item(answer.clone(), one_line(description), "")
        };
        question.choices.iter().fold(cliclack::select(label), add).interact()
    } else if question.secret {
        let password = cliclack::password(label);
        if question.may_skip { password.allow_empty() } else { password }.interact()
    } else {
        cliclack::input(label).required(!question.may_skip).interact()
    }
}

#[async_trait]
impl Person for Terminal {
    /// Lines are left to the terminal to wrap, so that a long link stays one link.
    fn tell(&self, text: &str) {
        let margin = if self.is_interactive { "│  " } else { "" };
        text.lines().for_each(|line| eprint(&format!("{margin}{line}\n")));
        if self.is_interactive {
            eprint("│\n");
        }
    }

    fn show_qr(&self, data: &str) {
        let draw = |code: qrcode::QrCode| {
            // Most terminals write light on dark.
            code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build()
        };
        self.tell(&qrcode::QrCode::new(data).map_or_else(|_| data.to_owned(), draw));
    }

    async fn ask(&self, question: &Question) -> Result<String> {
        let Question { name, label, choices, .. } = question;
        let offered: Vec<_> = choices.iter().map(|(answer, _)| answer.as_str()).collect();
        match self.given_answer(question) {
            Some(answer) if offered.is_empty() => Ok(answer),
            Some(answer) => match offered.iter().find(|choice| choice.eq_ignore_ascii_case(&answer)) {
                Some(choice) => Ok((*choice).to_owned()),
                None => Err(Failure::Mistake(format!("--set {name} takes one of {}", offered.join(", "))).into()),
            },
            // It blocks the main thread, which has nothing else to do.
            None if self.is_interactive => Ok(prompted(prompt(question))?.trim().to_owned()),
            None if question.may_skip || !offered.is_empty() => Ok(offered.first().copied().unwrap_or_default().into()),
            None => {
                let message = format!("there is no terminal to ask in; pass --set {name}=VALUE ({label})");
                Err(Failure::Mistake(message).into())
            }
        }
    }

    async fn redirect_url(&self) -> Result<String> {
        self.loopback.redirect_url()
    }

    async fn browse(&self, visit: &Visit) -> Result<HashMap<String, String>> {
        let invite = |link: &str| self.tell(&format!("{}\nOpen {link}\nWaiting for the browser…", visit.task));
        self.loopback.browse(visit, invite).await
    }
}

//! What a measure asks for, and the settings that follow from it.

use crate::model::{Model, Script};
use crate::platform::Platform;
use crate::server::Side;
use crate::web;

const INSTRUCTIONS: &str = "You are a helpful assistant.";

/// The lines that every channel has. The rates that a platform publishes would hold any load back.
const EVERY_CHANNEL: &str = "allow = \"anyone\"\npacing = false";

#[derive(Clone)]
pub struct Setup {
    pub side: Side,
    /// Where the questions are asked.
    pub platform: Platform,
    pub script: Script,
    /// The store's URL.
    pub store: String,
    /// The rest are for the binary alone. The conversations go round the agents.
    pub agents: usize,
    /// More lines for `channels.toml`: at its top, for each agent, for its MCP server, and for each of its channels.
    pub top: String,
    pub agent: &'static str,
    pub mcp: &'static str,
    pub channel: &'static str,
    /// An id of their own keeps the agents apart from those of earlier measures in a store that they share.
    pub id: u32,
}

impl Setup {
    pub fn new(side: Side, platform: Platform, script: Script) -> Self {
        let (store, id) = (crate::options::store_url(), fastrand::u32(..));
        let top = "[server]\nlisten = \"127.0.0.1:0\"".to_owned();
        Self { side, platform, script, store, agents: 1, top, agent: "", mcp: "", channel: "", id }
    }

    pub fn binary(platform: Platform, script: Script) -> Self {
        Self::new(Side::Binary, platform, script)
    }

    pub fn agent_id(&self, conversation: usize) -> String {
        format!("bench{}_{}", self.id, conversation % self.agents)
    }

    pub fn prefix(&self, conversation: usize, channel: &str) -> String {
        format!("/api/agents/{}/channels/{channel}", self.agent_id(conversation))
    }

    /// The binary's file, with these tables under each agent's `adapters`, by name.
    pub fn file(&self, model: &Model, channels: &[(String, String)]) -> String {
        let (Self { top, store, agent, mcp, channel, .. }, origin) = (self, &model.origin);
        let mut file = format!("{top}\n[state]\nurl = \"{store}\"\n");
        for id in (0..self.agents).map(|number| self.agent_id(number)) {
            file += &format!(
                r#"[agents.{id}]
model = {{ id = "{}", url = "{origin}/v1", api_key = "bench-key-0123456789" }}
instructions = "{INSTRUCTIONS}"
model_timeout = "1h"
sender_turns_per_minute = 0
{agent}
"#,
                self.script.protocol.model()
            );
            if self.script.tools > 0 {
                file += &format!("[agents.{id}.mcp.ops]\nurl = \"{origin}/mcp\"\n{mcp}\n");
            }
            for (name, lines) in channels {
                file += &format!("[agents.{id}.adapters.{name}]\n{EVERY_CHANNEL}\n{channel}\n{lines}\n");
            }
        }
        file
    }

    /// Slack and Telegram, whose credentials are in the variables, and Web if it is asked.
    pub fn channels(&self) -> Vec<(String, String)> {
        let web = (self.platform == Platform::Web).then(|| format!("users = {{ ann = \"{}\" }}", web::TOKEN));
        let slack = r#"api_url = "${SLACK_API_URL}""#;
        let telegram = "api_url = \"${TELEGRAM_API_BASE_URL}\"\nmode = \"webhook\"";
        let both = [(Platform::Slack, slack), (Platform::Telegram, telegram)];
        let both = both.map(|(platform, lines)| (platform.channel(), lines.to_owned()));
        both.into_iter().chain(web.map(|lines| (Platform::Web.channel(), lines))).collect()
    }

    /// What the other sides read in place of the file.
    pub fn variables(&self, model: &Model) -> Vec<(&'static str, String)> {
        let mut variables = vec![
            ("AGENT", self.agent_id(0)),
            ("INSTRUCTIONS", INSTRUCTIONS.to_owned()),
            ("MODEL_URL", format!("{}/v1", model.origin)),
            ("STATE_URL", self.store.clone()),
        ];
        variables.extend((self.script.tools > 0).then(|| ("MCP_URL", format!("{}/mcp", model.origin))));
        variables
    }
}

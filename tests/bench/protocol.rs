//! The events of each provider's stream.

use serde_json::json;

const ANTHROPIC_MESSAGE: &str = r#","message":{"id":"msg_1","role":"assistant","usage":{"input_tokens":20}}"#;

#[derive(Clone, Copy, Debug)]
pub enum Protocol {
    ChatCompletions,
    Responses,
    Anthropic,
    Gemini,
}

fn chat(delta: &str, finish: &str) -> String {
    let head = r#""id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1790000000,"model":"mock""#;
    format!("data: {{{head},\"choices\":[{{\"index\":0,\"delta\":{delta},\"finish_reason\":{finish}}}]}}\n\n")
}

fn named(kind: &str, fields: &str) -> String {
    format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{fields}}}\n\n")
}

fn gemini(part: &str, more: &str) -> String {
    let candidate = format!(r#"{{"content":{{"parts":[{{{part}}}],"role":"model"}},"index":0{more}}}"#);
    let usage = r#""usageMetadata":{"promptTokenCount":20,"candidatesTokenCount":200,"totalTokenCount":220}"#;
    format!("data: {{\"candidates\":[{candidate}],{usage},\"modelVersion\":\"mock\"}}\r\n\r\n")
}

impl Protocol {
    /// A model id that selects it.
    pub fn model(self) -> &'static str {
        match self {
            Self::ChatCompletions => "custom/mock",
            Self::Responses => "openai/mock",
            Self::Anthropic => "anthropic/mock",
            Self::Gemini => "google/mock",
        }
    }

    pub fn opening(self) -> String {
        match self {
            Self::ChatCompletions => chat(r#"{"role":"assistant","content":""}"#, "null"),
            Self::Responses => named("response.created", r#","response":{"id":"resp_1","status":"in_progress"}"#),
            Self::Anthropic => {
                named("message_start", ANTHROPIC_MESSAGE)
                    + &named("content_block_start", r#","index":0,"content_block":{"type":"text","text":""}"#)
            }
            Self::Gemini => String::new(),
        }
    }

    pub fn delta(self, text: &str) -> String {
        let text = json!(text).to_string();
        match self {
            Self::ChatCompletions => chat(&format!(r#"{{"content":{text}}}"#), "null"),
            Self::Responses => named(
                "response.output_text.delta",
                &format!(r#","item_id":"msg_0123456789","output_index":0,"content_index":0,"delta":{text}"#),
            ),
            Self::Anthropic => {
                named("content_block_delta", &format!(r#","index":0,"delta":{{"type":"text_delta","text":{text}}}"#))
            }
            Self::Gemini => gemini(&format!(r#""text":{text}"#), ""),
        }
    }

    pub fn closing(self) -> String {
        match self {
            Self::ChatCompletions => chat("{}", r#""stop""#) + "data: [DONE]\n\n",
            Self::Responses => {
                named("response.output_item.done", r#","output_index":0,"item":{"type":"message"}"#)
                    + &named("response.completed", r#","response":{"usage":{"input_tokens":20,"output_tokens":200}}"#)
            }
            Self::Anthropic => {
                named("content_block_stop", r#","index":0"#)
                    + &named("message_delta", r#","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":200}"#)
                    + &named("message_stop", "")
            }
            Self::Gemini => gemini(r#""text":"""#, r#","finishReason":"STOP""#),
        }
    }

    /// A whole response that calls a tool.
    pub fn tool_call(self, id: &str, name: &str, arguments: &str) -> String {
        let quoted = json!(arguments);
        match self {
            Self::ChatCompletions => {
                let function = format!(r#"{{"name":"{name}","arguments":{quoted}}}"#);
                let call = format!(r#"{{"index":0,"id":"{id}","type":"function","function":{function}}}"#);
                chat(&format!(r#"{{"role":"assistant","tool_calls":[{call}]}}"#), "null")
                    + &chat("{}", r#""tool_calls""#)
                    + "data: [DONE]\n\n"
            }
            Self::Responses => {
                let item =
                    format!(r#"{{"type":"function_call","call_id":"{id}","name":"{name}","arguments":{quoted}}}"#);
                self.opening()
                    + &named("response.output_item.done", &format!(r#","output_index":0,"item":{item}"#))
                    + &named("response.completed", r#","response":{"usage":{"input_tokens":20,"output_tokens":20}}"#)
            }
            Self::Anthropic => {
                let block = format!(r#"{{"type":"tool_use","id":"{id}","name":"{name}","input":{{}}}}"#);
                let delta = format!(r#"{{"type":"input_json_delta","partial_json":{quoted}}}"#);
                named("message_start", ANTHROPIC_MESSAGE)
                    + &named("content_block_start", &format!(r#","index":0,"content_block":{block}"#))
                    + &named("content_block_delta", &format!(r#","index":0,"delta":{delta}"#))
                    + &self.closing().replace("end_turn", "tool_use")
            }
            Self::Gemini => gemini(
                &format!(r#""functionCall":{{"name":"{name}","args":{arguments}}}"#),
                r#","finishReason":"STOP""#,
            ),
        }
    }
}

use base64::Engine;
use channels_core::File;
use channels_core::agent::{Part, PromptMessage};
use channels_model::{ModelConfig, ReasoningEffort};
use serde_json::json;

use crate::support::*;

fn file(name: &str, mime_type: &str) -> Part {
    Part::File(File::new(name, mime_type, "abc"))
}

#[tokio::test]
async fn settings_instructions_and_adjacent_messages_are_sent() {
    let config = ModelConfig::from("groq/a/b").temperature(0.5).max_tokens(9).reasoning_effort(ReasoningEffort::Low);
    let mut prompt = prompt([user("One"), calling([]), user("\"Two\"")]);
    prompt.system = "Be brief.".into();
    let messages =
        json!([{ "role": "system", "content": "Be brief." }, { "role": "user", "content": "One\n\n\"Two\"" }]);
    let expected = json!({
        "model": "a/b", "messages": messages, "stream": true, "stream_options": { "include_usage": true },
        "temperature": 0.5, "max_tokens": 9, "reasoning_effort": "low",
    });
    assert_eq!(sent(config, prompt).await, expected);
}

#[tokio::test]
async fn each_kind_of_file_has_its_block() {
    let link = Part::Url { url: "https://example.com/a.png".into(), mime_type: "image/png".into() };
    let parts = vec![file("a", "image/png"), file("b.pdf", "application/pdf"), file("c", "audio/mpeg"), link];
    let expected = json!([
        { "type": "image_url", "image_url": { "url": "data:image/png;base64,YWJj" } },
        { "type": "file", "file": { "filename": "b.pdf", "file_data": "data:application/pdf;base64,YWJj" } },
        { "type": "input_audio", "input_audio": { "data": "YWJj", "format": "mp3" } },
        { "type": "image_url", "image_url": { "url": "https://example.com/a.png" } },
    ]);
    assert_eq!(sent("openrouter/m", prompt([PromptMessage::User(parts)])).await["messages"][0]["content"], expected);
}

#[tokio::test]
async fn a_server_inside_the_network_is_never_asked_to_fetch_a_url() {
    for model in ["custom/m", "ollama/m"] {
        for mime_type in ["image/png", "application/pdf", "audio/mpeg", "video/*"] {
            let link = Part::Url { url: "https://example.com/a".into(), mime_type: mime_type.into() };
            let expected = format!("[File at https://example.com/a ({mime_type}), which you cannot open.]");
            assert_eq!(
                sent(model, prompt([PromptMessage::User(vec![link])])).await["messages"][0]["content"],
                expected
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_the_provider_would_refuse_becomes_text() {
    let parts = vec![file("a.pdf", "application/pdf"), file("b.csv", "text/csv; charset=utf-8")];
    let expected = "[File \"a.pdf\" (application/pdf), which you cannot open.]\n\n[File \"b.csv\":]\nabc";
    assert_eq!(sent("groq/m", prompt([PromptMessage::User(parts)])).await["messages"][0]["content"], expected);
}

#[tokio::test]
async fn a_large_file_arrives_whole() {
    let mut bytes = vec![0; 1_000_001];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let expected = format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(&bytes));
    let body =
        sent("custom/m", prompt([PromptMessage::User(vec![Part::File(File::new("a", "image/png", bytes))])])).await;
    assert!(body["messages"][0]["content"][0]["image_url"]["url"] == expected);
}

#[tokio::test]
async fn a_tools_files_follow_all_of_the_results() {
    let parts = vec![Part::Text("A chart".into()), file("c.png", "image/png")];
    let chart = PromptMessage::ToolResult { call: "a".into(), name: "plot".into(), parts, is_error: false };
    let parts = vec![Part::Text("No".into())];
    let failure = PromptMessage::ToolResult { call: "b".into(), name: "f".into(), parts, is_error: true };
    let calls = calling([call("a", "plot", json!({})), call("b", "f", json!("{oops"))]);
    let messages = sent("custom/m", prompt([user("Hi"), calls, chart, failure])).await["messages"].take();
    assert_eq!(
        messages[1]["tool_calls"][1],
        json!({ "type": "function", "id": "b", "function": { "name": "f", "arguments": "{}" } })
    );
    assert_eq!(messages[2]["content"], "A chart\n[Its files follow in the next message.]");
    assert_eq!(messages[3], json!({ "role": "tool", "tool_call_id": "b", "content": "Error: No" }));
    assert_eq!((&messages[4]["role"], &messages[4]["content"][1]["type"]), (&json!("user"), &json!("image_url")));
}

#[tokio::test]
async fn claude_gets_cache_marks_on_what_the_next_prompt_repeats() {
    let reply = PromptMessage::Assistant { text: "Hello".into(), calls: vec![], opaque: vec![] };
    let mut prompt = prompt([user("Hi"), reply, user("More")]);
    prompt.system = "Be brief.".into();
    let marked = |text| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]);
    let routed = sent("openrouter/anthropic/claude", prompt.clone()).await;
    assert_eq!(
        [&routed["messages"][0]["content"], &routed["messages"][2]["content"]],
        [&marked("Be brief."), &marked("Hello")]
    );
    let direct = sent("anthropic/claude", prompt.clone()).await;
    assert_eq!([&direct["system"], &direct["messages"][1]["content"]], [&marked("Be brief."), &marked("Hello")]);
    assert!(!sent("openrouter/openai/gpt", prompt).await.to_string().contains("cache_control"));
}

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, Uri};
use channels_agent::{Agent, AgentBuilder};
use channels_core::agent::{ModelError, ModelErrorKind as Kind, Transcriber};
use channels_core::{Attachment, AttachmentSource, Bytes, Env, File, Next, Turn, async_trait};
use channels_model::{Transcription, TranscriptionConfig};
use channels_testkit::{ScriptedModel, Step, TestThread};
use parking_lot::Mutex;
use serde_json::json;

use crate::stage::*;
use crate::support::{KEY, Mock, eventually, json_response};

/// Reads a file's bytes as its words. A few words make it fail.
#[derive(Clone, Default)]
struct Ear(Arc<Mutex<Vec<String>>>);

#[async_trait]
impl Transcriber for Ear {
    async fn transcribe(&self, audio: File) -> Result<String, ModelError> {
        let words = String::from_utf8(audio.bytes.to_vec()).unwrap();
        self.0.lock().push(words.clone());
        match &*words {
            "down" => Err(Kind::Unavailable.because("")),
            "refused" => Err(Kind::Rejected.because("")),
            "hang" => std::future::pending().await,
            "panic" => panic!("on purpose"),
            _ => Ok(words),
        }
    }

    fn max_bytes(&self) -> u64 {
        100
    }
}

async fn speak(thread: &TestThread, caption: &str, words: &str) {
    let source = AttachmentSource::Bytes(words.to_owned().into());
    let note = Attachment { name: "note.oga".into(), mime_type: "audio/ogg".into(), size: None, source };
    thread.send(thread.message_with(caption, |message| message.attachments.push(note))).await;
}

fn agent(model: &ScriptedModel, ear: &Ear) -> AgentBuilder {
    Agent::builder("support").responder(model.clone()).transcriber(ear.clone())
}

#[tokio::test(start_paused = true)]
async fn handlers_and_the_model_get_text_which_is_not_asked_for_again_after_a_crash() {
    let (stage, model, ear) = (Stage::new(), ScriptedModel::echo(), Ear::default());
    let handled = Arc::new(Mutex::new(Vec::new()));
    let agent = |hangs: bool| {
        let handled = handled.clone();
        agent(&model, &ear).on_direct_message(async move |turn: Turn, next: Next| {
            handled.lock().push((turn.input.text.clone(), turn.input.is_transcribed, turn.input.attachments.len()));
            if hangs { std::future::pending().await } else { next.run(turn).await }
        })
    };
    let (running, ann) = (stage.start(agent(true)).await, stage.chat.dm("ann"));
    speak(&ann, "Listen:", "Where is my order?").await;
    eventually(|| handled.lock().len() == 1).await;
    stage.crash(running).await;

    let _running = stage.start(agent(false)).await;
    sees(&ann, "Where is my order?").await;
    assert_eq!(*handled.lock(), vec![("Listen:\nWhere is my order?".to_owned(), true, 0); 2]);
    assert_eq!(ear.0.lock().len(), 1);
    assert_eq!(model.prompts()[0].last_user_text(), "Listen:\nWhere is my order?\n[Transcribed from speech]");
}

#[tokio::test(start_paused = true)]
async fn a_note_that_cannot_be_transcribed_still_reaches_the_agent() {
    for (words, attempts) in [("down", 3), ("refused", 1), ("hang", 1), ("panic", 1), (" ", 1), (&*"a".repeat(101), 0)]
    {
        let (stage, model, ear) = (Stage::new(), ScriptedModel::echo(), Ear::default());
        let _running = stage.start(agent(&model, &ear)).await;
        speak(&stage.chat.dm("ann"), "Listen:", words).await;
        tokio::time::sleep(Duration::from_secs(300)).await;
        let read = model.prompts()[0].last_user_text();
        assert!(read.starts_with("Listen:\n[Attached file: note.oga (audio/ogg)"), "{read}");
        assert_eq!((ear.0.lock().len(), stage.chat.dm("ann").seen().len()), (attempts, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_will_be_handled_is_transcribed_and_a_follow_up_is() {
    let (stage, model, ear) = (Stage::new(), ScriptedModel::echo(), Ear::default());
    let running = stage.start(agent(&model, &ear)).await;
    speak(&stage.chat.room("lobby", "bob"), "", "chatter").await;
    let ann = stage.chat.dm("ann");
    model.push(Step::call("none", json!({})).pause(Duration::from_secs(5)));
    let said = ann.say("Hi").await;
    eventually(|| model.open_steps() == 1).await;
    speak(&ann, "", "and this").await;
    sees(&ann, "echo: and this").await;
    assert_eq!(model.prompts().len(), 2);

    let channel = running.channels().remove(0).name;
    running.control().pause(&channels_core::Address::new("support", channel, said.thread)).await.unwrap();
    speak(&ann, "", "to a person").await;
    stage.settle().await;
    assert_eq!(*ear.0.lock(), ["and this"]);
}

#[tokio::test]
async fn the_request_is_openais_form() {
    let form = async |uri: Uri, headers: HeaderMap, body: Bytes| {
        axum::Json(
            json!({ "text": format!("{uri} {}\n{}", headers["authorization"].to_str().unwrap(), String::from_utf8_lossy(&body)) }),
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(form)).into_future());

    let config = TranscriptionConfig::from("openai/whisper-1").url(url).language("de");
    let model = Transcription::new(config, &Env::from_iter([("OPENAI_API_KEY", KEY)])).unwrap();
    let sent = model.transcribe(File::new("a\"b.oga", "audio/ogg; codecs=opus", "OggS")).await.unwrap();
    for part in [
        &*format!("/v1/audio/transcriptions Bearer {KEY}"),
        "name=\"model\"\r\n\r\nwhisper-1\r\n",
        "name=\"language\"\r\n\r\nde\r\n",
        "name=\"file\"; filename=\"audio.ogg\"\r\nContent-Type: audio/ogg\r\n\r\nOggS\r\n",
    ] {
        assert!(sent.contains(part), "{part} is not in {sent}");
    }
}

#[tokio::test]
async fn mistakes_are_named_and_the_key_stays_out_of_errors() {
    let refusal = |id: &str| Transcription::new(id.into(), &Env::default()).err().unwrap().to_string();
    assert!(refusal("anthropic/x").contains("\"groq/MODEL\"") && refusal("custom/x").contains("needs `url`"));
    assert!(refusal("groq/whisper-large-v3").contains("GROQ_API_KEY"));

    let mock = Mock::start(|_| json_response(401, &json!({ "error": KEY }))).await;
    let model = Transcription::new(TranscriptionConfig::from("custom/x").url(&mock.url).api_key(KEY), &Env::default());
    let error = model.unwrap().transcribe(File::new("a", "audio/mpeg", "ID3")).await.unwrap_err();
    assert!(error.kind == Kind::Credentials && !error.detail.contains(KEY));
}

use channels_core::agent::{Part, PromptMessage};
use channels_testkit::{Gate, Step};
use serde_json::{Value, json};

use crate::site::{Person, Site, address, user_message};
use crate::wire::Answer;

/// As `useChat` sends an edit.
async fn edit(person: &Person, message: Value) -> Answer {
    let body = json!({ "id": "c", "messageId": message["id"], "messages": [message], "trigger": "submit-message" });
    person.post("webhook", body).await
}

#[tokio::test(start_paused = true)]
async fn an_edit_is_answered_even_if_it_goes_back_to_earlier_words() {
    let site = Site::start().await;
    for (n, text) in ["A", "B", "A", "B", "A"].into_iter().enumerate() {
        let answer = format!("answer {n}");
        site.model().push(Step::text(&answer));
        // The second is a retry.
        for _ in 0..2 {
            assert_eq!(site.ann().say("m1", text).await.text().await, answer);
        }
        assert_eq!(site.ann().history().await, [format!("user: {text}"), format!("assistant: {answer}")]);
    }
    assert_eq!(site.model().prompts().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_is_named_finds_its_last_version_far_up_or_still_waiting() {
    let (site, gate) = (Site::start().await, Gate::new());
    let ann = site.ann();
    ann.say("m1", "A").await.reply().await;
    edit(&ann, user_message("m1", "B")).await.reply().await;
    for n in 2..12 {
        ann.say(&format!("m{n}"), "more").await.reply().await;
    }
    site.model().push(Step::text("A ").wait(&gate).then_text("again")).push("B again").push("A at last");
    let mut answers = Vec::new();
    for text in ["A", "B", "A", "A"] {
        answers.push(edit(&ann, user_message("m1", text)).await);
    }
    gate.open();
    for (answer, expected) in answers.into_iter().zip(["A again", "B again", "A at last", "A at last"]) {
        assert_eq!(answer.text().await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_changes_only_a_files_bytes_is_answered() {
    let site = Site::start().await;
    let with_file = |bytes: &str| {
        let url = format!("data:,{bytes}");
        let file = json!({ "type": "file", "filename": "a.pdf", "mediaType": "application/pdf", "url": url });
        json!({ "id": "m1", "role": "user", "parts": [{ "type": "text", "text": "read it" }, file] })
    };
    site.model().push("About one.").push("About two.");
    assert_eq!(site.ann().submit(json!([with_file("one")])).await.text().await, "About one.");
    for _ in 0..2 {
        assert_eq!(edit(&site.ann(), with_file("two")).await.text().await, "About two.");
    }
    let prompts = site.model().prompts();
    let Some(PromptMessage::User(parts)) = prompts[1].messages.last() else { panic!("{prompts:?}") };
    assert!(matches!(&parts[1], Part::File(file) if file.bytes == "two") && prompts.len() == 2, "{prompts:?}");
}

/// The latest prompt's messages, with calls and their results as one word each.
fn prompt(site: &Site) -> Vec<String> {
    let line = |message: &PromptMessage| match message {
        PromptMessage::User(parts) if let [Part::Text(text)] = &parts[..] => text.clone(),
        PromptMessage::Assistant { text, calls, .. } if calls.is_empty() => text.clone(),
        PromptMessage::Assistant { .. } => "call".to_owned(),
        _ => "result".to_owned(),
    };
    site.model().prompts().pop().unwrap().messages.iter().map(line).collect()
}

#[tokio::test(start_paused = true)]
async fn the_model_forgets_a_regenerated_exchange_with_its_calls() {
    let site = Site::start().await;
    site.ann().say("m1", "hi").await.reply().await;
    site.model().push(Step::call("read_file", json!({ "path": "a" }))).push("Wrong.").push("Right.");
    site.ann().say("m2", "read").await.reply().await;
    assert_eq!(prompt(&site), ["hi", "echo: hi", "read", "call", "result"]);

    let again = json!({ "id": "c", "messages": [user_message("m2", "read")], "trigger": "regenerate-message" });
    assert_eq!(site.ann().post("webhook", again).await.text().await, "Right.");
    assert_eq!(prompt(&site), ["hi", "echo: hi", "read"]);
    site.ann().say("m3", "next").await.reply().await;
    assert_eq!(prompt(&site), ["hi", "echo: hi", "read", "Right.", "next"]);
}

#[tokio::test(start_paused = true)]
async fn after_an_edit_the_model_reads_what_the_history_shows() {
    let site = Site::start().await;
    site.ann().say("m1", "teh").await.reply().await;
    site.running.control().post(&address("ann"), "From staff".into(), "post").await.unwrap();
    site.ann().say("m2", "more").await.reply().await;
    edit(&site.ann(), user_message("m1", "the")).await.reply().await;
    assert_eq!(prompt(&site), ["From staff", "more", "echo: more", "the"]);
    let history = site.ann().history().await;
    assert_eq!(history[..4], ["assistant: From staff", "user: more", "assistant: echo: more", "user: the"]);
}

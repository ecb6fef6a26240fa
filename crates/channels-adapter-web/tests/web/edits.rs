use channels_core::agent::{Part, PromptMessage};
use channels_testkit::{Gate, Step};
use serde_json::{Value, json};

use crate::site::{Person, Site, user_message};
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

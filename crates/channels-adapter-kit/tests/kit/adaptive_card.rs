//! Adaptive Cards.

use std::io::Write;
use std::process::{Command, Stdio};

use channels_adapter_kit::adaptive_card::{action, attachment, has_key};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::SendKey;
use channels_core::{Button, ButtonStyle, Card, Select};
use serde_json::{Value, json};

fn content(card: &Card) -> Value {
    attachment(card, Some(&SendKey("key1".into())))["content"].take()
}

fn everything() -> Card {
    Card::new("Order *1042*")
        .text("**Shipped**, see [the map](https://example.com)")
        .code("a\n  b")
        .field("Status", "_late_")
        .image("https://example.com/a b.png", "A map")
        .image("file:///etc/passwd", "A file")
        .table([vec!["Item", "Price"], vec!["Tea"]])
        .link("Track", "https://example.com/track")
        .button(Button::new("pay", "Pay").value("42").style(ButtonStyle::Primary))
        .button(Button::new("cancel", "Cancel").style(ButtonStyle::Danger))
        .select(Select::new("size", "Size").option("Small", "s").option("Large", "l"))
}

#[test]
fn literal_text_is_kept_exactly_and_holds_no_function() {
    const PIECES: [&str; 8] = ["{", "{{", "DATE(2030-01-01T00:00:00Z)}}", "TIME", "**", "[a](b)", "語", "\n"];
    for seed in 0..8_usize.pow(4) {
        let text: String = (0..4).map(|place| PIECES[(seed >> (3 * place)) % 8]).collect();
        let card = content(&Card::new("").code(&text));
        let runs: Vec<_> = card["body"][0].list("inlines").iter().map(|run| run.string("text")).collect();
        assert_eq!(runs.concat(), text);
        assert!(runs.iter().all(|run| !run.contains("{{DATE") && !run.contains("{{TIME")), "{runs:?}");
    }
}

#[test]
fn buttons_and_lists_come_back_as_actions() {
    let card = content(&everything());
    let buttons: Vec<_> = card.list("body").iter().flat_map(|element| element.list("actions")).collect();
    let pressed = |data: &Value| action(data).map(|action| (action.id, action.value));
    assert_eq!(pressed(&buttons[1]["data"]), Some(("pay".into(), Some("42".into()))));
    assert_eq!(pressed(&buttons[2]["data"]), Some(("cancel".into(), None)));

    let mut submitted = buttons[3]["data"].clone();
    assert_eq!(pressed(&submitted), None, "nothing is chosen");
    let list = card.list("body").iter().find(|element| element["type"] == "Input.ChoiceSet").unwrap();
    submitted[list.string("id")] = json!("l");
    assert_eq!(pressed(&submitted), Some(("size".into(), Some("l".into()))));
}

#[test]
fn every_button_shows_and_only_web_addresses_are_links() {
    let card = (0..12).fold(Card::new(""), |card, number| card.button(Button::new(number.to_string(), "Go")));
    let card = content(&card.link("Run", "javascript:alert(1)"));
    assert_eq!(Vec::from_iter(card.list("body").iter().map(|row| row.list("actions").len())), [5, 5, 2, 0]);
}

#[test]
fn a_card_is_known_again_by_its_key() {
    for card in [everything(), Card::new("").select(Select::new("a", "A"))] {
        assert!(has_key(&content(&card), &SendKey("key1".into())));
        assert!(!has_key(&content(&card), &SendKey("key2".into())));
    }
}

#[test]
#[ignore = "needs CHANNELS_PYTHON and reads CHANNELS_SHARED"]
fn cards_validate_against_the_schema() {
    const VALIDATE: &str = "import json, sys, jsonschema\n\
        sys.exit(not jsonschema.Draft6Validator(json.load(open(sys.argv[1]))).is_valid(json.load(sys.stdin)))";
    let variable = |name| std::env::var(name).unwrap();
    for version in ["1.4.0", "1.5.0"] {
        let schema = format!("{}/reference/adaptive-cards/adaptive-card-{version}.json", variable("CHANNELS_SHARED"));
        let is_valid = |card: &Value| {
            let mut python = Command::new(variable("CHANNELS_PYTHON"));
            let mut python = python.args(["-c", VALIDATE, &schema]).stdin(Stdio::piped()).spawn().unwrap();
            python.stdin.take().unwrap().write_all(card.to_string().as_bytes()).unwrap();
            python.wait().unwrap().success()
        };
        let mut card = content(&everything());
        assert!(is_valid(&card), "{card:#}");
        card["body"][0]["inlines"][0]["weight"] = json!("heavy");
        assert!(!is_valid(&card));
    }
}

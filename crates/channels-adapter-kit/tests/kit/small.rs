//! Settings, look-ups and content.

use std::cell::Cell;
use std::time::Duration;

use channels_adapter_kit::lookups::Lookups;
use channels_adapter_kit::{config, content};
use channels_core::adapter::{Failure, HistoryMessage};
use channels_core::{Author, Env, Message};
use tokio::time::{advance, sleep};

#[test]
fn a_setting_comes_before_its_variable_and_that_before_the_default() {
    let env = Env::from_iter([("URL", " https://variable.example\r"), ("BAD", "ann:pw@host")]);
    let url = |setting, variable| config::api_url(setting, &env, variable, "https://default.example").map(String::from);
    assert_eq!(url(Some(" http://setting.example "), "URL").unwrap(), "http://setting.example/");
    assert_eq!(url(Some(" "), "URL").unwrap(), "https://variable.example/");
    assert_eq!(url(None, "UNSET").unwrap(), "https://default.example/");
    assert_eq!(url(None, "BAD").unwrap_err().to_string(), "api_url: expected an http(s) URL, here or in BAD");
    assert_eq!(config::required_secret(Some(&"".into()), &env, "TOKEN").unwrap_err().message, "TOKEN is not set");
}

#[tokio::test(start_paused = true)]
async fn a_look_up_is_shared_and_kept_and_a_slow_one_is_done_without() {
    let (names, asked) = (Lookups::new(Duration::from_secs(100)), &Cell::new(0));
    let ask = |seconds| {
        move || async move {
            asked.set(asked.get() + 1);
            sleep(Duration::from_secs(seconds)).await;
            Ok(asked.get())
        }
    };
    assert_eq!(tokio::join!(names.briefly(&"ann", ask(1)), names.briefly(&"ann", ask(1))), (Some(1), Some(1)));
    assert_eq!((names.briefly(&"bo", ask(3)).await, names.briefly(&"bo", ask(0)).await), (None, None));
    advance(Duration::from_secs(61)).await;
    assert_eq!((names.briefly(&"ann", ask(0)).await, names.briefly(&"bo", ask(0)).await), (Some(1), Some(3)));
    advance(Duration::from_secs(40)).await;
    assert!(names.get(&"ann", async || Err(Failure::Transient.because("down"))).await.is_err());
    assert_eq!(names.get(&"ann", ask(0)).await.unwrap(), 4);
}

#[test]
fn a_button_comes_back_as_it_was_packed() {
    for (id, value) in [("a:b", None), ("a", Some("")), ("", Some("x\u{1f}y"))] {
        let action = content::unpack_action(&content::pack_action(id, value).unwrap());
        assert_eq!((&*action.id, action.value.as_deref()), (id, value));
    }
    assert_eq!(content::pack_action("a\u{1f}", None).unwrap_err().failure, Failure::BadFormatting);
}

#[test]
fn a_page_of_history_holds_the_first_message_and_the_latest() {
    let message = |id: char| HistoryMessage { author: Author::default(), message: Message::new(id.to_string(), "") };
    for (limit, kept, omitted) in [(0, "", 0), (1, "a", 3), (3, "acd", 1), (9, "abcd", 0)] {
        let page = content::history_page("abcd".chars().map(message).collect(), limit);
        let ids: String = page.messages.iter().map(|earlier| &*earlier.message.id).collect();
        assert_eq!((&*ids, page.omitted), (kept, omitted));
    }
}

#[test]
fn a_confirmed_post_is_not_forgotten_for_a_few_later_ones() {
    let (confirmed, now) = (channels_adapter_kit::read_back::Confirmed::default(), channels_core::Timestamp::now());
    let ids = Vec::from_iter((0..1000).map(|number| number.to_string()));
    ids.iter().for_each(|id| confirmed.note("room", id));
    assert!(ids.iter().all(|id| !confirmed.may_be_in_doubt("room", id, now, now)));
    assert!(confirmed.may_be_in_doubt("another room", "1", now, now));
}

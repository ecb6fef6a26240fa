//! Sends, and what their refusals mean.

use channels_core::markdown::{Document, Options};

use channels_fake::Reply;

use crate::support::*;

#[tokio::test]
async fn markdown_is_written_in_whatsapps_dialect() {
    let bench = Bench::new().await;
    let source = "# Title\n\n**bold** *it* ~~gone~~ `code` [docs](https://a.example) @everyone";
    let text = Document::parse(source).render(bench.adapter.abilities(&bench.chat().await).dialect, Options::default());
    assert_eq!(text, "*Title*\n\n*bold* _it_ ~gone~ `code` docs (https://a.example) @everyone");
}

#[tokio::test]
async fn a_card_is_buttons_then_a_list_and_then_too_long() {
    let bench = Bench::new().await;
    let (chat, long) = (bench.chat().await, "A label that is longer than a row's title");
    for (labels, kind) in
        [(&["A", "B", "C"][..], "button"), (&["A"; 4], "list"), (&["A"; 2], "list"), (&[long], "list")]
    {
        let request = bench.send(&chat, Content::Card(&buttons(labels))).await.unwrap();
        assert_eq!(request["interactive"]["type"], kind, "{labels:?}");
    }
    let request = bench.send(&chat, Content::Card(&Card::new("Done").text("*all*"))).await.unwrap();
    assert_eq!(request["text"]["body"], "*Done*\n\n_all_");
    for card in [buttons(&["A"; 11]), buttons(&["A"]).text("a".repeat(1024))] {
        assert_eq!(bench.send(&chat, Content::Card(&card)).await.unwrap_err().failure, Failure::TooLong);
    }
}

#[tokio::test]
async fn any_id_and_value_within_the_limit_come_back_from_a_press() {
    let (bench, mut random) = (Bench::new().await, fastrand::Rng::with_seed(8));
    let chat = bench.chat().await;
    let most = bench.adapter.abilities(&chat).action_bytes;
    let mut word = |most| -> String {
        (0..random.usize(..=most)).map(|_| random.choice(['[', ']', '=', ';', ' ', '1', 'é']).unwrap()).collect()
    };
    let mut cases = vec![("i".repeat(most - 1), "v".to_owned())];
    cases.extend((0..40).map(|_| (word(6), word(6))));
    for (id, value) in cases {
        let select = (0..4).fold(Select::new("other", "Size"), |select, at| select.option("No", at.to_string()));
        let card = Card::new("").select(select).button(Button::new(&id, "Yes").value(&value));
        bench.send(&chat, Content::Card(&card)).await.unwrap();
        let press = carrying(bench.fake.server.world().press(0, "Yes").unwrap());
        let EventKind::Action(action) = bench.events(&press).await.remove(0).kind else { panic!("{id:?}") };
        assert_eq!((action.id, action.value), (id, Some(value)));
    }
}

#[tokio::test]
async fn a_file_goes_as_its_kind_and_one_that_is_refused_can_go_as_text() {
    let bench = Bench::new().await;
    let chat = bench.chat().await;
    let send = async |name, mime_type, size| {
        bench
            .send(&chat, Content::File(&File::new(name, mime_type, vec![1; size])))
            .await
            .map_err(|error| error.failure)
    };
    assert_eq!(send("a.ogg", "Audio/OGG; codecs=opus", 9).await.unwrap()["type"], "audio");
    assert_eq!(send("a.csv", "text/csv", 9).await.unwrap()["document"]["filename"], "a.csv");
    assert_eq!(send("a.zip", "application/zip", 9).await, Err(Failure::BadFormatting));
    assert_eq!(send("a.png", "image/png", 5_000_001).await, Err(Failure::TooLong));
}

#[tokio::test]
async fn the_token_does_not_follow_a_files_address_to_another_host() {
    let (bench, other) = (Bench::new().await, fake::platform().await.unwrap());
    let event = bench.events(&bench.fake.share(0, &File::new("a", "image/png", "a")).unwrap()).await.remove(0);
    bench
        .fake
        .server
        .inject("GET */9000", Reply::from(json!({ "url": format!("{}/lookaside/1", other.server.url()) })));
    let download =
        bench.adapter.downloads().unwrap().download(&event.thread, &message(&event).attachments[0], 99).await;
    assert_eq!((download.unwrap_err().failure, other.calls()), (Failure::Rejected, 0));
}

#[tokio::test]
async fn typing_marks_the_persons_message_as_read() {
    let bench = Bench::new().await;
    bench.adapter.status().unwrap().set(&bench.chat().await, Some("is typing")).await.unwrap();
    assert!(bench.fake.server.world().read.contains("wamid.in1"));
    assert_eq!(bench.fake.server.calls("read")[0].body["typing_indicator"], json!({ "type": "text" }));
}

#[tokio::test]
async fn a_number_as_people_type_it_opens_the_chat_that_they_write_in() {
    let bench = Bench::new().await;
    let open =
        async |user: &str| bench.adapter.direct_messages().unwrap().open(&Default::default(), &user.into()).await;
    assert_eq!(open("+1 (555) 200-0000").await.unwrap().id, bench.chat().await.id);
    assert_eq!(&*open("US.1349").await.unwrap().id.room, "US.1349");
    for wrong in ["", "ann", "0171 2345678"] {
        assert!(open(wrong).await.unwrap_err().detail.contains("country code"));
    }
}

#[tokio::test]
async fn errors_are_told_apart_by_their_codes() {
    let bench = Bench::new().await;
    let chat = bench.chat().await;
    let pair = Failure::RateLimited { wait: std::time::Duration::from_secs(6), scope: RateScope::Room };
    for (code, failure, words) in [
        (131056, pair, "Meta's words"),
        (131047, Failure::WindowClosed, "24 hours"),
        (131016, Failure::Transient, "131016"),
        (131000, Failure::Unknown, "131000"),
        (131030, Failure::Rejected, "test number"),
        (190, Failure::Credentials, "WHATSAPP_ACCESS_TOKEN"),
        (999, Failure::Rejected, "Meta's words"),
    ] {
        bench.fake.server.inject("POST */messages", refuse(code, None, "Meta's words"));
        let error = bench.send(&chat, text("Hi")).await.unwrap_err();
        assert!(error.failure == failure && error.detail.contains(words), "{error:?}");
    }
}

use crate::support::*;

#[tokio::test]
async fn replies_join_their_thread_however_the_headers_come() {
    let bot = Bot::new().await;
    let first = bot.mail(json!({ "message_id": "<1@a>" })).await.unwrap().thread.id;
    for headers in [
        json!({ "references": "<1@a>\r\n <2@ses>", "in-reply-to": "<2@ses>" }),
        json!({ "References": r#"["<1@a>","<2@ses>"]"# }),
        json!({ "references": ["<1@a>", "<2@ses>"] }),
        json!({ "In-Reply-To": "(Ann's) <1@a>" }),
    ] {
        assert_eq!(bot.mail(json!({ "headers": headers })).await.unwrap().thread.id, first, "{headers}");
    }
    assert_ne!(bot.mail(json!({})).await.unwrap().thread.id, first);
    let stranger = bot.arrive("eve@other.example", json!({ "headers": { "references": "<1@a>" } }));
    assert_ne!(bot.deliver(&stranger).await.unwrap().unwrap().thread.id, first);
}

#[tokio::test]
async fn an_answer_goes_to_the_sender_alone_with_the_threads_headers() {
    let bot = Bot::new().await;
    let ids: Vec<_> = (0..40).map(|number| format!("<{number}{}@a>", "x".repeat(150))).collect();
    let email = json!({
        "message_id": "<last@a>", "subject": "RE: Order\r\nBcc: eve@other.example", "reply_to": ["eve@other.example"],
        "cc": ["bo@home.example"], "headers": { "references": ids.join(" ") + " <a\r\nb>" },
    });
    let sent = bot.send(&bot.mail(email).await.unwrap().thread, markdown("Hi")).await.unwrap();
    assert_eq!(
        (&sent["to"], &sent["cc"], &sent["subject"]),
        (&json!([ANN]), &json!(null), &json!("RE: Order Bcc: eve@other.example"))
    );
    assert_eq!([&sent["headers"]["In-Reply-To"], &sent["headers"]["Auto-Submitted"]], ["<last@a>", "auto-replied"]);
    assert_eq!(sent["headers"]["References"], format!("{} {} <last@a>", ids[0], ids[35..].join(" ")));
}

#[tokio::test]
async fn a_reply_to_an_email_that_the_agent_began_continues_it() {
    let bot = Bot::new().await;
    let open = async |to: &str| bot.resend.direct_messages().unwrap().open(&Default::default(), &to.into()).await;
    let thread = open("Ann@Home.example").await.unwrap();
    let sent = bot.send(&thread, markdown("Your order has shipped")).await.unwrap();
    let references = format!("{} <1@ses>", sent["headers"]["References"].as_str().unwrap());
    assert_eq!(bot.mail(json!({ "headers": { "references": references } })).await.unwrap().thread.id, thread.id);
    assert_eq!(open("ann@home.example, eve@other.example").await.unwrap_err().failure, Failure::Rejected);
}

#[tokio::test]
async fn an_email_that_is_received_twice_has_one_key() {
    let bot = Bot::new().await;
    let key = async |id| bot.mail(json!({ "message_id": id })).await.unwrap().key;
    assert_eq!(key("<1@a>").await, key("<1@a>").await);
    assert_ne!(key("").await, key("").await);
}

#[tokio::test]
async fn whatever_a_sender_writes_in_headers_can_be_answered() {
    const PIECES: [&str; 12] = ["<", ">", "<a@b>", "\r\n", " ", "[", "\"", "é", "\0", "<channels.", "@", "Re:"];
    let (bot, mut random) = (Bot::new().await, fastrand::Rng::with_seed(5));
    let mut noise = || (0..random.usize(..200)).map(|_| random.choice(PIECES).unwrap()).collect::<String>();
    for _ in 0..100 {
        let headers = json!({ "references": noise(), "in-reply-to": noise() });
        let email = json!({ "subject": noise(), "message_id": noise(), "headers": headers });
        let sent = bot.send(&bot.mail(email.clone()).await.unwrap().thread, markdown("Hi")).await;
        assert!(sent.is_ok(), "{email}: {sent:?}");
    }
}

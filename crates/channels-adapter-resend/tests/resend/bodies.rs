//! What the model reads of an email.

use channels_core::Message;

use crate::support::*;

async fn reply(bot: &Bot, part: &str, body: &str) -> Message {
    bot.message(json!({ part: body, "subject": "Re: Order", "headers": { "in-reply-to": "<1@a>" } })).await
}

#[tokio::test]
async fn the_agents_own_words_are_removed_as_each_client_quotes_them() {
    let bot = Bot::new().await;
    for text in [
        "Yes.\n\nOn Thu, Jan 1, 2026 at 10:00 AM Help <help@acme.example> wrote:\n\n> Shall I?\n>\n",
        "\u{feff}Yes.\r\nOn Thu, Jan 1, 2026 at 10:00 AM Help <\r\nhelp@acme.example> wrote:\r\n> Shall I?\r\n\r\n-- \r\nAnn\r\n",
        "Yes.\n\nSent from my iPhone\n\n> On 1 Jan 2026, at 10:00, Help <help@acme.example> wrote:\n> \n> Shall I?",
        "Am 01.01.26 um 10:00 schrieb help@acme.example:\n> Shall I?\n\nYes.",
        "Yes.\n\nHelp <help@acme.example> 于2026年1月1日周四 10:00写道：\n\n> Shall I?",
        "Yes.\n\n________________________________\nFrom: Help <help@acme.example>\nSent: Thursday\nTo: Ann\n\nShall I?",
        "Yes.\n-----Ursprüngliche Nachricht-----\nVon: help@acme.example\nGesendet: Donnerstag\n\nShall I?",
    ] {
        let message = reply(&bot, "text", text).await;
        assert_eq!((&*message.text, message.quote), ("Yes.", None), "{text}");
    }
}

#[tokio::test]
async fn what_may_be_the_senders_own_stays() {
    let bot = Bot::new().await;
    for text in [
        "> Which size?\nLarge.\n> Which colour?\nRed.",
        "I ran this on 2026-01-01:\n> make\nand it failed.",
        "From: Berlin\nTo: Paris\nTwo tickets, please.",
        "Sent from my office, it arrived broken.",
        "> Only a quote",
    ] {
        assert_eq!(reply(&bot, "text", text).await.text, text);
    }
    let message = reply(&bot, "text", "Can you help?\n\nOn 1 Jan 2026, bo@home.example wrote:\n> It is broken").await;
    assert_eq!(message.text, "Can you help?");
    assert!(message.quote.unwrap().ends_with("> It is broken"));

    let text = "See below\n\nFrom: bo@home.example\nDate: Thursday\n\n> It is broken";
    let forward = json!({ "text": text, "subject": "Fwd: Lamp", "headers": { "references": "<1@a>" } });
    assert_eq!(bot.message(forward).await.text, format!("Subject: Fwd: Lamp\n\n{text}"));
}

#[tokio::test]
async fn no_line_of_the_senders_own_is_lost_among_quotes() {
    const OTHERS: [&str; 6] = ["", "> quoted", ">", "  ", "é：", "_____"];
    let (bot, mut random) = (Bot::new().await, fastrand::Rng::with_seed(9));
    for _ in 0..150 {
        let line = |at| if random.bool() { format!("own{at}x") } else { random.choice(OTHERS).unwrap().to_owned() };
        let lines: Vec<_> = (0..8).map(line).collect();
        let text = reply(&bot, "text", &lines.join("\n")).await.text;
        assert!(
            !text.is_empty() && lines.iter().all(|line| !line.starts_with("own") || text.contains(line)),
            "{lines:?}"
        );
    }
}

#[tokio::test]
async fn html_is_read_where_there_is_no_text() {
    let bot = Bot::new().await;
    let html = r#"<style>p { color: red }</style><script>run()</script><div>Tom &amp; I want
        <a href="https://a.example/lamp">this</a>.</div><br><div>On 1 Jan 2026 Help &lt;help@acme.example&gt; wrote:</div>
        <blockquote><p>Which one?</p><p>Tell me.</p></blockquote>"#;
    assert_eq!(reply(&bot, "html", html).await.text, "Tom & I want this (https://a.example/lamp).");
    assert_eq!(bot.message(json!({ "text": "Plain", "html": "<p>Rich</p>" })).await.text, "Subject: Order\n\nPlain");
    assert_eq!(bot.message(json!({ "subject": "" })).await.text, "[An email with no text]");
}

#[tokio::test]
async fn mail_past_the_limits_is_still_a_message_that_says_so() {
    let bot = Bot::new().await;
    assert!(reply(&bot, "html", &"<blockquote>a".repeat(500)).await.text.contains("cannot read: HTML"));
    for tag in ["<blockquote>", "<ul><li>", "<table><tr><td>"] {
        let nested = tag.repeat(190 / (tag.matches('<').count() + 1)) + "deep";
        assert!(reply(&bot, "html", &nested).await.text.contains("deep"));
    }
    assert!(reply(&bot, "html", &"<p>a</p>".repeat(5000)).await.text.starts_with("[This email is too long"));
    let text = reply(&bot, "text", &"é".repeat(150_000)).await.text;
    assert!(text.len() < 201_000 && text.ends_with("too long to show]"));
}

#[tokio::test]
async fn a_decision_loses_an_unmarked_signature_and_nothing_else() {
    let bot = Bot::new().await;
    for below in [
        "\nAnn",
        "\n\nThanks!",
        "\r\n\r\nBest regards,\r\n*Ann Berg* | Sales\r\n+1 555 0100\r\n\r\nThis email is confidential.",
        "\n\n--\nHome Ltd",
        "\n\nAnn\n\n_____\nFrom: Help <help@acme.example>\nSent: Thursday\n\nReply approve 2ABCDEF",
    ] {
        assert_eq!(reply(&bot, "text", &format!("Approve 2ABCDEF{below}")).await.text, "Approve 2ABCDEF", "{below}");
    }
    for text in [
        "approve 2ABCDEF\n\nbut only the first file\n\nAnn",
        "deny 2ABCDEF\n\nAnn\n\nP.S. Order ten more",
        "approve 2ABCDEF\nAnn must agree too",
        "Yes please\n\nAnn",
    ] {
        assert_eq!(reply(&bot, "text", text).await.text, text);
    }
}

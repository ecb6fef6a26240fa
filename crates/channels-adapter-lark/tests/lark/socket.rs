use channels_testkit::eventually;

use crate::support::*;

async fn connected() -> Bot {
    let bot = Bot::start(true).await;
    let (lark, cx) = (bot.lark.clone(), bot.host.cx());
    tokio::spawn(async move { lark.listener().unwrap().listen(&cx).await });
    eventually(|| bot.fake.server.world().pings == 1).await;
    bot
}

fn push(bot: &Bot, text: &str, pieces: usize) -> u64 {
    let event = bot.write(DM, None, "text", json!({ "text": text })).to_string();
    bot.fake.server.world().push(&event, pieces)
}

async fn answer(bot: &Bot, frame: u64) -> Value {
    eventually(|| bot.fake.server.world().answers.contains_key(&frame)).await;
    bot.fake.server.world().answers[&frame].clone()
}

#[tokio::test]
async fn events_in_any_number_of_pieces_are_stored_in_order_among_frames_that_cannot_be_read() {
    let (bot, mut random) = (connected().await, fastrand::Rng::with_seed(3));
    let texts: Vec<_> = (0..300).map(|number| format!("语{number}")).collect();
    let mut last = 0;
    for text in &texts {
        bot.fake.server.world().push_bytes((0..random.usize(..20)).map(|_| random.u8(..)).collect());
        last = push(&bot, text, random.usize(1..6));
    }
    assert_eq!(answer(&bot, last).await, 200);
    assert_eq!(Vec::from_iter(bot.host.events().iter().map(|event| message(event).text.clone())), texts);
}

#[tokio::test]
async fn what_was_not_stored_is_asked_for_again() {
    let bot = connected().await;
    bot.host.refuse(true);
    assert_eq!(answer(&bot, push(&bot, "refused", 1)).await, 500);
    bot.host.refuse(false);
    assert_eq!(answer(&bot, push(&bot, "stored", 1)).await, 200);
}

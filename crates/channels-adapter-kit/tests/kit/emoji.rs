use channels_adapter_kit::emoji::Emoji;

#[test]
fn an_emoji_is_found_by_its_text_or_its_code() {
    for given in ["❤️", "❤", "heart", ":heart:"] {
        assert_eq!(Emoji::find(given).unwrap().text, "❤️", "{given}");
    }
    let toned = Emoji::find("👍🏽").unwrap();
    assert_eq!((toned.tone, toned.name, toned.codes().next()), (Some(3), "thumbs up", Some("+1")));
    assert_eq!(Emoji::find("thumbsup").unwrap().tone, None);
    assert_eq!([Emoji::find(""), Emoji::find("no_such_code"), Emoji::find("👍👍")], [None; 3]);
}

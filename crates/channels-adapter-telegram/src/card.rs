//! Cards, as text with an inline keyboard.

use channels_adapter_kit::content::pack_action;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::markdown::{Dialect, Document, Options};
use channels_core::{Card, CardItem};
use teloxide_core::types::{InlineKeyboardButton, InlineKeyboardMarkup, ParseMode};

use crate::dialect::{TEXT_LIMIT, TelegramHtml, linkable};
use crate::send::Written;

/// `callback_data` holds 64 bytes, and one goes between the id and the value.
pub(crate) const ACTION_BYTES: usize = 63;
/// Telegram publishes no limit. Its users report that buttons past this are dropped.
const MAX_BUTTONS: usize = 100;
/// Labels are cut short on a phone beyond this.
const ROW: usize = 3;

pub(crate) fn write(card: &Card) -> PlatformResult<Written> {
    let mut body = Card::new(&card.title);
    let mut rows: Vec<Vec<InlineKeyboardButton>> = Vec::new();
    let (mut picture, mut in_row) = (None, false);
    for item in &card.items {
        let key = match item {
            CardItem::Button(button) => Some(callback(&button.label, &button.id, button.value.as_deref())?),
            CardItem::Link { label, url } => linkable(url).map(|url| InlineKeyboardButton::url(label, url)),
            _ => None,
        };
        let after_key = std::mem::replace(&mut in_row, key.is_some());
        match (key, item) {
            (Some(key), _) => match rows.last_mut().filter(|row| after_key && row.len() < ROW) {
                Some(row) => row.push(key),
                None => rows.push(vec![key]),
            },
            (None, CardItem::Select(select)) => {
                body.items.push(CardItem::Text(Card::new(&select.label).to_markdown()));
                for option in &select.options {
                    rows.push(vec![callback(&option.label, &select.id, Some(&option.value))?]);
                }
            }
            (None, _) => {
                if let (None, CardItem::Image { url, .. }) = (&picture, item) {
                    picture = linkable(url).map(String::from);
                }
                body.items.push(item.clone());
            }
        }
    }

    // A keyboard needs a message, so a card of nothing but buttons names them.
    let markdown =
        Some(body.to_markdown()).filter(|text| !text.trim().is_empty()).unwrap_or_else(|| card.to_markdown());
    let text = Document::parse(&markdown).render(&TelegramHtml, Options::default());
    if TelegramHtml.measure(&text, TEXT_LIMIT.unit) > TEXT_LIMIT.max || rows.iter().flatten().count() > MAX_BUTTONS {
        return Err(Failure::TooLong.because("the card does not fit one Telegram message"));
    }
    let keyboard = (!rows.is_empty()).then(|| InlineKeyboardMarkup::new(rows));
    Ok(Written { text, parse_mode: Some(ParseMode::Html), keyboard, picture })
}

fn callback(label: &str, id: &str, value: Option<&str>) -> PlatformResult<InlineKeyboardButton> {
    Ok(InlineKeyboardButton::callback(label, pack_action(id, value)?))
}

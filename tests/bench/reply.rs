//! Seeded Markdown replies, and what must be left of them on any platform.

use fastrand::Rng;

const SCRIPTS: [&str; 6] = [
    "the server keeps each message until its answer has been delivered and then moves on to another thread",
    "a quick review found two slow queries, one missing index and several retries that nobody had noticed",
    "größere Änderungen müssen früh geprüft werden, déjà vu à côté, mañana será más fácil",
    "сервер хранит каждое сообщение пока ответ не будет доставлен полностью",
    "服务器 保存 每条 消息 直到 回复 送达 メッセージ を 保存 します 🎉",
    "يحفظ الخادم كل رسالة حتى يصل الرد सर्वर हर संदेश रखता है",
];
/// Words of the markup, which a platform may drop, or repeat where it splits a table or a block of code.
const MARKUP: [&str; 6] = ["rust", "https", "example", "com", "Item", "Note"];

/// The words with which every reply starts and ends. Each is followed by the number of its question and a `z`.
pub const FIRST: &str = "Answer";
pub const LAST: &str = "Finis";
const QUESTION: &str = "Question ";

/// What a person writes.
pub fn question(id: usize) -> String {
    format!("{QUESTION}{id}: what should I know?")
}

/// The numbers of the questions in a prompt, newest first.
pub fn questions(prompt: &str) -> impl Iterator<Item = usize> {
    prompt.rmatch_indices(QUESTION).filter_map(|(at, _)| prompt[at + QUESTION.len()..].split_once(':')?.0.parse().ok())
}

/// The number that follows [`FIRST`] or [`LAST`] in a text.
pub fn marked(text: &str, word: &str) -> Option<usize> {
    text.split_once(word)?.1.split_once('z')?.0.parse().ok()
}

/// What stands between those words: about this many bytes.
pub fn markdown(seed: u64, bytes: usize) -> String {
    let (mut rng, mut text) = (Rng::with_seed(seed), String::new());
    let script: Vec<_> = SCRIPTS[seed as usize % SCRIPTS.len()].split(' ').collect();
    let mut kinds = Rng::with_seed(!seed);
    let mut words = |count: usize| (0..count).map(|_| script[rng.usize(..script.len())]).collect::<Vec<_>>().join(" ");
    loop {
        let block = match kinds.u8(..7) {
            0 => format!("## {}", words(3)),
            1 => format!("- {}\n- **{}** {}\n- {}", words(5), words(1), words(4), words(6)),
            2 => {
                format!("| Item | Note |\n|---|---|\n| {} | {} |\n| {} | {} |", words(1), words(3), words(2), words(2))
            }
            3 => format!("```rust\nlet text = \"{}\";\nsend(&text, {})?;\n```", words(4), kinds.u16(..)),
            4 => format!("> {} [{}](https://example.com) {}", words(6), words(2), words(3)),
            _ => format!("{} **{}** {} `{}` {}.", words(10), words(2), words(8), words(1), words(9)),
        };
        if text.len() + block.len() > bytes {
            break;
        }
        text.extend([&block, "\n\n"]);
    }
    while text.len() < bytes {
        text.extend([&words(1), " "]);
    }
    text + "end."
}

/// The letters and digits of a text, which no conversion or splitting may change.
pub fn essence(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !MARKUP.contains(word)).collect()
}

/// Cuts a text into this many pieces, as a model would stream it.
pub fn deltas(text: &str, count: usize) -> Vec<&str> {
    let edge = |piece: usize| text.floor_char_boundary(text.len() * piece / count);
    (0..count).map(|piece| &text[edge(piece)..edge(piece + 1)]).collect()
}

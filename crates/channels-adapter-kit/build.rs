//! Writes the emoji as lines of text. The library's own tables are 800 kB of pointers, which every start would fix up
//! and keep in memory.

use emojis::{Emoji, SkinTone};

const TONES: [SkinTone; 5] =
    [SkinTone::Light, SkinTone::MediumLight, SkinTone::Medium, SkinTone::MediumDark, SkinTone::Dark];

fn lines(base: &Emoji) -> impl Iterator<Item = String> {
    let codes = base.shortcodes().collect::<Vec<_>>().join(" ");
    base.skin_tones().map_or(vec![base], Iterator::collect).into_iter().map(move |emoji| {
        let tone = TONES.iter().position(|&tone| emoji.skin_tone() == Some(tone)).map_or(0, |at| at + 1);
        format!("{emoji}\t{tone}\t{}\t{codes}\n", base.name())
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let path = std::path::Path::new(&std::env::var("OUT_DIR")?).join("emoji.tsv");
    Ok(std::fs::write(path, emojis::iter().flat_map(lines).collect::<String>())?)
}

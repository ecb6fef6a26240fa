//! An adapter's name, in each of its spellings.

use std::path::{Path, PathBuf};

use heck::{ToShoutySnakeCase, ToTitleCase};

use super::{TEMPLATES, files_under, read};
use crate::Result;

const LONGEST: usize = 32;
/// Rust's keywords, and the crates and types that every program can name.
const RESERVED: &str = "abstract alloc as async await become box break const continue core crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self send \
    static std struct super sync test trait true try type typeof unsafe unsized use virtual where while yield";

#[derive(Debug)]
pub struct Name {
    kind: String,
    title: String,
}

impl Name {
    /// A name that is well formed, and that nothing in the workspace has. `title` is how people write it.
    pub fn new(root: &Path, name: &str, title: Option<&str>) -> Result<Self> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.split('-').all(is_word) || name.len() > LONGEST
        {
            return Err(format!(
                "{name:?} cannot name an adapter: use at most {LONGEST} lower-case letters, digits and single hyphens, \
                 starting with a letter, such as rocket-chat"
            )
            .into());
        }
        let title = title.map_or_else(|| name.to_title_case(), str::to_owned);
        if !title.replace(' ', "").eq_ignore_ascii_case(&name.replace('-', "")) {
            return Err(
                format!("{title:?} cannot name an adapter: a title is the name with capitals and spaces").into()
            );
        }
        let name = Self { kind: name.to_owned(), title };
        match name.owner(root)? {
            Some(owner) => Err(format!("the name {} is taken by {owner}", name.kind).into()),
            None => Ok(name),
        }
    }

    fn owner(&self, root: &Path) -> Result<Option<String>> {
        if RESERVED.split(' ').any(|word| word == self.kind) {
            return Ok(Some("Rust itself".to_owned()));
        }
        let places = [Path::new("crates").join(self.package()), self.page()];
        if let Some(place) = places.iter().find(|place| root.join(place).exists()) {
            return Ok(Some(place.display().to_string()));
        }
        // It becomes a feature, a module and a type of the facade, which also exports all of the core.
        let (module, type_name) = (self.module(), self.type_name());
        for file in ["channels-agent/Cargo.toml", "channels-agent/src/lib.rs", "channels-core/src/lib.rs"] {
            if has_word(&read(&root.join("crates").join(file))?, &[&self.kind, &module, &type_name]) {
                return Ok(Some(format!("a name in crates/{file}")));
            }
        }
        let templates = root.join(TEMPLATES);
        for file in files_under(&templates)?.iter().filter(|file| file.extension().is_some_and(|kind| kind == "rs")) {
            if type_name != "AcmeChat" && has_word(&read(&templates.join(file))?, &[&type_name]) {
                return Ok(Some(format!("the type {type_name}, which an adapter uses")));
            }
        }
        Ok(None)
    }

    pub fn feature(&self) -> &str {
        &self.kind
    }

    pub fn package(&self) -> String {
        format!("channels-adapter-{}", self.kind)
    }

    pub fn page(&self) -> PathBuf {
        Path::new("docs").join(format!("{}.md", self.kind))
    }

    pub fn module(&self) -> String {
        self.kind.replace('-', "_")
    }

    fn type_name(&self) -> String {
        let joined = self.title.replace(' ', "");
        joined[..1].to_ascii_uppercase() + &joined[1..]
    }

    /// The templates are valid Rust for a platform named Acme Chat.
    pub fn fill(&self, template: &str) -> String {
        template
            .replace("acme-chat", &self.kind)
            .replace("acme_chat", &self.module())
            .replace("AcmeChat", &self.type_name())
            .replace("ACME_CHAT", &self.kind.to_shouty_snake_case())
            .replace("Acme Chat", &self.title)
    }
}

/// Whether one of the words is an identifier or a key of Rust or TOML, outside comments and strings.
fn has_word(code: &str, words: &[&str]) -> bool {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with(['/', '#']));
    let mut found = lines
        .flat_map(|line| line.split('"').step_by(2))
        .flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-'));
    found.any(|word| words.contains(&word))
}

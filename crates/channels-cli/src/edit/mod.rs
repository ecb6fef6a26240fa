//! Changing the user's files, and keeping all that is not ours to change.

mod dotenv;
mod toml;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use channels_agent::Result;
use tempfile::NamedTempFile;

pub use self::toml::with_values;

const BOM: &str = "\u{feff}";
const IGNORED: [&str; 2] = [".env", "channels.db*"];

/// A text file, or the place for a new one.
pub struct TextFile {
    path: PathBuf,
    /// With `\n` for line ends, and no byte order mark.
    pub text: String,
    bom: &'static str,
    line_end: &'static str,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        let raw = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            raw => raw.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        };
        Ok(Self {
            // A link stays a link.
            path: path.canonicalize().or_else(|_| std::path::absolute(path))?,
            text: crate::config::plain_text(&raw),
            bom: if raw.starts_with(BOM) { BOM } else { "" },
            line_end: ["\r\n", "\r"].into_iter().find(|end| raw.contains(end)).unwrap_or("\n"),
        })
    }

    /// A private file beside it, which also shows that it can be replaced.
    pub fn draft(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path)).map_err(|error| self.unwritable(error))
    }

    fn unwritable(&self, error: std::io::Error) -> channels_agent::Error {
        format!("cannot write {}: {}", self.path.display(), error.kind()).into()
    }

    /// Replaces the file in one step, so that a crash or a full disk leaves the old one.
    fn replace(&self, text: &str, is_private: bool) -> Result<()> {
        let mut draft = self.draft()?;
        let write = || {
            write!(draft, "{}{}", self.bom, text.replace('\n', self.line_end))?;
            if !is_private {
                // A new one gets the mode that the user's other files get.
                let old = std::fs::OpenOptions::new().append(true).create(true).open(&self.path)?;
                draft.as_file().set_permissions(old.metadata()?.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.persist(&self.path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| self.unwritable(error))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        if text == self.text { Ok(()) } else { self.replace(text, false) }
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

/// Sets variables in the folder's `.env`, which is then private and known to `.gitignore`.
pub fn set_variables<'a>(folder: &Path, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let file = TextFile::read(&folder.join(".env"))?;
    let mut text = file.text.clone();
    for (name, value) in variables {
        text = dotenv::with_variable(&text, name, value)?;
    }
    file.replace(&text, true)?;

    let file = TextFile::read(&folder.join(".gitignore"))?;
    let mut text = file.text.clone();
    for pattern in IGNORED.into_iter().filter(|pattern| !file.text.lines().any(|line| line.trim_end() == *pattern)) {
        end_line(&mut text);
        text.extend([pattern, "\n"]);
    }
    file.write(&text)
}

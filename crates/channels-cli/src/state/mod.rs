//! `channels state`: backing a store up, and moving it to another.

mod file;
mod line;

use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use channels_agent::state::Export;
use channels_agent::{Env, Result, StateAdapter, export_state, open_state};
use futures_util::TryStreamExt;
use tempfile::NamedTempFile;

use crate::{Failure, config};
use file::Reader;

/// An import is written about this many bytes at a time.
const BATCH_BYTES: usize = 1 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write all that the store holds to a new, private file; servers may go on running
    Export(Options),
    /// Fill an empty store from an export, before any server uses it
    Import(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// The export [default: standard output or input]
    file: Option<PathBuf>,
    /// The store, in place of a settings file
    #[arg(long)]
    url: Option<String>,
}

pub async fn run(command: &Command, settings: Option<&Path>, was_named: bool, env: &Env) -> Result<(), Failure> {
    let (Command::Export(options) | Command::Import(options)) = command;
    let url = match &options.url {
        Some(_) if was_named => return Err(Failure::Mistake("--url cannot be used with --config".to_owned())),
        Some(url) => url.clone(),
        None => config::state_url(settings, env)?,
    };
    let file = options.file.as_deref().filter(|file| *file != Path::new("-"));
    let (done, items) = match command {
        Command::Export(_) => ("Exported", export(&url, file).await?),
        Command::Import(_) => ("Imported", import(&url, file).await?),
    };
    let _ = writeln!(std::io::stderr(), "{done} {items} items.");
    Ok(())
}

fn stopped(error: impl ToString) -> Failure {
    Failure::Stopped(error.to_string())
}

async fn export(url: &str, file: Option<&Path>) -> Result<u64, Failure> {
    // It could be the last good backup, or the store itself.
    if let Some(file) = file.filter(|file| file.symlink_metadata().is_ok()) {
        return Err(Failure::Mistake(format!("{} exists already; choose a new name", file.display())));
    }
    let export = export_state(url).await.map_err(stopped)?;
    let written = match file {
        Some(file) => save(export, file).await,
        None => file::write(export, std::io::stdout()).await,
    };
    written.map_err(|error| stopped(format!("the export failed: {error}")))
}

/// The file gets its name only once it is whole and on disk.
async fn save(export: Export, path: &Path) -> Result<u64> {
    let path = std::path::absolute(path)?;
    let mut partial = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    let items = file::write(export, &mut partial).await?;
    partial.as_file().sync_all()?;
    partial.persist_noclobber(&path)?;
    Ok(items)
}

async fn import(url: &str, path: Option<&Path>) -> Result<u64, Failure> {
    let name = path.map_or("standard input".into(), Path::to_string_lossy);
    let (file, total) =
        check(path).map_err(|why| Failure::Mistake(format!("cannot import {name}: {why}. Nothing was written")))?;
    let store = open_state(url).await.map_err(stopped)?;
    if store.export().await.map_err(stopped)?.try_next().await.map_err(stopped)?.is_some() {
        return Err(Failure::Mistake("the store is not empty; import into a new one. Nothing was written".into()));
    }
    let mut written = 0;
    copy(&file, &*store, &mut written).await.map_err(|why| {
        stopped(format!(
            "the import failed after {written} of {total} items: {why}. The store is incomplete, so do not serve \
             from it: delete it, and import again"
        ))
    })?;
    Ok(written)
}

/// Reads the whole export once and counts its items, so that a bad one is refused before the store is touched.
fn check(path: Option<&Path>) -> Result<(File, u64)> {
    let file = match path.map(File::open).transpose()? {
        Some(file) if file.metadata()?.is_file() => file,
        Some(pipe) => spool(pipe)?,
        None => spool(std::io::stdin())?,
    };
    let (mut reader, mut items) = (from_start(&file)?, 0);
    while reader.next()?.is_some() {
        items += 1;
    }
    Ok((file, items))
}

/// Copies what can be read only once into a private file with no name.
fn spool(mut pipe: impl Read) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut pipe, &mut file)?;
    Ok(file)
}

fn from_start(mut file: &File) -> Result<Reader<BufReader<&File>>> {
    file.rewind()?;
    Reader::new(BufReader::with_capacity(1 << 16, file))
}

async fn copy(file: &File, store: &dyn StateAdapter, written: &mut u64) -> Result<()> {
    let (mut reader, mut batch, mut bytes) = (from_start(file)?, Vec::new(), 0);
    loop {
        let item = reader.next()?;
        let is_end = item.is_none();
        bytes += item.as_ref().map_or(0, |item| item.size());
        batch.extend(item);
        if is_end || bytes >= BATCH_BYTES {
            let count = batch.len() as u64;
            store.import(std::mem::take(&mut batch)).await?;
            (*written, bytes) = (*written + count, 0);
        }
        if is_end {
            return Ok(());
        }
    }
}

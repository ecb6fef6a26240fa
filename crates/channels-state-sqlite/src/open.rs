//! Opening the file: the lock, the format and the connection's settings.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use channels_core::{ConfigError, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::SqliteOptions;
use crate::db::{Db, Sql};
use crate::leases::Leases;

/// These two repeat the head of `schema.sql`.
const APPLICATION_ID: i64 = 0x4368_6e6c;
const FORMAT: i64 = 1;

const FOREIGN: &str = "it is not a Channels store, and was left unchanged. Choose another path";

/// `fullfsync` is for macOS, where a plain sync stops at the drive's cache. The log shrinks again after a large write.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA cache_size = -1024;
    PRAGMA temp_store = MEMORY;
    PRAGMA secure_delete = ON;
    PRAGMA foreign_keys = OFF;
";

/// The right to be the file's one server.
#[derive(Debug)]
pub struct FileLock(File);

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the descriptor.
        let _ = self.0.unlock();
    }
}

pub fn error(path: &Path, why: impl std::fmt::Display) -> ConfigError {
    ConfigError::new(format!("cannot open the store {}: {why}", path.display()))
}

pub fn path_in(url: &str) -> Result<&Path, ConfigError> {
    let parts = url.trim().split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("sqlite"));
    // The URL is not repeated, since one meant for another store may hold a password.
    match parts.map(|(_, path)| path) {
        None | Some("") => Err(ConfigError::new("a SQLite URL is sqlite://relative/path or sqlite:///absolute/path")),
        Some(":memory:") => Err(ConfigError::new("the SQLite store needs a file, such as sqlite://channels.db")),
        Some(path) if path.contains('?') => Err(ConfigError::new("a SQLite URL takes no options after `?`")),
        Some(path) => Ok(Path::new(path)),
    }
}

pub fn open(path: &Path, options: &SqliteOptions) -> Result<(Db, FileLock)> {
    let path = create(path)?;
    let lock = lock(&path)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(&path, flags)?;

    // Closing a refused file must not fold its log into it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let is_new = is_new(&connection)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    #[cfg(unix)]
    if is_new {
        // It may have been made for us, empty. SQLite gives its other files the same mode.
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }

    // Otherwise a statement may be planned again whenever its parameters change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(96);
    connection.execute_batch(SETTINGS)?;
    let transaction = connection.transaction()?;
    if is_new {
        transaction.execute_batch(include_str!("schema.sql"))?;
    }
    let sql = "UPDATE opened SET generation = generation + 1 RETURNING generation";
    let generation = transaction.query_row(sql, [], |row| row.get(0))?;
    transaction.commit()?;
    if let Some(max_bytes) = options.max_bytes {
        let page_size: u32 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let pages = u32::try_from(max_bytes / u64::from(page_size)).unwrap_or(u32::MAX);
        connection.pragma_update(None, "max_page_count", pages.max(1))?;
    }
    Ok((Db { sql: Sql(connection), leases: Leases::new(generation), unindexed: 0, has_forgotten: false }, lock))
}

/// A read-only connection whose transaction has begun. It takes no lock of ours, and makes no store.
pub fn snapshot(path: &Path) -> Result<Sql> {
    if !path.is_file() {
        return Err("there is no such file".into());
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path.canonicalize()?, flags)?;
    connection.execute_batch("BEGIN")?;
    if is_new(&connection)? { Err(FOREIGN.into()) } else { Ok(Sql(connection)) }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Makes the file if it is missing, and gives its real path, so that every name for it leads to the same lock.
fn create(path: &Path) -> Result<PathBuf> {
    if path.is_dir() {
        return Err("it is a folder. Name a file in it".into());
    }
    // An existing file is not opened: closing it would drop the locks that SQLite holds on it in this process.
    match private().create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err("its folder does not exist".into()),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(path.canonicalize()?),
    }
}

fn lock(path: &Path) -> Result<FileLock> {
    let file = private().create(true).truncate(false).open(path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(FileLock(file)),
        Err(TryLockError::WouldBlock) => Err(
            "another server is using it, and a SQLite file serves one at a time. Stop that one, or choose another file"
                .into(),
        ),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

pub fn is_locked(path: &Path) -> bool {
    let file = path.canonicalize().and_then(|path| File::open(path.with_added_extension("lock")));
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Whether the file holds nothing yet. It is an error if it holds anything but a store that we can read.
fn is_new(connection: &Connection) -> Result<bool> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match connection.query_row(sql, [], |row| <(i64, i64, i64)>::try_from(row)) {
        Ok((0, 0, 0)) => Ok(true),
        Ok((APPLICATION_ID, FORMAT, _)) => Ok(false),
        Ok((APPLICATION_ID, format, _)) if format > FORMAT => {
            Err(format!("a newer release wrote it (format {format}; this one reads {FORMAT}). Upgrade Channels").into())
        }
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error.into()),
        _ => Err(FOREIGN.into()),
    }
}

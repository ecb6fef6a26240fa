//! Setting up the schema, and refusing one that is not ours to use.

use channels_core::Result;
use tokio_postgres::{Client, GenericClient};

/// Step `n` leads from format `n` to the next. A released step never changes.
const MIGRATIONS: [&str; 1] = [concat!(
    "CREATE TABLE channels_format AS SELECT 0 AS version, gen_random_uuid()::text AS bus;",
    include_str!("sql/tables.sql"),
    include_str!("sql/leasing.sql"),
    include_str!("sql/traces.sql"),
    include_str!("sql/writing.sql"),
    include_str!("sql/upkeep.sql"),
)];

/// Brings the schema to this release's format, in one transaction, while other instances wait their turn.
pub async fn migrate(client: &mut Client, schema: &str) -> Result<()> {
    if format(client, schema).await? == Some(MIGRATIONS.len()) {
        return Ok(());
    }
    let transaction = client.transaction().await?;
    // An instance that freezes here must not keep the others from starting.
    let lock = format!(
        "SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '10s';
         SELECT pg_advisory_xact_lock(hashtext('channels {schema}'))"
    );
    transaction.batch_execute(&lock).await?;
    let found = format(&transaction, schema).await?;
    // Even with IF NOT EXISTS it would need a right that the owner of an existing schema may lack.
    if found.is_none() {
        transaction.batch_execute(&format!("CREATE SCHEMA \"{schema}\"")).await?;
    }
    for step in MIGRATIONS.iter().skip(found.unwrap_or(0)) {
        transaction.batch_execute(step).await?;
    }
    transaction.batch_execute(&format!("UPDATE channels_format SET version = {}", MIGRATIONS.len())).await?;
    Ok(transaction.commit().await?)
}

/// Checks that there is a store to read, and changes nothing.
pub async fn expect(client: &Client, schema: &str) -> Result<()> {
    match format(client, schema).await? {
        None | Some(0) => Err(format!("there is no store in the schema {schema}").into()),
        Some(_) => Ok(()),
    }
}

/// `None` if there is no such schema, and 0 if it is empty.
async fn format(client: &impl GenericClient, schema: &str) -> Result<Option<usize>> {
    let sql = "SELECT bool_or(relname = 'channels_format') FROM pg_namespace n
               LEFT JOIN pg_class ON relnamespace = n.oid WHERE nspname = $1 GROUP BY n.oid";
    let Some(row) = client.query_opt(sql, &[&schema]).await? else { return Ok(None) };
    let Some(is_ours) = row.try_get::<_, Option<bool>>(0)? else { return Ok(Some(0)) };
    if !is_ours {
        return Err(format!("the schema {schema} holds other tables, and was left unchanged. Add ?schema=NAME").into());
    }
    let row = client.query_one(&format!("SELECT version FROM \"{schema}\".channels_format"), &[]).await?;
    let (found, known) = (usize::try_from(row.try_get::<_, i32>(0)?)?, MIGRATIONS.len());
    if found > known {
        return Err(
            format!("a newer release wrote it (format {found}; this one reads {known}). Upgrade Channels").into()
        );
    }
    Ok(Some(found))
}

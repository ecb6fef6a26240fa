//! One variable in the text of a `.env` file. dotenvy decides where each entry ends, as it does when reading.

use channels_agent::Result;

/// The text with every entry for `name` changed where it stands, or with one added.
pub fn with_variable(text: &str, name: &str, value: &str) -> Result<String> {
    let quoted = quote(value).ok_or_else(|| format!("{name} holds a carriage return, which .env cannot keep"))?;
    let (mut edited, mut entry, mut is_there) = (String::new(), String::new(), false);
    for line in text.split_inclusive('\n') {
        entry.push_str(line);
        match parse(&entry) {
            // A quoted value goes on in the next line.
            Err(_) => continue,
            Ok(Some((key, old))) if key.eq_ignore_ascii_case(name) => {
                let (start, _) = entry.split_once('=').unwrap_or_default();
                edited.extend([
                    start,
                    "=",
                    if quoted.is_empty() { "''" } else { &quoted },
                    comment(&entry, &old),
                    "\n",
                ]);
                is_there = true;
            }
            Ok(_) => edited.push_str(&entry),
        }
        entry.clear();
    }
    if !entry.is_empty() {
        return Err(".env is not valid; `channels check` names the line".into());
    }
    if !is_there && !value.is_empty() {
        super::end_line(&mut edited);
        edited.extend([name, "=", &quoted, "\n"]);
    }
    Ok(edited)
}

fn parse(entry: &str) -> dotenvy::Result<Option<(String, String)>> {
    dotenvy::from_read_iter(format!("{entry}\n").as_bytes()).next().transpose()
}

/// What follows the value: from the first ` #` before which the entry reads the same.
fn comment<'a>(entry: &'a str, value: &str) -> &'a str {
    let heads = entry.match_indices('#').map(|(at, _)| &entry[..at]).filter(|head| head.ends_with([' ', '\t']));
    let mut heads = heads.filter(|head| parse(head).ok().flatten().is_some_and(|(_, read)| read == value));
    heads.next().map_or("", |head| entry[head.trim_end().len()..].trim_end())
}

fn quote(value: &str) -> Option<String> {
    if value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:/+=@".contains(c)) {
        return Some(value.to_owned());
    }
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$").replace('\n', "\\n");
    (!value.contains('\r')).then(|| format!("\"{escaped}\""))
}

//! An email's headers as they were received. Only these show a header's repeats and their order for certain.

/// Names in lower case and unfolded values, from the top down.
pub struct Original(Vec<(String, String)>);

impl Original {
    /// Reads the start of a message. `None` if the headers do not end within it.
    pub fn parse(start: &[u8]) -> Option<Self> {
        let mut fields: Vec<(String, String)> = Vec::new();
        for line in start.split_inclusive(|byte| *byte == b'\n') {
            let line = String::from_utf8_lossy(line);
            if matches!(&*line, "\n" | "\r\n") {
                return Some(Self(fields));
            }
            let line = line.trim_end_matches(['\r', '\n']);
            if line.starts_with([' ', '\t']) {
                fields.last_mut()?.1.push_str(line);
            } else {
                let (name, value) = line.split_once(':').unwrap_or((line, ""));
                fields.push((name.trim_end().to_ascii_lowercase(), value.to_owned()));
            }
        }
        None
    }

    /// The values of the header with this name in lower case.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

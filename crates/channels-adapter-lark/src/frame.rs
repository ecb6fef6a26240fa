//! What goes over a long connection.

use channels_core::Bytes;

pub(crate) const CONTROL: i32 = 0;
pub(crate) const DATA: i32 = 1;

/// Lark's `pbbp2.Frame`. Its SDK refuses one that leaves out a required zero.
#[derive(Clone, prost::Message)]
pub(crate) struct Frame {
    #[prost(uint64, required, tag = "1")]
    pub sequence: u64,
    #[prost(uint64, required, tag = "2")]
    pub log_id: u64,
    #[prost(int32, required, tag = "3")]
    pub service: i32,
    #[prost(int32, required, tag = "4")]
    pub method: i32,
    #[prost(message, repeated, tag = "5")]
    pub headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    pub payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    pub payload_type: Option<String>,
    #[prost(bytes = "bytes", tag = "8")]
    pub payload: Bytes,
    #[prost(string, optional, tag = "9")]
    pub new_log_id: Option<String>,
}

#[derive(Clone, prost::Message)]
pub(crate) struct Header {
    #[prost(string, required, tag = "1")]
    pub key: String,
    #[prost(string, required, tag = "2")]
    pub value: String,
}

impl Frame {
    pub fn new(service: i32, method: i32, headers: &[(&str, &str)]) -> Self {
        let headers = headers.iter().map(|(key, value)| Header { key: (*key).into(), value: (*value).into() });
        Self { service, method, headers: headers.collect(), ..Self::default() }
    }

    pub fn header(&self, key: &str) -> &str {
        self.headers.iter().find(|header| header.key == key).map_or("", |header| &header.value)
    }

    pub fn bytes(&self) -> Bytes {
        prost::Message::encode_to_vec(self).into()
    }

    pub fn read(bytes: Bytes) -> Option<Self> {
        prost::Message::decode(bytes).ok()
    }
}

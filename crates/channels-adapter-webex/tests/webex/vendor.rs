//! Cisco's own SDK against the fake.

use channels_core::File;

use crate::support::*;

#[tokio::test]
#[ignore = "needs CHANNELS_PYTHON"]
async fn ciscos_sdk_reads_the_fakes_webhook_and_answers_through_it() {
    let fake = FakeWebex::start(false).await.unwrap();
    let request = fake::signed(&fake.write(0, "Hello", Some(&File::new("a.txt", "text/plain", "a"))));
    let mut python = std::process::Command::new(std::env::var("CHANNELS_PYTHON").unwrap());
    python.args(["-c", include_str!("vendor.py"), fake.server.url(), fake::TOKEN, fake::SECRET]);
    python.args([request.header("x-spark-signature").unwrap(), std::str::from_utf8(&request.body).unwrap()]);
    let output = tokio::task::spawn_blocking(move || python.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let [reply] = fake.replies(0).try_into().unwrap();
    assert_eq!((reply.string("markdown"), reply.string("parentId")), ("Helper Bot Hello, edited", "m1"));
}

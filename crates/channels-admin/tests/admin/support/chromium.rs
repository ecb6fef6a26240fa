//! Headless Chromium, through the chromedriver on `PATH`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::until;

pub struct Chromium {
    pub page: Client,
    /// Where downloads go.
    pub folder: TempDir,
    _driver: Driver,
}

/// Leads a process group, which takes the browser with it.
struct Driver(Child);

impl Drop for Driver {
    fn drop(&mut self) {
        Command::new("sh").args(["-c", &format!("kill -KILL -{}", self.0.id())]).status().unwrap();
        self.0.wait().unwrap();
    }
}

impl Chromium {
    pub async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", folder.path()).stdout(Stdio::piped()).process_group(0);
        let mut driver = Driver(command.spawn().unwrap());
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        // It opens only this test's own servers, and its sandbox would refuse root.
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --disable-component-update \
            --window-size=1280,900";
        let args: Vec<_> = flags.split_whitespace().collect();
        let options = json!({ "args": args, "prefs": { "download.default_directory": folder.path() } });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        Self { page: builder.connect(&format!("http://127.0.0.1:{port}")).await.unwrap(), folder, _driver: driver }
    }

    pub async fn run(&self, script: &str, argument: impl Into<Value>) -> Value {
        self.page.execute(script, vec![argument.into()]).await.unwrap()
    }

    /// Clicks with the mouse, until a click arrives: one is lost if the page draws its target anew in the middle.
    pub async fn click(&self, target: &str) {
        // Left to itself, chromedriver never reaches a link that is scrolled off the top of a transcript.
        let aim = "const [selector] = arguments;
            document.querySelector(selector)?.scrollIntoView({ block: 'center' });
            window.hasMissed = true;
            addEventListener('click', ({ target }) => (hasMissed &&= !target.closest(selector)), { capture: true, once: true })";
        let selector = css(target);
        let click = async || {
            self.run(aim, &*selector).await;
            let clicked = self.page.find(Locator::Css(&selector)).await.ok()?.click().await;
            clicked.inspect_err(|error| println!("cannot click {target} yet: {error}")).ok()?;
            (self.run("return window.hasMissed", ()).await != true).then_some(())
        };
        until(&format!("a click on {target}"), click).await;
    }

    /// Types into a field, and presses Enter.
    pub async fn enter(&self, target: &str, text: &str) {
        self.click(target).await;
        let field = self.page.active_element().await.unwrap();
        field.clear().await.unwrap();
        field.send_keys(&format!("{text}\u{e007}")).await.unwrap();
    }

    /// Waits until a reader can see this text in the target.
    pub async fn sees(&self, target: &str, text: &str) {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .filter((node) => node.checkVisibility()).map((node) => node.innerText).join('\\n')";
        let shows = async || self.run(script, css(target)).await.as_str()?.contains(text).then_some(());
        until(&format!("{text:?} in {target}"), shows).await;
    }

    pub async fn count(&self, target: &str) -> usize {
        self.page.find_all(Locator::Css(&css(target))).await.unwrap().len()
    }
}

/// A selector, in which `@name` is a test id.
fn css(target: &str) -> String {
    let expand = |part: &str| part.strip_prefix('@').map_or(part.to_owned(), |id| format!("[data-testid='{id}']"));
    target.split(' ').map(expand).collect::<Vec<_>>().join(" ")
}

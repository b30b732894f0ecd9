//! Headless Chromium, steered by `fantoccini` through the `chromedriver` on the `PATH`.

use std::path::Path;
use std::process::Stdio;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::wd::{Capabilities, WebDriverCompatibleCommand};
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use url::{ParseError, Url};

const FLAGS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // Over a pipe, the browser ends with its driver, also when a test panics.
    "--remote-debugging-pipe",
];

const MOST_TABS: usize = 30;

pub struct Browser {
    client: Client,
    _driver: Child,
    _profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let mut command = Command::new("chromedriver");
        command
            .arg("--port=0")
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let mut driver = command.spawn().expect("cannot start chromedriver");
        let url = format!("http://127.0.0.1:{}", port_of(&mut driver).await);

        let profile = TempDir::new().expect("cannot make a temporary folder");
        let mut args = Vec::from_iter(FLAGS.iter().map(ToString::to_string));
        args.push(format!("--user-data-dir={}", profile.path().display()));
        if is_root().await {
            args.push("--no-sandbox".into());
        }
        let capabilities = Capabilities::from_iter([
            ("goog:chromeOptions".into(), json!({"args": args})),
            ("goog:loggingPrefs".into(), json!({"browser": "ALL"})),
            ("timeouts".into(), json!({"implicit": 30_000})),
        ]);
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client = builder.capabilities(capabilities).connect(&url).await;
        Self {
            client: client.expect("cannot start Chromium"),
            _driver: driver,
            _profile: profile,
        }
    }

    pub async fn open(&self, url: &str) {
        self.client.goto(url).await.expect(url);
    }

    pub async fn back(&self) {
        self.client.back().await.expect("cannot go back");
    }

    pub async fn reload(&self) {
        self.client.refresh().await.expect("cannot reload");
    }

    /// Clicks the link or button that says this, once there is one.
    pub async fn click(&self, text: &str) {
        let xpath = format!("(//a|//button)[contains(., '{text}')]");
        self.find(&xpath).await.click().await.expect(text);
    }

    /// Tabs to the link that says this, and presses Enter.
    pub async fn reach_by_keyboard(&self, text: &str) {
        let has_focus =
            format!("document.querySelector('a:focus-visible')?.text.includes('{text}')");
        for _ in 0..MOST_TABS {
            self.press(Key::Tab).await;
            if self.evaluate(&has_focus).await == true {
                return self.press(Key::Enter).await;
            }
        }
        panic!("{MOST_TABS} tabs did not reach {text}");
    }

    async fn press(&self, key: Key) {
        let value = char::from(key);
        let stroke = KeyActions::new("keyboard".into())
            .then(KeyAction::Down { value })
            .then(KeyAction::Up { value });
        let pressed = self.client.perform_actions(stroke).await;
        pressed.expect("cannot press a key");
    }

    pub async fn fill(&self, field: &str, text: &str) {
        let input = self.find(&format!("//input[@name='{field}']")).await;
        input.clear().await.expect(field);
        input.send_keys(text).await.expect(field);
    }

    /// Waits for a page that says this.
    pub async fn expect(&self, text: &str) {
        self.find(&format!("//body[contains(., '{text}')]")).await;
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.client.execute(&script, vec![]).await.expect(&script)
    }

    pub async fn emulate(&self, width: u32, color_scheme: &str) {
        let screen =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen)
            .await;
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": color_scheme}]});
        self.devtools("Emulation.setEmulatedMedia", media).await;
    }

    /// Saves the whole page as a PNG.
    pub async fn photograph(&self, path: &Path) {
        let whole = json!({"captureBeyondViewport": true});
        let picture = self.devtools("Page.captureScreenshot", whole).await;
        let png = BASE64_STANDARD.decode(picture["data"].as_str().expect("no picture"));
        std::fs::write(path, png.expect("not base64")).expect("cannot save the picture");
    }

    /// What the console has said since the last call.
    pub async fn console(&self) -> String {
        let log = self.extension("se/log", json!({"type": "browser"})).await;
        log.to_string()
    }

    async fn find(&self, xpath: &str) -> Element {
        self.client.find(Locator::XPath(xpath)).await.expect(xpath)
    }

    async fn devtools(&self, name: &str, parameters: Value) -> Value {
        let call = json!({"cmd": name, "params": parameters});
        self.extension("goog/cdp/execute", call).await
    }

    async fn extension(&self, path: &'static str, body: Value) -> Value {
        let command = ExtensionCommand { path, body };
        self.client.issue_cmd(command).await.expect(path)
    }
}

/// A command that chromedriver adds to the WebDriver standard.
#[derive(Debug)]
struct ExtensionCommand {
    path: &'static str,
    body: Value,
}

impl WebDriverCompatibleCommand for ExtensionCommand {
    fn endpoint(&self, driver: &Url, session: Option<&str>) -> Result<Url, ParseError> {
        let session = session.expect("no session");
        driver.join(&format!("session/{session}/{}", self.path))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.body.to_string()))
    }
}

async fn port_of(driver: &mut Child) -> String {
    let mut lines = BufReader::new(driver.stdout.as_mut().expect("piped")).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        if let Some((_, port)) = line.split_once("successfully on port ") {
            return port.trim_end_matches('.').to_owned();
        }
    }
    panic!("chromedriver named no port");
}

/// Chromium refuses to run as root with its sandbox.
async fn is_root() -> bool {
    let id = Command::new("id").arg("-u").output().await;
    id.is_ok_and(|id| id.stdout == b"0\n")
}

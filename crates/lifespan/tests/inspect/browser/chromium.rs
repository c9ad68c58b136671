//! A headless Chromium, and its DevTools protocol over a pipe.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

/// A browser that has hung fails its test after this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// Chromium reads from descriptor 3 and writes to 4, and refuses root with its sandbox on.
const LAUNCH: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

pub struct Chromium {
    process: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    session: Option<Value>,
    next_id: u64,
}

impl Chromium {
    pub fn find() -> Option<PathBuf> {
        let path = env::var_os("PATH").filter(|_| cfg!(unix))?;
        let names = ["chromium", "chromium-browser", "google-chrome"];
        env::split_paths(&path)
            .flat_map(|folder| names.map(|name| folder.join(name)))
            .find(|program| program.is_file())
    }

    /// Starts it with one empty tab, which all later calls go to.
    pub fn start(program: &Path, profile: &Path) -> Self {
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(program)
            .args(["--headless", "--disable-gpu", "--disable-quic"])
            .args(["--no-first-run", "--disable-background-networking"])
            .args(["--disable-component-update", "--disable-sync"])
            .args(["--remote-debugging-pipe", "--no-startup-window"])
            .arg(format!("--user-data-dir={}", profile.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        thread::spawn(move || {
            let mut all = output.split(0).map_while(Result::ok);
            all.try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).ok()?).ok())
        });
        let mut browser = Self {
            commands: process.stdin.take().unwrap(),
            process,
            messages,
            session: None,
            next_id: 0,
        };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Page.enable", json!({}));
        browser
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut answer = self.wait_for(|message| message["id"] == id);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    /// Calls a method that leads to another document, and waits for that.
    #[track_caller]
    pub fn navigate(&mut self, method: &str, params: Value) {
        self.send(method, params);
        self.wait_for(|message| {
            message["method"] == "Page.loadEventFired"
                || message["params"]["type"] == "BackForwardCacheRestore"
        });
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        let mut command = json!({ "id": self.next_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        (self.commands.write_all(format!("{command}\0").as_bytes())).expect("Chromium has ended");
        self.next_id
    }

    /// An error in the page's scripts fails the test.
    #[track_caller]
    fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = (self.messages.recv_timeout(PATIENCE)).expect("Chromium does not answer");
            assert!(message["method"] != "Runtime.exceptionThrown", "{message}");
            if is_it(&message) {
                return message;
            }
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Asked, it ends its own processes too, and its end of the pipe closes.
        _ = (self.commands).write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0");
        while self.messages.recv_timeout(PATIENCE / 10).is_ok() {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

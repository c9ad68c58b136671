//! Opens a timeline page in a headless Chromium and runs a script in it.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Mutex, PoisonError},
};

use bevy_lifespan::Trace;
use serde_json::Value;

/// What the scripts use to act as a user would.
const HELPERS: &str = r#"
    const find = (selector) => document.querySelector(selector);
    const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
    const enter = (selector, value) => {
        find(selector).value = value;
        find(selector).dispatchEvent(new Event("input", { bubbles: true }));
    };
    const press = (key) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
    const pixels = (selector, color) => {
        const canvas = find(selector);
        const hex = getComputedStyle(canvas).getPropertyValue(color);
        const wanted = [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16));
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((_, at) => at % 4 == 0 && wanted.every((c, i) => data[at + i] == c)).length;
    };
"#;

fn chromium() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    env::split_paths(&path)
        .flat_map(|folder| names.map(|name| folder.join(name)))
        .find(|program| program.is_file())
}

/// Chromium refuses to start as root with its sandbox on.
#[cfg(unix)]
fn is_root(own_file: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own_file.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

/// What the function body `script` returns in the page of `trace`. `None` without a browser.
pub fn run_in_page(trace: &Trace, script: &str) -> Option<Value> {
    let Some(chromium) = chromium() else {
        assert!(env::var_os("CI").is_none(), "CI needs `chromium` on PATH");
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not `eprintln`, whose output a passing test hides.
        _ = writeln!(std::io::stderr(), "SKIPPED {test}: no `chromium` on PATH");
        return None;
    };
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("timeline.html");
    let mut html = Vec::new();
    trace.write_timeline(&mut html).unwrap();
    let driver = format!(
        "<script>{{ {HELPERS} let result;
         try {{ result = (() => {{ {script} }})(); }} catch (error) {{ result = error.stack; }}
         const json = JSON.stringify(result).replace(/[<>&\\u00a0]/g,
             (c) => '\\\\u' + c.charCodeAt(0).toString(16).padStart(4, '0'));
         document.body.replaceChildren('RESULT' + json + 'RESULT'); }}</script>"
    );
    fs::write(&page, [html, driver.into_bytes()].concat()).unwrap();

    let output = Command::new(chromium)
        .args(["--headless", "--disable-gpu", "--disable-quic"])
        .args(["--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync"])
        .args(is_root(&page).then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}/profile",
            folder.path().display()
        ))
        .args(["--window-size=1280,800", "--dump-dom"])
        .arg(format!("file://{}", page.display()))
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let Some(json) = dom.split("RESULT").nth(1) else {
        panic!("no result: {}", String::from_utf8_lossy(&output.stderr));
    };
    Some(serde_json::from_str(json).unwrap())
}

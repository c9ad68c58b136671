//! A timeline page in a real browser, worked with its mouse and keyboard.

mod chromium;

use std::{
    env, fs,
    io::Write,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use bevy_lifespan::Trace;
use serde_json::{Value, json};
use tempfile::TempDir;

use chromium::Chromium;

const HELPERS: &str = r#"
    const all = (selector) => [...document.querySelectorAll(selector)];
    const find = (selector, text = "") => all(selector).find((e) => e.textContent.includes(text))
        ?? (() => { throw new Error(`no ${selector} with "${text}"`); })();
    const isUnder = (e, x, y) => e.contains(document.elementFromPoint(x, y));
"#;

/// Opens the page of a trace, or leaves the test where there is no browser.
macro_rules! open {
    ($trace:expr) => {
        match crate::browser::Page::open($trace) {
            Some(page) => page,
            None => return,
        }
    };
}
pub(crate) use open;

pub struct Page {
    browser: Chromium,
    folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Page {
    /// The window is 800 by 600.
    pub fn open(trace: &Trace) -> Option<Self> {
        let Some(program) = Chromium::find() else {
            assert!(env::var_os("CI").is_none(), "CI needs `chromium` on PATH");
            let thread = thread::current();
            let test = thread.name().unwrap_or("a test");
            // Not `eprintln`, whose output a passing test hides.
            _ = writeln!(std::io::stderr(), "SKIPPED {test}: no `chromium` on PATH");
            return None;
        };
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().unwrap();
        let file = fs::File::create(folder.path().join("timeline.html")).unwrap();
        trace.write_timeline(file).unwrap();
        let mut page = Self {
            browser: Chromium::start(&program, &folder.path().join("profile")),
            folder,
            _turn: turn,
        };
        page.resize(800, 600).visit("timeline.html");
        Some(page)
    }

    pub fn resize(&mut self, width: u32, height: u32) -> &mut Self {
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        (self.browser).call("Emulation.setDeviceMetricsOverride", size);
        self
    }

    /// Goes to an address in the page's folder. It must be another document than the present one.
    pub fn visit(&mut self, address: &str) -> &mut Self {
        let url = format!("file://{}/{address}", self.folder.path().display());
        (self.browser).navigate("Page.navigate", json!({ "url": url }));
        self
    }

    pub fn leave(&mut self) -> &mut Self {
        fs::write(self.folder.path().join("other.html"), "Elsewhere").unwrap();
        self.visit("other.html")
    }

    /// The browser's Back button, from another document.
    pub fn come_back(&mut self) -> &mut Self {
        let history = self.browser.call("Page.getNavigationHistory", json!({}));
        let earlier = history["currentIndex"].as_u64().unwrap() as usize - 1;
        let entry = json!({ "entryId": history["entries"][earlier]["id"] });
        self.browser.navigate("Page.navigateToHistoryEntry", entry);
        self
    }

    /// The value of a JavaScript expression, which can use `HELPERS`.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let expression = format!("(() => {{ {HELPERS} return {expression}; }})()");
        let script = json!({ "expression": expression, "returnByValue": true });
        let mut answer = self.browser.call("Runtime.evaluate", script);
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].take()
    }

    /// The text of each element that `selector` finds, or the value if it is a control.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let text = "e.matches('input, select') ? e.value : e.textContent";
        let texts = self.eval(&format!("all({}).map((e) => {text})", json!(selector)));
        serde_json::from_value(texts).unwrap()
    }

    /// Waits until `selector` finds exactly these texts, since Back and scrolling take effect later.
    #[track_caller]
    pub fn expect<T: ToString>(
        &mut self,
        selector: &str,
        texts: impl IntoIterator<Item = T>,
    ) -> &mut Self {
        let expected: Vec<_> = texts.into_iter().map(|text| text.to_string()).collect();
        for _ in 0..200 {
            if self.texts(selector) == expected {
                return self;
            }
            thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(self.texts(selector), expected, "{selector}");
        self
    }

    /// Fails unless the user can see the element from top to bottom, without scrolling.
    #[track_caller]
    pub fn expect_in_view(&mut self, selector: &str) -> &mut Self {
        let is_seen = format!(
            "((e, r = e.getBoundingClientRect()) =>
                isUnder(e, r.left + 4, r.top + 2) && isUnder(e, r.right - 4, r.bottom - 2))(find({}))",
            json!(selector)
        );
        assert_eq!(self.eval(&is_seen), true, "{selector} is out of view");
        self
    }

    /// Clicks the first `selector` that has `text` in it. It must be in view.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) -> &mut Self {
        let at = self.point(selector, text, 0.5);
        self.mouse("mousePressed", at).mouse("mouseReleased", at)
    }

    /// Moves the mouse to a share of the element's width.
    #[track_caller]
    pub fn hover(&mut self, selector: &str, share: f64) -> &mut Self {
        let at = self.point(selector, "", share);
        self.mouse("mouseMoved", at)
    }

    /// Drags between two shares of the element's width. Between equal ones it is a click.
    #[track_caller]
    pub fn drag(&mut self, selector: &str, from: f64, to: f64) -> &mut Self {
        let [from, to] = [from, to].map(|share| self.point(selector, "", share));
        self.mouse("mousePressed", from).mouse("mouseReleased", to)
    }

    /// Presses keys, whose names have spaces between them.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            // The browser's own actions go by these.
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "ArrowDown" => (40, ""),
                _ if key.len() == 1 => (0, key),
                _ => (0, ""),
            };
            for (kind, text) in [("keyDown", text), ("keyUp", "")] {
                let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
                self.browser.call("Input.dispatchKeyEvent", event);
            }
        }
        self
    }

    /// Replaces what a field holds.
    pub fn fill(&mut self, selector: &str, text: impl ToString) -> &mut Self {
        let field = json!(selector);
        self.eval(&format!("[find({field}).focus(), find({field}).select()]"));
        (self.browser).call("Input.insertText", json!({ "text": text.to_string() }));
        self
    }

    /// Picks an option. A headless browser cannot open the menu.
    pub fn choose(&mut self, selector: &str, value: impl ToString) -> &mut Self {
        self.eval(&format!(
            "Object.assign(find({}), {{ value: {} }}).dispatchEvent(new Event('input'))",
            json!(selector),
            json!(value.to_string()),
        ));
        self
    }

    pub fn go_to_frame(&mut self, frame: u32) -> &mut Self {
        self.fill("#frame", frame).press("Enter")
    }

    #[track_caller]
    fn point(&mut self, selector: &str, text: &str, share: f64) -> [f64; 2] {
        let point = self.eval(&format!(
            "((e, r = e.getClientRects()[0], at = [r.left + {share} * r.width, r.top + r.height / 2]) =>
                isUnder(e, ...at) && at)(find({}, {}))",
            json!(selector),
            json!(text),
        ));
        assert!(point.is_array(), "{selector} {text:?} is out of view");
        serde_json::from_value(point).unwrap()
    }

    fn mouse(&mut self, kind: &str, [x, y]: [f64; 2]) -> &mut Self {
        let button = if kind == "mouseMoved" { "none" } else { "left" };
        let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 });
        self.browser.call("Input.dispatchMouseEvent", event);
        self
    }
}

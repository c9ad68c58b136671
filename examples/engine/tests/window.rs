//! Runs the game in a real window, on an X server of its own.

#![cfg(target_os = "linux")]

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};
use x11rb::{
    connection::Connection,
    protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask},
    rust_connection::RustConnection,
};

const GAME: &str = env!("CARGO_BIN_EXE_game");

/// Killed if the test fails before it has ended.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Display {
    name: String,
    _server: Process,
}

impl Display {
    fn start() -> Option<Self> {
        let started = Command::new("Xvfb")
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1024x768x24".split(' '))
            .stdout(Stdio::piped())
            .spawn();
        let Ok(mut server) = started else {
            assert!(std::env::var_os("CI").is_none(), "Xvfb is not installed");
            eprintln!("SKIPPED: Xvfb is not installed");
            return None;
        };
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let _server = Process(server);
        let name = format!(":{}", lines.next().unwrap().unwrap());
        Some(Self { name, _server })
    }

    fn run_game(&self, args: &[&str]) -> Process {
        let mut game = Command::new(GAME);
        game.args(args).env("DISPLAY", &self.name);
        Process(game.stdout(Stdio::piped()).spawn().unwrap())
    }
}

fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// Checks the game's last words, which only shutdown prints. Returns all that it printed.
fn assert_shuts_down(mut game: Process) -> String {
    let status = wait_for("the game to exit", || game.0.try_wait().unwrap());
    let mut printed = String::new();
    game.0
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut printed)
        .unwrap();
    assert!(status.success(), "{status}: {printed}");
    let number_before = |word| {
        let (before, _) = printed.split_once(word).expect(&printed);
        before.rsplit(' ').next().unwrap().parse::<u32>().unwrap()
    };
    assert!(number_before(" births") > 0, "{printed}");
    assert_eq!(number_before(" births"), number_before(" deaths"));
    printed
}

/// Checks that the pixels of the shots' color are the living shots, and nothing else.
fn assert_shots_are_drawn(printed: &str, size: UVec2, is_shot: impl Fn(UVec2) -> bool) {
    const HALF_SIDE: f32 = 4.0;
    const MAP: UVec2 = UVec2::new(200, 150);
    let shots: Vec<(Vec2, u32)> = (printed.lines())
        .filter_map(|line| {
            let ["shot", x, y, "life", life] = line.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let offset = Vec2::new(x.parse().unwrap(), -y.parse::<f32>().unwrap());
            Some((size.as_vec2() / 2.0 + offset, life.parse().unwrap()))
        })
        .collect();
    let first_life = shots.iter().map(|&(_, life)| life).min().unwrap();
    let reused = shots.iter().filter(|&&(_, life)| life > first_life);
    assert!(reused.count() >= 10, "{printed}");

    for &(at, life) in &shots {
        assert!(is_shot(at.as_uvec2()), "no shot at {at}, in life {life}");
    }
    let pixels = (0..size.x).flat_map(|x| (0..size.y).map(move |y| UVec2::new(x, y)));
    for pixel in pixels.filter(|&pixel| !pixel.cmplt(MAP).all() && is_shot(pixel)) {
        let covers = |&(at, _): &(Vec2, u32)| (pixel.as_vec2() + 0.5).abs_diff_eq(at, HALF_SIDE);
        assert!(shots.iter().any(covers), "a ghost at {pixel}");
    }
}

#[test]
fn the_screenshot_shows_the_player_in_the_middle_of_the_level_and_each_pooled_shot() {
    let Some(display) = Display::start() else {
        return;
    };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshot.png");
    let _ = fs::remove_file(&path);
    let args = ["--frames", "50", "--screenshot", path.to_str().unwrap()];
    let printed = assert_shuts_down(display.run_game(&args));

    let image = Image::from_buffer(
        &fs::read(path).unwrap(),
        ImageType::Extension("png"),
        CompressedImageFormats::NONE,
        true,
        ImageSampler::Default,
        RenderAssetUsages::MAIN_WORLD,
    );
    let pixels = image.unwrap().try_into_dynamic().unwrap().to_rgb8();
    let is_near = |pixel: [u8; 3], color: [u8; 3]| (0..3).all(|i| pixel[i].abs_diff(color[i]) < 4);
    let middle = pixels.get_pixel(pixels.width() / 2, pixels.height() / 2).0;
    assert!(is_near(middle, [77, 217, 255]), "{middle:?}");
    let wall = pixels
        .pixels()
        .filter(|pixel| is_near(pixel.0, [77, 87, 107]));
    assert!(wall.count() > 10_000);
    assert_shots_are_drawn(&printed, pixels.dimensions().into(), |at| {
        is_near(pixels.get_pixel(at.x, at.y).0, [255, 242, 128])
    });
}

#[test]
fn closing_the_window_runs_shutdown() {
    let Some(display) = Display::start() else {
        return;
    };
    let game = display.run_game(&[]);
    let (x, screen) = RustConnection::connect(Some(&display.name)).unwrap();
    let root = x.setup().roots[screen].root;
    let title = |window| {
        let property = x.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 64);
        String::from_utf8(property.ok()?.reply().ok()?.value).ok()
    };
    // The score is in the title once frames are running.
    let window = wait_for("the window", || {
        let windows = x.query_tree(root).unwrap().reply().unwrap().children;
        (windows.into_iter()).find(|&window| title(window).is_some_and(|t| t.contains("score")))
    });

    // What a window manager sends for its close button.
    let atom = |name: &[u8]| x.intern_atom(false, name).unwrap().reply().unwrap().atom;
    let data = [atom(b"WM_DELETE_WINDOW"), 0, 0, 0, 0];
    let close = ClientMessageEvent::new(32, window, atom(b"WM_PROTOCOLS"), data);
    x.send_event(false, window, EventMask::NO_EVENT, close)
        .unwrap()
        .check()
        .unwrap();
    assert_shuts_down(game);
}

#[test]
fn a_bad_argument_is_named_before_a_window_opens() {
    for (args, cause) in [
        ("--frames 0", "--frames takes a number"),
        ("--frames", "--frames takes a number"),
        ("--frames 9 --screenshot a.txt", "takes a .png file"),
        ("--screenshot a.png", "needs --frames"),
        ("--fast", "unknown argument \"--fast\""),
    ] {
        let mut game = Command::new(GAME);
        let output = game
            .args(args.split(' '))
            .env_remove("DISPLAY")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}

//! A bar for each ratio, on a logarithmic axis on which right is faster.

use benches::{
    table::figure,
    target::{Bound, Ratio},
};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 130.0;
const RIGHT: f64 = WIDTH - 50.0;
const TOP: f64 = 84.0;
const BAR: f64 = 15.0;
const GAP: f64 = 9.0;

/// The powers of ten at the ends of the axis.
const DECADES: core::ops::RangeInclusive<i32> = -1..=2;

/// Our subject, what the peer's name starts with, a label and a colour.
const SERIES: [(&str, &str, &str, &str); 4] = [
    ("ours", "bevy", "over plain Bevy", "#8fbbe8"),
    ("ours-pooled", "bevy", "pooled, over plain Bevy", "#2a6fbb"),
    ("ours-pooled", "flecs", "pooled, over flecs", "#d9822b"),
    ("ours-pooled", "pool", "pooled, over a hand pool", "#8c939c"),
];

pub fn draw(ratios: &[Ratio]) -> String {
    let mut bars = Vec::new();
    let mut y = TOP;
    for workload in ratios.chunk_by(|a, b| a.ours.workload == b.ours.workload) {
        bars.push(text(
            LEFT - 10.0,
            y + 11.0,
            "end",
            &workload[0].ours.workload,
        ));
        for ratio in workload {
            let series = (SERIES.iter())
                .find(|s| ratio.ours.subject == s.0 && ratio.peer.subject.starts_with(s.1));
            if let Some(&(.., colour)) = series {
                bars.extend(bar(ratio, y, colour));
                y += BAR;
            }
        }
        y += GAP;
    }
    let height = y + 24.0;
    let open = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12" fill="#1f2328">"##
    );
    let parts = [open, rect(0.0, 0.0, WIDTH, height, "#fff")].into_iter();
    let parts = parts.chain(legend()).chain(axis(y)).chain(bars);
    parts.map(|part| part + "\n").collect::<String>() + "</svg>\n"
}

fn legend() -> Vec<String> {
    let title = r#"<tspan font-size="15" font-weight="bold">How many times as fast bevy_lifespan is. Left of 1 it loses.</tspan>"#;
    let mut parts = vec![text(16.0, 26.0, "start", title)];
    let mut x = 16.0;
    for (.., label, colour) in SERIES {
        parts.push(rect(x, 43.0, 12.0, 12.0, colour));
        parts.push(text(x + 18.0, 53.0, "start", label));
        x += 34.0 + 6.2 * label.len() as f64;
    }
    parts.extend([mark(x, 42.0), text(x + 10.0, 53.0, "start", "target")]);
    parts
}

fn axis(bottom: f64) -> impl Iterator<Item = String> {
    DECADES.flat_map(move |decade| {
        let speed = 10f64.powi(decade);
        let colour = if decade == 0 { "#1f2328" } else { "#d8dee4" };
        [
            rect(
                x_of(speed) - 0.5,
                TOP - 8.0,
                1.0,
                bottom - TOP + 8.0,
                colour,
            ),
            text(x_of(speed), bottom + 14.0, "middle", &format!("{speed} ×")),
        ]
    })
}

fn bar(ratio: &Ratio, y: f64, colour: &str) -> [String; 3] {
    let speed = ratio.peer.median_us / ratio.ours.median_us;
    let target = x_of(match ratio.bound {
        Bound::Faster(least) => least,
        Bound::AtMost(most) => 1.0 / most,
    });
    let (base, end) = (x_of(1.0), x_of(speed));
    [
        rect(
            base.min(end),
            y + 1.0,
            (end - base).abs(),
            BAR - 2.0,
            colour,
        ),
        mark(target, y),
        text(WIDTH - 8.0, y + 11.5, "end", &figure(speed)),
    ]
}

fn x_of(speed: f64) -> f64 {
    let (low, high) = (f64::from(*DECADES.start()), f64::from(*DECADES.end()));
    LEFT + (RIGHT - LEFT) * (speed.log10().clamp(low, high) - low) / (high - low)
}

fn mark(x: f64, y: f64) -> String {
    rect(x - 1.0, y + 1.0, 2.0, BAR - 2.0, "#cf222e")
}

fn rect(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#
    )
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{content}</text>"#)
}

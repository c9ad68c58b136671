//! The command line.

use clap::{Parser, value_parser};

/// A player walks through a world that streams and remembers, saves, starts again and walks back.
#[derive(Parser, Debug)]
#[command(name = "streaming", allow_negative_numbers = true)]
pub struct Options {
    /// Cells along each side of the square world
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u32).range(2..=300))]
    pub side: u32,

    /// Threads for systems and parallel loops [default: Bevy's choice]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,

    /// Read each cell in the frame that asks for it. The state hash is then the same on any number
    /// of threads
    #[arg(long)]
    pub blocking: bool,
}

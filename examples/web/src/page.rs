//! The functions that index.html gives the game.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = page)]
extern "C" {
    /// Adds a line to the page.
    pub fn report(line: &str);

    /// Sends the page's lines to the server.
    pub fn finish();

    /// Lets the browser run its downloads and tasks.
    #[wasm_bindgen(js_name = nextFrame)]
    pub async fn next_frame();

    /// Puts a save in `localStorage`.
    pub fn store(bytes: &[u8]);

    /// The save in `localStorage`.
    pub fn stored() -> Vec<u8>;
}

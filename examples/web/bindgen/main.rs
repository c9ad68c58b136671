//! Does what `wasm-bindgen --target web --out-dir FOLDER MODULE` does.
//!
//! That tool must have the very version that the game was built with. Here one lock file sees to
//! that, and the tool's test runner and HTTP client need not be built.

use std::{env, error::Error};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE FOLDER".into());
    };
    Ok(Bindgen::new()
        .input_path(module)
        .web(true)?
        .omit_default_module_path(false)
        .generate(folder)?)
}

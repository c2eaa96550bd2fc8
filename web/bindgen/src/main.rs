//! `wasm-bindgen --target web`, at the version in our lock file: teem-bindgen FILE.wasm FOLDER

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: teem-bindgen FILE.wasm FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindgen.input_path(module).web(true)?.omit_default_module_path(false).generate(folder)?)
}

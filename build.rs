fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The library embeds the last two.
    for folder in ["grammar", "templates", "runtime"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(std::env::var("OUT_DIR")?)
        .process()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = cfg!(feature = "runtime").then_some("runtime");
    // The library embeds the last two.
    for folder in ["grammar", "templates"].into_iter().chain(runtime) {
        println!("cargo::rerun-if-changed={folder}");
    }
    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(std::env::var("OUT_DIR")?)
        .process()
}

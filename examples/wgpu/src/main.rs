//! Runs the example that its argument names.

fn main() -> anyhow::Result<()> {
    wgpu_examples::run(&std::env::args().nth(1).unwrap_or_default())
}

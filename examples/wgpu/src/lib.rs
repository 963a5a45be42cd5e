//! Ordinary wgpu programs. Only the line that makes the instance knows of capture.

#[cfg(feature = "libraries")]
mod bug;
mod compute;
mod cubes;
mod gpu;
#[cfg(feature = "libraries")]
mod text;
#[cfg(feature = "libraries")]
pub mod ui;
#[cfg(feature = "libraries")]
pub mod window;

pub use gpu::Gpu;

/// A program that needs no window, and gives all the bytes that it read back.
pub type Headless = fn(&Gpu) -> anyhow::Result<Vec<u8>>;

pub const HEADLESS: &[(&str, Headless)] = &[
    ("compute", compute::run),
    ("cubes", cubes::run),
    #[cfg(feature = "libraries")]
    ("text", text::run),
    #[cfg(feature = "libraries")]
    ("ui", ui::run),
];

/// Programs that end in a panic.
const FAULTY: &[(&str, Headless)] = &[
    #[cfg(feature = "libraries")]
    ("bug", bug::run),
];

/// Runs the example called `wanted`, and prints a hash of what it read back.
pub fn run(wanted: &str) -> anyhow::Result<()> {
    #[cfg(feature = "libraries")]
    if wanted == "window" {
        return window::run();
    }
    let Some((_, run)) = HEADLESS.iter().chain(FAULTY).find(|(name, _)| *name == wanted) else {
        let names: Vec<_> = HEADLESS.iter().chain(FAULTY).map(|(name, _)| *name).collect();
        anyhow::bail!("name an example: {}", names.join(", "));
    };
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let instance = wgpu_capture::wrap(instance);
    let bytes = run(&Gpu::new(&instance)?)?;
    println!(
        "{wanted}: read back {} bytes, hash {:016x}",
        bytes.len(),
        xxhash_rust::xxh3::xxh3_64(&bytes)
    );
    Ok(())
}

// A run is mostly small allocations and first touches of memory, and this makes both cheaper.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    apic::cli::main()
}

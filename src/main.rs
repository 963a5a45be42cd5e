fn main() -> std::process::ExitCode {
    apic::cli::main()
}

fn main() {
    apic::Build::new("lamp.api").run();
}

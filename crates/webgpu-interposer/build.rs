fn main() {
    apic::Build::new("../../apis/webgpu/webgpu.api").target(apic::generate::Target::C).run();
}

fn main() {
    let target = apic::generate::Target::Wgpu;
    apic::Build::new("../../apis/wgpu/wgpu.api").target(target).set("wgpu", "30,31").run();
}

fn main() {
    println!("cargo::rustc-check-cfg=cfg(wgpu, values(any()))");
    println!("cargo::rustc-cfg=wgpu=\"30\"");
    let target = apic::generate::Target::Wgpu;
    apic::Build::new("../../apis/wgpu/wgpu.api").target(target).set("wgpu", "30").run();
}

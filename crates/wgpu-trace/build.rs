fn main() {
    let target = apic::generate::Target::Wgpu;
    apic::Build::new("../../apis/wgpu/wgpu.api").target(target).set("wgpu", "30,31").run();
    let variable = |name| std::env::var(name).unwrap_or_default();
    let runtime = variable("CARGO_MANIFEST_DIR") + "/../../runtime";
    println!("cargo::rustc-env=APIC_PROJECT={}", variable("OUT_DIR"));
    println!("cargo::rustc-env=APIC_RECORD_SOURCE={runtime}/record");
    println!("cargo::rustc-env=APIC_RECORD_TABLES={runtime}/dependencies/apic-record.toml");
}

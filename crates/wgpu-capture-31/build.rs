fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(wgpu, values(any()))");
    println!("cargo::rustc-cfg=wgpu=\"31\"");
}

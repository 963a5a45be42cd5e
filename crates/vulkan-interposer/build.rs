fn main() {
    apic::Build::new("../../apis/vulkan/vulkan.api").target(apic::generate::Target::C).run();
}

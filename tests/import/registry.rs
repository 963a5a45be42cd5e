//! Debian's `vk.xml`.

use std::fs;

use crate::shell::assert_has;
use crate::{gcc, shell};

const REGISTRY: &str = "/usr/share/vulkan/registry/vk.xml";

/// The description, with one space wherever it has white space.
fn import(options: &str) -> String {
    let script =
        format!("apic import {REGISTRY} -o vk.api {options}; apic check vk.api; cat vk.api");
    shell().run(&script).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn it_agrees_with_gcc_and_with_the_header() {
    let shell = shell();
    // This machine lacks the headers that other systems' extensions need.
    let absent = "comm -23 <(grep -oE '\\b(Vk|vk|VK_|PFN_)\\w+' all.api | sort -u) \
                  <(cat /usr/include/vulkan/vulkan_{core,beta}.h | grep -oE '\\w+' | sort -u)";
    shell.run(&format!(
        "apic import {REGISTRY} -o all.api
         apic fmt --check all.api
         apic compile all-overlay.api --target c -o all
         sed -E 's,^// (@handle extend|extend),\\1,' all-overlay.api > guessed.api
         apic check guessed.api
         apic import {REGISTRY} -o vk.api $({absent} | sed 's/^/--skip /')
         apic check vk.api --header vulkan/vulkan.h -- -DVK_ENABLE_BETA_EXTENSIONS"
    ));
    let compared =
        gcc::agrees(&shell, "vk.api", &["vulkan/vulkan.h"], "-DVK_ENABLE_BETA_EXTENSIONS");
    assert!(compared > 12_000, "only {compared} facts were compared");
}

#[test]
fn what_the_registry_states_becomes_annotations() {
    let description = import("");
    for part in [
        "@length(codeSize / 4) const u32* pCode",
        "@inout u32* pPhysicalDeviceCount, @out @length(pPhysicalDeviceCount[0]) @optional",
        "@out @length(pAllocateInfo.commandBufferCount) VkCommandBuffer* pCommandBuffers",
        "@length(4) const f32* blendConstants",
        "@link(VkBaseOutStructure, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2) class",
        "@chain(VkBaseOutStructure) const void* pNext",
        "@handle @parent(VkDescriptorPool) type u64 VkDescriptorSet",
        "@optional @drop VkBuffer buffer",
        "@selector(geometryType) VkAccelerationStructureGeometryDataKHR geometry",
        "@case(VK_GEOMETRY_TYPE_AABBS_KHR)",
        "@holds(VkImage, objectType == VK_OBJECT_TYPE_IMAGE)",
        "@bits(24) u32 instanceCustomIndex",
        "@success(result == VK_SUCCESS || result == VK_TIMEOUT) cmd VkResult vkWaitForFences(",
        "@extension(\"VK_KHR_maintenance1\") @alias_of(\"vkTrimCommandPool\") cmd void",
        "@since(\"1.1\") cmd void vkTrimCommandPool(",
    ] {
        assert!(description.contains(part), "{part:?} is missing");
    }
}

#[test]
fn a_pointer_that_vulkan_may_ignore_is_left_to_the_overlay() {
    let shell = shell();
    shell.run(&format!("apic import {REGISTRY} -o vk.api --only vkUpdateDescriptorSets"));
    assert!(!shell.run("grep pImageInfo vk.api").contains('@'));
    assert_has(&shell.run("cat vk-overlay.api"), "@length(descriptorCount) pImageInfo");
}

#[test]
fn a_damaged_registry_is_refused() {
    let (shell, text) = (shell(), fs::read_to_string(REGISTRY).unwrap());
    for (damaged, message) in [
        (text[..text.find("<commands").unwrap()].to_owned(), "cannot read \"vk.xml\""),
        ("<svg/>".to_owned(), "the <svg> on line 1 is not as Vulkan's registry has it"),
        (text.replace("bitpos=\"3\"", "bitpos=\"300\""), "the <enum> on line"),
    ] {
        fs::write(shell.path("vk.xml"), damaged).unwrap();
        assert_has(&shell.fail("apic import vk.xml -o vk.api"), message);
        assert!(!shell.path("vk.api").exists());
    }
}

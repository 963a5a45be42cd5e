//! The description has all of wgpu, and the programs use all of the description.
//!
//! The compiler checks fields and the variants of closed enums: replay builds each struct field by
//! field, and capture matches on every variant.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use apic::model::{Api, Known};
use apic_tools::schema::Type;
use libtest_mimic::Trial;

use crate::tool::{Recorded, command, example, program, run};
use crate::{MAJORS, on_30, on_31, trials};

pub const DESCRIPTION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../apis/wgpu/wgpu.api");

/// Backend methods that have no command of their own, each with what stands for it.
const STOOD_FOR: [(&str, &str); 15] = [
    ("Instance.new", "create_instance"),
    ("Queue.validate_write_buffer", "Queue.write_buffer_with"),
    ("Queue.create_staging_buffer", "Queue.write_buffer_with"),
    ("Queue.write_staging_buffer", "QueueWriteBuffer.write"),
    ("Queue.present_with_damage", "Queue.present"),
    ("QueueWriteBuffer.len", "QueueWriteBuffer.write"),
    ("QueueWriteBuffer.write_slice", "QueueWriteBuffer.write"),
    ("BufferMappedRange.len", "Buffer.get_mapped_range"),
    ("BufferMappedRange.read_slice", "Buffer.read_mapped"),
    ("BufferMappedRange.write_slice", "Buffer.write_mapped"),
    ("RenderBundleEncoder.finish_boxed", "RenderBundleEncoder.finish"),
    ("SurfaceOutputDetail.texture_discard", "Texture.drop"),
    ("SurfaceOutputDetail.texture_release", "Texture.drop"),
    // These exist only on the web, where nothing is recorded.
    ("Queue.copy_external_image_to_texture", "Queue.write_texture"),
    ("BufferMappedRange.as_uint8array", "Buffer.read_mapped"),
];

pub fn all() -> Vec<Trial> {
    trials![
        every_backend_method_is_described_and_most_need_no_glue,
        every_flag_and_open_variant_is_described,
        every_command_is_recorded_by_some_program,
    ]
}

fn description() -> Api {
    apic::load(Path::new(DESCRIPTION), &Default::default()).unwrap().api
}

fn source_folder(major: &str) -> PathBuf {
    let line = [
        env!("CARGO"),
        "metadata",
        "--format-version=1",
        "--locked",
        "--filter-platform=host-tuple",
    ];
    let metadata: serde_json::Value =
        serde_json::from_str(&run(&mut command(&line)).exits(0).stdout).unwrap();
    let is_wanted = |package: &&serde_json::Value| {
        package["name"] == "wgpu" && package["version"].as_str().unwrap().starts_with(major)
    };
    let package = metadata["packages"].as_array().unwrap().iter().find(is_wanted).unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src")
}

fn items(major: &str, file: &str) -> Vec<syn::Item> {
    syn::parse_file(&std::fs::read_to_string(source_folder(major).join(file)).unwrap())
        .unwrap()
        .items
}

fn backend_methods(major: &str) -> Vec<String> {
    let mut methods = Vec::new();
    for item in items(major, "dispatch.rs") {
        let syn::Item::Trait(interface) = item else { continue };
        let name = interface.ident.to_string();
        let Some(object) = name.strip_suffix("Interface") else { continue };
        for item in interface.items {
            if let syn::TraitItem::Fn(method) = item {
                methods.push(format!("{object}.{}", method.sig.ident));
            }
        }
    }
    assert!(methods.len() > 150, "only {} methods were found", methods.len());
    methods
}

fn every_backend_method_is_described_and_most_need_no_glue() {
    let api = description();
    let find = |wanted: &str| {
        api.functions.iter().map(|(_, f)| f).find(|f| api.qualified_name(f) == wanted)
    };
    for major in MAJORS {
        let (mut described, mut with_glue) = (0, Vec::new());
        for method in backend_methods(major) {
            let stand_in =
                STOOD_FOR.iter().find(|(name, _)| *name == method).map(|(_, command)| *command);
            let command = find(stand_in.unwrap_or(&method));
            let command =
                command.unwrap_or_else(|| panic!("the description lacks {method} of wgpu {major}"));
            if stand_in.is_none() {
                described += 1;
                with_glue.extend(command.decl.annotations.has(Known::Glue).then_some(method));
            }
        }
        println!("wgpu {major}: {} of {described} described methods have glue", with_glue.len());
        assert!(with_glue.len() * 5 <= described, "of {described}, these have glue: {with_glue:?}");
    }
}

fn every_flag_and_open_variant_is_described() {
    let trace = Recorded::of(&program("30", "staging")).open();
    let mut checked = BTreeSet::new();
    for (major, flags) in
        MAJORS.into_iter().zip([on_30::programs::flag_names(), on_31::programs::flag_names()])
    {
        let open = ["api/bind_group.rs", "api/shader_module.rs"]
            .iter()
            .flat_map(|file| items(major, file));
        let open = open.filter_map(|item| match item {
            syn::Item::Enum(found)
                if found.attrs.iter().any(|it| it.path().is_ident("non_exhaustive")) =>
            {
                Some((
                    found.ident.to_string(),
                    found.variants.iter().map(|it| it.ident.to_string()).collect(),
                ))
            }
            _ => None,
        });
        let flags = flags
            .into_iter()
            .map(|(name, all)| (name.into(), all.into_iter().map(String::from).collect()));
        for (wanted, members) in flags.chain(open).collect::<Vec<(String, Vec<String>)>>() {
            let described = trace.schema().types.iter().find_map(|ty| match ty {
                Type::Flags { name, entries } if *name == wanted => {
                    Some(entries.iter().map(|it| &it.0).collect())
                }
                Type::Union { name, variants } if *name == wanted => {
                    Some(variants.iter().map(|it| &it.name).collect())
                }
                _ => None,
            });
            let described: Vec<_> =
                described.unwrap_or_else(|| panic!("the description lacks {wanted}"));
            // wgpu keeps these two to itself: one holds a lifetime, the other is a tracker's state.
            let is_internal = |name: &str| ["Dummy", "COMPLEX", "UNKNOWN"].contains(&name);
            let lacking: Vec<_> =
                members.iter().filter(|it| !described.contains(it) && !is_internal(it)).collect();
            assert!(lacking.is_empty(), "{wanted} lacks {lacking:?} of wgpu {major}");
            checked.insert(wanted);
        }
    }
    for ty in &trace.schema().types {
        if let Type::Flags { name, .. } = ty {
            assert!(checked.contains(name), "add {name} to `flag_names`");
        }
    }
    assert!(checked.contains("BindingResource") && checked.contains("ShaderSource"));
}

/// `round_trip` replays each of these programs.
fn every_command_is_recorded_by_some_program() {
    let names = "callbacks copies equality errors experimental mapping newest passes \
        staging timestamps \
         unchecked churn window hazard-frames";
    let lines = names.split(' ').map(|name| program("31", name)).chain([example("cubes")]);
    let (mut seen, mut unseen) = (BTreeSet::new(), BTreeSet::new());
    for line in lines {
        let trace = Recorded::with(&["--keep-results"], &line).open();
        unseen.extend(trace.schema().commands.iter().map(|command| command.name.clone()));
        let mut calls = trace.calls();
        while let Some(call) = calls.next_call().unwrap() {
            seen.insert(call.definition().name.clone());
        }
    }
    let api = description();
    let queries =
        api.functions.iter().filter(|(_, function)| function.decl.annotations.has(Known::Query));
    seen.extend(queries.map(|(_, function)| api.qualified_name(function)));
    // Only a trace of `webgpu.h` has this one.
    seen.insert("passed_over".to_owned());
    unseen.retain(|name| !seen.contains(name));
    assert!(unseen.is_empty(), "no program calls {unseen:?}");
}

//! Files as people save them, and the routes by which they are imported.

use std::fs;
use std::path::Path;

use apic::diagnostic::Code;
use apic::source::Disk;
use apic::{Analysis, Options, dump};
use tempfile::TempDir;

const CLEAN: &str = "/// Größe\n/// in µm\nclass Maß {\n\tstring text = \"a\nb\" // 幅\n}\n";
const WRONG: &str = "// 幅\nclass Maß {\n\t/* 😀 */ Größe höhe\n}\n";

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn analyze(path: &Path) -> Analysis {
    apic::analyze_files(&Disk, path, &Options::default())
}

fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let windows = text.replace('\n', "\r\n");
    vec![
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        text.replace("class ", "class\u{A0}").replace("/// ", "///\u{A0}").into(),
        format!("\u{FEFF}{windows}").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        [text.as_bytes(), b"// \xA9 in Latin-1"].concat(),
    ]
}

#[test]
fn every_saved_form_gives_the_same_model() {
    let folder = folder(&[]);
    let path = folder.path().join("my größe.api");
    let dumps = saved_forms(CLEAN).into_iter().map(|bytes| {
        fs::write(&path, bytes).unwrap();
        let mut json = Vec::new();
        dump::write_json(&analyze(&path).into_checked().unwrap().api, &mut json).unwrap();
        String::from_utf8(json).unwrap()
    });
    let dumps: Vec<_> = dumps.collect();
    assert!(dumps[0].contains(r#""Größe\nin µm""#));
    dumps.iter().for_each(|dump| assert_eq!(*dump, dumps[0]));
}

#[test]
fn every_saved_form_gives_the_same_column() {
    for bytes in saved_forms(WRONG) {
        let analysis = analyze(&folder(&[("a.api", &bytes)]).path().join("a.api"));
        let [error] = &analysis.diagnostics[..] else { panic!("{analysis}") };
        let location = analysis.api.sources.location(error.span);
        assert_eq!((location.line, location.column), (3, 10));
    }
}

#[test]
fn an_accent_is_the_same_composed_or_not() {
    let api = crate::support::checked("u8 Ho\u{308}he  u8 Tiefe = H\u{F6}he + Ho\u{308}he");
    assert_eq!(api.globals.values().next().unwrap().decl.name, "H\u{F6}he");
}

#[test]
fn text_that_would_be_misread_is_refused_once() {
    let unmarked: Vec<u8> = "u8 A".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&b"define UNIT \"\xB5s\""[..], b"/// \xB5s\nu8 A", &unmarked] {
        let files = [("a.api", &b"import \"b.api\"  u8 B = A"[..]), ("b.api", bytes)];
        let analysis = analyze(&folder(&files).path().join("a.api"));
        let codes: Vec<_> = analysis.diagnostics.iter().map(|error| error.code).collect();
        assert_eq!(codes, [Code::ENCODING]);
    }
}

#[test]
#[cfg(unix)]
fn a_file_imported_by_several_routes_is_read_once() {
    let root = br#"import "my lib/b.api"  import "./my lib/../my lib/b.api"  import "link/b.api""#;
    let folder = folder(&[("a.api", root), ("my lib/b.api", b"import \"../a.api\"  class B {}")]);
    std::os::unix::fs::symlink("my lib", folder.path().join("link")).unwrap();
    let api = analyze(&folder.path().join("a.api")).into_checked().unwrap().api;
    assert_eq!((api.sources.paths().count(), api.classes.len()), (2, 1));
}

#[test]
fn search_folders_supply_imports_directly_or_as_a_mirror() {
    let folder = folder(&[
        ("source/gl/a.api", br#"import "direct.api"  import "../text/made.api"  A X  B Y"#),
        ("output/direct.api", b"class A {}"),
        ("output/text/made.api", b"class B {}"),
    ]);
    let root = folder.path().join("source/gl/a.api");
    assert_eq!(analyze(&root).diagnostics.len(), 2);
    let search = ["source", "output"].map(|name| folder.path().join(name)).into();
    apic::load(root, &Options { search, ..Options::default() }).unwrap();
}

#[test]
fn large_imports_keep_their_own_declarations_and_errors() {
    // Together these are large enough to be parsed on two threads.
    let part = |number: usize| {
        let globals = (0..400 + number).map(|index| format!("u32 Global{number}_{index}\n"));
        globals.collect::<String>() + ";"
    };
    let root: String = (0..30).map(|number| format!("import \"{number}.api\"\n")).collect();
    let folder = folder(&[("root.api", root.as_bytes())]);
    for number in 0..30 {
        fs::write(folder.path().join(format!("{number}.api")), part(number)).unwrap();
    }
    let Analysis { api, diagnostics, .. } = analyze(&folder.path().join("root.api"));
    let lines = diagnostics.iter().map(|error| api.sources.location(error.span).line);
    assert_eq!(Vec::from_iter(lines), Vec::from_iter(401..431));
    assert_eq!(api.globals.len(), (400..430).sum::<usize>());
    for global in api.globals.values() {
        assert_eq!(api.sources.text(global.decl.name_span), global.decl.name);
    }
}

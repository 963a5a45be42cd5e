//! `examples/gles`: EGL and OpenGL ES, with no glue.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::project::{builder, target};
use crate::shell::{Shell, assert_has};

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (shell, _turn) = builder();
    let built = shell.try_run(
        r#"S=$ROOT/examples/gles BIN=$TARGET/../gles
        apic lint "$S/gles.api"
        apic compile "$S/gles.api" --target c -o project
        cp "$ROOT/Cargo.lock" project
        cargo build --quiet --manifest-path project/Cargo.toml
        mkdir -p "$BIN"; cp project/target/debug/gles-trace "$BIN"; cd "$BIN"
        for name in triangle two_contexts; do cc -o $name "$S/$name.c" -lEGL -lGLESv2; done
        cc -DPROC -o loading_triangle "$S/triangle.c" -lEGL"#,
    );
    assert!(built.status == Some(0) && !built.stderr.contains("warning"), "{}", built.stderr);
    target().with_file_name("gles")
});

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Records a program. Its trace, the part for one frame and their exports must all match.
fn reproduce(program: &str, printed: &str, frame: u32) -> Shell {
    let shell = Shell::new(&[&BUILT]).with("LIBGL_ALWAYS_SOFTWARE", "1");
    assert_eq!(shell.run(program), printed);
    let recorded = shell.try_run(&format!("gles-trace record -o t.trace -- {program}"));
    assert_eq!((recorded.status, &*recorded.stdout), (Some(0), printed));
    assert!(!recorded.stderr.contains("warning"), "{program}: {}", recorded.stderr);
    shell.run(&format!("gles-trace trim t.trace --frames {frame} -o part.trace"));
    for name in ["t", "part"] {
        assert_has(&shell.run(&format!("gles-trace replay {name}.trace --png {name}")), " matched");
        shell.run(&format!("gles-trace export {name}.trace -o {name}-program"));
        let make = format!("make -s -C {name}-program run CFLAGS='-Wall -Werror' 2>&1");
        assert_has(&shell.run(&make), "checks passed");
    }
    shell
}

/// The pixels of each picture that the replay of the whole trace saved, from the top left.
fn pictures(shell: &Shell) -> Vec<Vec<[u8; 4]>> {
    let read = |name: &str| {
        let file = BufReader::new(File::open(shell.path(name)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes.as_chunks().0.to_vec()
    };
    shell.run("ls t/*.png").lines().map(read).collect()
}

#[test]
fn every_way_to_draw_the_triangle_is_reproduced() {
    let modes = ["plain", "map", "client", "offset 16", "offset 4096", "pbo"];
    let programs = modes.map(|mode| format!("triangle {mode}"));
    for program in programs.iter().map(String::as_str).chain(["loading_triangle map"]) {
        // Pixels that go to a buffer are read only in the next frame.
        let frame = program.ends_with("pbo").into();
        let shell = reproduce(program, "2048 red pixels, error 0\n", frame);
        let [pixels] = &pictures(&shell)[..] else { panic!("{program} has not one picture") };
        assert_eq!(pixels.iter().filter(|it| **it == RED).count(), 2048, "{program}");
        assert_eq!([pixels[1], pixels[63 * 64 + 1]], [BLUE, RED], "{program} is upside down");
    }
}

#[test]
fn a_late_frame_keeps_the_context_and_its_bindings() {
    let shell = reproduce("triangle frames", "2048 red pixels, error 0\n", 15);
    assert_eq!(pictures(&shell).len(), 20);
    shell.run("cmp t/frame-00015.png $(ls part/*.png | tail -1)");
}

#[test]
fn two_contexts_keep_their_own_pixels() {
    let shell = reproduce("two_contexts", "0: red 0, green 255\n1: red 255, green 0\n", 1);
    let mut pixels = pictures(&shell).concat();
    pixels.sort();
    assert_eq!(pixels, [[0, 255, 0, 255], RED]);
}

//! The virtual environment, and a shell in which its library and headers can be found.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::shell::Shell;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn line(command: &mut Command) -> PathBuf {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    str::from_utf8(&output.stdout).unwrap().trim().into()
}

static VENV: LazyLock<PathBuf> =
    LazyLock::new(|| line(&mut Command::new(format!("{ROOT}/scripts/venv"))));

/// The folder of `webgpu.h`, `wgpu.h` and the library.
pub static RESOURCES: LazyLock<PathBuf> = LazyLock::new(|| {
    let script = "import wgpu.resources as r; print(*r.__path__)";
    line(Command::new(VENV.join("bin/python")).args(["-c", script]))
});

pub fn shell() -> Shell {
    let tool = Path::new(env!("CARGO_BIN_EXE_webgpu-trace")).parent().unwrap();
    Shell::new(&[tool, &VENV.join("bin")])
        .with("VIRTUAL_ENV", &*VENV)
        .with("PROGRAMS", format!("{ROOT}/tests/webgpu/programs"))
        .with("RESOURCES", &*RESOURCES)
        .with("LIBRARY", RESOURCES.join("libwgpu_native-release.so"))
        .with("RUST_BACKTRACE", "0")
}

/// A shell with the C program at `source` built as `./program`.
pub fn with_program(source: &str, flags: &str) -> Shell {
    let shell = shell();
    shell.run(&format!(
        r#"cc -O2 -o program -I"$RESOURCES" -I"$PROGRAMS" "{source}" "$LIBRARY" {flags}"#
    ));
    shell
}

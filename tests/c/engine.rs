//! The tool for a library that shares its threads, its stack and its callbacks with the program.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::project::{builder, target};
use crate::shell::Shell;

pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (shell, _turn) = builder();
    let built = shell.try_run(
        r#"S=$ROOT/tests/c/engine BIN=$TARGET/../engine
        apic compile "$S/engine.api" --target c -o project 2>/dev/null
        cp "$ROOT/Cargo.lock" project
        cargo build --quiet --manifest-path project/Cargo.toml
        mkdir -p "$BIN"; cp project/target/debug/engine-trace "$BIN"; cd "$BIN"
        cc -shared -fPIC -fopenmp -o libengine.so "$S/engine.c"
        cc -shared -fPIC -fopenmp -DBUG=1 -o faulty.so "$S/engine.c"
        echo 'ENGINE_2 { *; };' >versions
        cc -shared -fPIC -fopenmp -o versioned.so "$S/engine.c" -Wl,--version-script=versions
        cc -shared -fPIC -o plugin.so "$S/plugin.c" -L. -lengine -Wl,-rpath,"$BIN"
        for name in gaps habits program signals; do
          cc -fopenmp -o $name "$S/$name.c" -L. -lengine -Wl,-rpath,"$BIN"
        done
        cc -o loader "$S/loader.c" -Wl,-rpath,"$BIN""#,
    );
    assert!(built.status == Some(0) && built.stderr.is_empty(), "{}", built.stderr);
    target().with_file_name("engine")
});

pub fn shell() -> Shell {
    Shell::new(&[&BUILT])
        .with("BIN", &*BUILT)
        .with("OMP_WAIT_POLICY", "passive")
        .with("ROOT", env!("CARGO_MANIFEST_DIR"))
}

pub const RECORD: &str = "engine-trace record -o t.trace --";
pub const REPLAY: &str = "engine-trace replay t.trace --library $BIN/libengine.so";

/// Records a command, which must print what it does unrecorded. Also gives the messages.
pub fn record(command: &str) -> (Shell, String) {
    let shell = shell();
    let [plain, recorded] =
        ["", RECORD].map(|prefix| shell.try_run(&format!("timeout 100 {prefix} {command}")));
    assert_eq!((recorded.status, recorded.stdout), (plain.status, plain.stdout), "{command}");
    assert_eq!(plain.status, Some(0), "{}", plain.stderr);
    (shell, recorded.stderr)
}

/// How many calls of a command a trace has.
pub fn count(shell: &Shell, trace: &str, command: &str) -> usize {
    shell.run(&format!("engine-trace dump {trace} --command {command}")).lines().count()
}

//! A library and its description change, and the new tool reads what the old one recorded.

use std::fs;

use crate::project::builder;
use crate::shell::assert_has;

const OLD_API: &str = "@handle type void* Lamp
class Setup { u32 level }
cmd Lamp lamp_new(const Setup* setup) { _ = setup[0]  return ? }
cmd void lamp_pick(Lamp lamp, int which, s32* a, s32* b) {
  v := as!s32(?)
  if which != 0 { a[0] = v } else { b[0] = v }
}
";

const OLD_LIBRARY: &str = "static int level;
void *lamp_new(const int *setup) { level = setup[0]; return &level; }
void lamp_pick(void *lamp, int which, int *a, int *b) { *(which ? a : b) = 2 * level; }
";

const PROGRAM: &str = "void *lamp_new(const int *setup);
void lamp_pick(void *lamp, int which, int *a, int *b);
int main(void) {
    int level = 11, a = 0, b = 0;
    void *lamp = lamp_new(&level);
    lamp_pick(lamp, 0, &a, &b);
    lamp_pick(lamp, 0, 0, &b);
}
";

/// The handle, a command, a field and a parameter have new names, and a field and a parameter
/// are new.
const NEW_DECLARATIONS: &str = "type void* Light
class Setup { u32 gain  u32 percent }
cmd Light light_new(const Setup* setup) { return ? }
cmd void lamp_pick(Light lamp, s32 offset, int first, s32* a, s32* b) {}
";

const NEW_OVERLAY: &str = r#"import "declarations.api"
s32 Picked
@handle @renamed_from("Lamp") extend Light
extend Setup { gain = 3  @renamed_from("level") percent }
@renamed_from("lamp_new") extend light_new() { _ = setup[0]  return ? }
extend lamp_pick(offset = -11, @renamed_from("which") first) {
  v := as!s32(?)
  if first != 0 { a[0] = v } else { b[0] = v }
  Picked = v
}
"#;

/// It gives what the old one did only if it gets the recorded values and both defaults.
const NEW_LIBRARY: &str = "static int level;
void *light_new(const int *setup) { level = setup[0] * setup[1]; return &level; }
void lamp_pick(void *lamp, int offset, int first, int *a, int *b) {
    *(first ? a : b) = level + offset;
}
";

#[test]
fn an_old_trace_replays_through_renames_and_defaults() {
    let (shell, _turn) = builder();
    shell.run("mkdir old new");
    for (name, text) in [
        ("old/lamp.api", OLD_API),
        ("old/lamp.c", OLD_LIBRARY),
        ("program.c", PROGRAM),
        ("new/declarations.api", NEW_DECLARATIONS),
        ("new/lamp.api", NEW_OVERLAY),
        ("new/lamp.c", NEW_LIBRARY),
    ] {
        fs::write(shell.path(name), text).unwrap();
    }
    shell.run(
        r#"apic breaking old/lamp.api new/lamp.api
        for version in old new; do
          apic compile $version/lamp.api --target c -o project
          cp "$ROOT/Cargo.lock" project
          cargo build --quiet --manifest-path project/Cargo.toml
          cp project/target/debug/lamp-trace $version
          cc -shared -fPIC -o $version/liblamp.so $version/lamp.c
        done
        cc -o program program.c -Lold -llamp -Wl,-rpath,"$PWD/old"
        old/lamp-trace record -o t.trace -- ./program"#,
    );
    let replayed = shell.run("new/lamp-trace replay t.trace --library $PWD/new/liblamp.so");
    assert_has(&replayed, "2 results matched");
    assert_has(&shell.run("new/lamp-trace state t.trace"), "Picked: 22");
}

//! The descriptions in the manual of version 0.1, and the traces that its tools made from them.

use crate::project::builder;
use crate::shell::assert_has;

const PYTHON: &str =
    "python3 -c \"import zlib; c = zlib.compressobj(); c.compress(b'apic ' * 999); c.flush()\"";

#[test]
fn they_still_compile_and_record_and_their_traces_open() {
    let (shell, _turn) = builder();
    let shell = shell.with("OLD", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/format-1"));
    shell.run(
        r#"cc -shared -fPIC -o libjobs.so "$OLD/jobs.c"
        cc -DPROGRAM -o program "$OLD/jobs.c" -L. -ljobs -Wl,-rpath,"$PWD""#,
    );
    for (name, program, library, call) in [
        ("zlib", PYTHON, "libz.so.1", "0 = deflateInit2_(stream: "),
        ("jobs", "./program", "./libjobs.so", "job_finished(null, status: 7)"),
    ] {
        shell.run(&format!(
            r#"apic compile "$OLD/{name}.api" --target c -o {name}; cp "$ROOT/Cargo.lock" {name}
            cargo build --quiet --manifest-path {name}/Cargo.toml"#
        ));
        let tool = format!("{name}/target/debug/{name}-trace");
        shell.run(&format!("{tool} record -o {name}.trace -- {program}"));
        for trace in [format!("{name}.trace"), format!("$OLD/{name}.trace")] {
            assert_has(&shell.run(&format!("{tool} dump {trace}")), call);
            shell.run(&format!("{tool} state {trace}"));
        }
        // Another build of zlib may compress the old trace's data in another way.
        let replay = format!("{tool} replay {name}.trace --library {library}");
        assert_has(&shell.run(&replay), " matched");
    }
}

//! Importing loses nothing of the user's.

use crate::shell;
use crate::shell::assert_has;

const IMPORT: &str = "apic import lib.h -o lib.api";

#[test]
fn a_header_that_does_not_parse_gives_clangs_errors_and_leaves_the_output_whole() {
    let shell = shell();
    let old = shell.run(&format!("echo 'int f(int);' > lib.h; {IMPORT}; cat lib.api"));
    let errors = shell.fail(&format!("printf 'int g(int;\\nmystery h(void);' > lib.h; {IMPORT}"));
    assert_has(&errors, "lib.h:1:10: error: expected ')'");
    assert_has(&errors, "lib.h:2:1: error: unknown type name 'mystery'");
    assert_has(&shell.fail("apic import absent.h -o lib.api"), "'absent.h' file not found");
    assert_eq!(shell.run("cat lib.api"), old);
}

#[test]
fn an_overlay_is_written_once_and_finds_the_declarations() {
    let shell = shell();
    let import = "apic import lib.h -o made/declarations.api --overlay own/lib.api";
    shell.run(&format!("echo 'void f(int *p);' > lib.h; {import}"));
    let edited = shell.run("echo 'extend f(@in p)' >> own/lib.api; cat own/lib.api");
    assert_has(&edited, "import \"../made/declarations.api\"");
    shell.run(&format!("echo 'void g(int *q);' >> lib.h; {import}; apic check own/lib.api"));
    assert_eq!(shell.run("cat own/lib.api"), edited);
    assert_has(&shell.run("cat made/declarations.api"), "cmd void g(s32* q)");
}

#[test]
fn a_file_that_importing_did_not_write_is_kept() {
    let shell = shell();
    let error = shell.fail(&format!("touch lib.h; echo 'u32 Mine' > lib.api; {IMPORT}"));
    assert_has(&error, "importing did not write \"lib.api\"");
    assert_eq!(shell.run("cat lib.api"), "u32 Mine\n");
}

#[test]
fn without_libclang_it_says_what_to_install() {
    let error = shell().fail(&format!("touch lib.h; LIBCLANG_PATH=$PWD {IMPORT}"));
    assert_has(&error, "apt-get install libclang-dev");
}

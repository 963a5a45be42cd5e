//! The interposer against the wheel's library.

use crate::wheel::shell;

#[test]
fn the_interposer_exports_what_the_library_does() {
    let shell = shell();
    let list = "env LC_ALL=C nm -D --defined-only --format=just-symbols";
    let real = shell.run(&format!("{list} \"$LIBRARY\" | grep ^wgpu"));
    let ours = shell
        .try_run(&format!("webgpu-trace record -o t.trace -- sh -c '{list} $LD_PRELOAD'"))
        .stdout;
    assert_eq!(real.lines().count(), 228);
    let hooks = "_Exit __asan_default_options __tsan_default_suppressions _exit dlerror dlmopen \
        dlopen dlsym dlvsym execl execle execlp execv execve execveat execvp execvpe fexecve popen \
        posix_spawn posix_spawnp pthread_create system ";
    assert_eq!(ours, hooks.replace(' ', "\n") + &real);
}

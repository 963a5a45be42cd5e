//! Keeping the recorder in the programs that a process starts, whatever environment it gives them.

use std::ffi::{CStr, CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::ptr::null;
use std::sync::OnceLock;

use super::thread::{Side, keeping_errno};
use crate::TRACE_VARIABLE;
use crate::c::linker::{self, Hidden};

/// Texts up to a null pointer, as arguments and environments are passed.
pub type Texts = *const *const c_char;

const PRELOAD: &[u8] = b"LD_PRELOAD=";

unsafe extern "C" {
    static mut environ: Texts;
}

/// What `record` put into the environment, before the program could change that.
struct Given {
    /// Each is `NAME=value`.
    variables: Vec<CString>,
    interposer: CString,
}

static GIVEN: OnceLock<Given> = OnceLock::new();

/// Whether not even the C library has started. Only a sanitizer runs so early, and thread-local
/// variables crash until it has found its functions.
pub(super) fn is_too_early() -> bool {
    // SAFETY: No other thread can have started while it is null.
    GIVEN.get().is_none() && unsafe { environ }.is_null()
}

fn given() -> &'static Given {
    GIVEN.get_or_init(|| {
        let variables = current_variables().filter(|it| it.to_bytes().starts_with(b"APIC_"));
        let interposer = linker::name_of(given as *const () as usize).unwrap_or_default();
        Given { variables: variables.map(CString::from).collect(), interposer }
    })
}

pub(super) fn current_variables() -> impl Iterator<Item = &'static CStr> {
    // SAFETY: The C library keeps it valid.
    unsafe { each(environ) }
}

/// Those of the recorder's that the process started with, once the interposer has been loaded.
pub(super) fn first_variables() -> impl Iterator<Item = &'static CStr> {
    GIVEN.get().into_iter().flat_map(|given| &given.variables).map(|it| &**it)
}

/// Runs as the interposer is loaded. The child of `vfork` could not do this work.
pub extern "C" fn remember() {
    let _inside = Side::RECORDER.enter();
    keeping_errno(|| (given(), Hidden::Execute.address()));
}

/// One of the recorder's variables, even if the program has cleared its environment.
pub(super) fn variable(name: &str) -> Option<OsString> {
    let is_cleared = std::env::var_os(TRACE_VARIABLE).is_none();
    let original = || Some(value_of(given().variables.iter().map(|it| &**it), name)?.to_vec());
    std::env::var_os(name).or_else(|| original().filter(|_| is_cleared).map(OsString::from_vec))
}

/// # Safety
/// The list must be null or valid, and stay so.
unsafe fn each<'a>(list: Texts) -> impl Iterator<Item = &'a CStr> + Clone {
    // SAFETY: The caller vouches for it, and nothing is read after its end.
    (0..).map_while(move |at| unsafe {
        let text = if list.is_null() { null() } else { *list.add(at) };
        (!text.is_null()).then(|| CStr::from_ptr(text))
    })
}

fn value_of<'a>(mut all: impl Iterator<Item = &'a CStr>, name: &str) -> Option<&'a [u8]> {
    all.find_map(|it| it.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"="))
}

/// Lends `items` as a slice, which is on the stack if it fits: after `vfork` nobody could free it.
fn gathered<T: Copy, R>(
    items: impl Iterator<Item = T> + Clone,
    end: T,
    work: impl FnOnce(*const T) -> R,
) -> R {
    let mut room = [end; 512];
    if items.clone().count() >= room.len() {
        return work(Vec::from_iter(items.chain([end])).as_ptr());
    }
    room.iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
    work(room.as_ptr())
}

/// Lends the variables that an environment must gain or have replaced. One that asks for another
/// trace, or for none, is left as it is.
fn with_additions<'a, R>(
    all: impl Iterator<Item = &'a CStr> + Clone,
    work: impl FnOnce(Texts) -> R,
) -> R {
    let Given { variables, interposer } = given();
    let (variables, interposer) = (variables.iter().map(|it| &**it), interposer.to_bytes());
    let own = value_of(variables.clone(), TRACE_VARIABLE);
    if own.is_none() || value_of(all.clone(), TRACE_VARIABLE).is_some_and(|it| Some(it) != own) {
        return work(null());
    }
    let missing = variables.filter(|it| !all.clone().any(|had| name_of(had) == name_of(it)));
    let others = all.clone().filter_map(|it| it.to_bytes().strip_prefix(PRELOAD)).last();
    let others = others.unwrap_or_default();
    let is_preloaded = others.split(|byte| b": ".contains(byte)).any(|it| it == interposer);
    let parts = [PRELOAD, others, if others.is_empty() { b"" } else { b":" }, interposer];
    gathered(parts.into_iter().flatten().copied(), 0, |preload| {
        let preload = (!is_preloaded).then_some(preload.cast());
        gathered(missing.map(CStr::as_ptr).chain(preload), null(), work)
    })
}

fn name_of(variable: &CStr) -> &[u8] {
    variable.to_bytes().split(|byte| *byte == b'=').next().unwrap_or_default()
}

/// # Safety
/// The environment must be null or valid.
unsafe fn with_recorder<R>(environment: Texts, work: impl FnOnce(Texts) -> R) -> R {
    // SAFETY: The caller vouches for one list, and the other was made for this call.
    unsafe {
        with_additions(each(environment), |added| {
            if each(added).next().is_none() {
                return work(environment);
            }
            let stays = |had: &&CStr| each(added).all(|it| name_of(it) != name_of(had));
            let all = each(environment).filter(stays).chain(each(added));
            gathered(all.map(CStr::as_ptr), null(), work)
        })
    }
}

/// The C library's function, which takes no more than these words. It has had all of them for as
/// long as Rust has supported it.
///
/// # Safety
/// They must be valid for it.
unsafe fn call(function: Hidden, [a, b, c, d, e, f]: [usize; 6]) -> usize {
    type Real = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> usize;
    // SAFETY: These all go in registers, which a function that takes fewer ignores.
    unsafe { std::mem::transmute::<usize, Real>(function.address())(a, b, c, d, e, f) }
}

/// Calls a function that takes these words and then an environment, by default the process's own.
///
/// # Safety
/// They must be valid for it.
pub unsafe fn start(function: Hidden, first: &[usize], environment: Option<Texts>) -> c_int {
    let mut words = [0; 6];
    words[..first.len()].copy_from_slice(first);
    // SAFETY: The caller vouches for the arguments, of which only the environment changes.
    unsafe {
        with_recorder(environment.unwrap_or(environ), |environment| {
            words[first.len()] = environment as usize;
            call(function, words) as c_int
        })
    }
}

/// `execveat`, which older C libraries lack.
///
/// # Safety
/// The arguments must be valid for it.
pub unsafe fn start_at([folder, path, arguments, flags]: [usize; 4], environment: Texts) -> c_int {
    // SAFETY: The caller vouches for the arguments, of which only the environment changes.
    unsafe {
        with_recorder(environment, |environment| {
            libc::syscall(libc::SYS_execveat, folder, path, arguments, environment, flags) as c_int
        })
    }
}

/// What `execle` takes after its arguments.
///
/// # Safety
/// They must be those of such a call.
pub unsafe fn environment_after(arguments: Texts) -> Texts {
    // SAFETY: It follows the null pointer.
    unsafe { (*arguments.add(each(arguments).count() + 1)).cast() }
}

/// Calls `system` or `popen`. They take no environment, so the shell is told to set the variables.
///
/// # Safety
/// The arguments must be valid for it.
pub unsafe fn start_shell(function: Hidden, command: *const c_char, mode: usize) -> usize {
    let mut script = Vec::new();
    // SAFETY: The caller vouches for the command, and the C library for its environment.
    unsafe {
        with_additions(each(environ), |added| {
            for variable in each(added) {
                let parts = Vec::from_iter(variable.to_bytes().split(|byte| *byte == b'\''));
                script.extend([b"export '", &*parts.join(&b"'\\''"[..]), b"'; "].concat());
            }
        });
        if script.is_empty() || command.is_null() {
            return call(function, [command as usize, mode, 0, 0, 0, 0]);
        }
        script.extend(CStr::from_ptr(command).to_bytes_with_nul());
        call(function, [script.as_ptr() as usize, mode, 0, 0, 0, 0])
    }
}

/// Exports the functions of the C library that start programs. They do not call one another
/// through the linker, so each needs its own.
#[macro_export]
macro_rules! export_child_hooks {
    () => {
        const _: () = {
            use ::std::ffi::{c_char, c_int};

            use $crate::c::capture::Hidden::*;
            use $crate::c::capture::children::*;

            #[used]
            #[unsafe(link_section = ".init_array")]
            static REMEMBER: extern "C" fn() = remember;

            $crate::export_child_hooks! {
                execve(a: usize, b: usize, given: Texts) -> c_int =
                    start(Execute, &[a, b], Some(given));
                execvpe(a: usize, b: usize, given: Texts) -> c_int =
                    start(ExecuteInPath, &[a, b], Some(given));
                fexecve(a: usize, b: usize, given: Texts) -> c_int =
                    start(ExecuteOpen, &[a, b], Some(given));
                execveat(a: usize, b: usize, c: usize, given: Texts, d: usize) -> c_int =
                    start_at([a, b, c, d], given);
                execv(a: usize, b: usize) -> c_int = start(Execute, &[a, b], None);
                execvp(a: usize, b: usize) -> c_int = start(ExecuteInPath, &[a, b], None);
                posix_spawn(a: usize, b: usize, c: usize, d: usize, e: usize, given: Texts)
                    -> c_int = start(Spawn, &[a, b, c, d, e], Some(given));
                posix_spawnp(a: usize, b: usize, c: usize, d: usize, e: usize, given: Texts)
                    -> c_int = start(SpawnInPath, &[a, b, c, d, e], Some(given));
                system(command: *const c_char) -> c_int = start_shell(System, command, 0) as c_int;
                popen(command: *const c_char, mode: usize) -> usize =
                    start_shell(Pipe, command, mode);
            }
            $crate::export_child_hooks!(execl(list) => Execute, None);
            $crate::export_child_hooks!(execlp(list) => ExecuteInPath, None);
            $crate::export_child_hooks!(execle(list) => Execute, Some(environment_after(list)));
        };
    };
    // Stores the registers right below the arguments on the stack, which makes one list of all.
    ($name:ident($list:ident) => $function:ident, $environment:expr) => {
        const _: () = {
            unsafe extern "C" fn listed(path: usize, $list: Texts) -> c_int {
                // SAFETY: These are the arguments of a call to the real function.
                unsafe { start($function, &[path, $list as usize], $environment) }
            }

            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $name() {
                #[cfg(target_arch = "aarch64")]
                ::std::arch::naked_asm!(
                    "stp x30, x1, [sp, #-64]!",
                    "stp x2, x3, [sp, #16]", "stp x4, x5, [sp, #32]", "stp x6, x7, [sp, #48]",
                    "add x1, sp, #8",
                    "bl {listed}",
                    "ldr x30, [sp], #64",
                    "ret",
                    listed = sym listed,
                );
                #[cfg(target_arch = "x86_64")]
                ::std::arch::naked_asm!(
                    "pop r11",
                    "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                    "mov rsi, rsp",
                    "push r11",
                    "call {listed}",
                    "pop r11",
                    "add rsp, 40",
                    "push r11",
                    "ret",
                    listed = sym listed,
                );
            }
        };
    };
    ($($name:ident($($param:ident: $ty:ty),*) -> $result:ty = $body:expr;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($param: $ty),*) -> $result {
            // SAFETY: These are the arguments of a call to the real function.
            unsafe { $body }
        }
    )+};
}

//! Ending a process at once.

use std::ffi::c_int;

/// `_exit`, which runs no exit handler, but still ends the trace.
pub fn exit(status: c_int) -> ! {
    crate::end_process(status);
    leave(status)
}

/// The real `_exit`.
pub(super) fn leave(status: c_int) -> ! {
    loop {
        // SAFETY: It takes no memory.
        unsafe { libc::syscall(libc::SYS_exit_group, status) };
    }
}

/// Exports both of the C library's names for that.
#[macro_export]
macro_rules! export_exit_hooks {
    () => {
        $crate::export_exit_hooks!("_exit");
        $crate::export_exit_hooks!("_Exit");
    };
    ($symbol:literal) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn export(status: ::std::ffi::c_int) -> ! {
                $crate::c::capture::exit(status)
            }
        };
    };
}

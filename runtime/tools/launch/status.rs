//! How a process ended. A trace may be replayed on any system, so signals have Linux's numbers.

use std::process::ExitStatus;

const ILLEGAL: i32 = 4;
const TRAP: i32 = 5;
const ABORT: i32 = 6;
const BUS: i32 = 7;
const ARITHMETIC: i32 = 8;
const SEGMENT: i32 = 11;
const SYSTEM_CALL: i32 = 31;

/// The signals that a process brings on itself. Any other came from outside.
pub(crate) const CRASHES: [i32; 7] = [ILLEGAL, TRAP, ABORT, BUS, ARITHMETIC, SEGMENT, SYSTEM_CALL];

/// The signal that ended a program.
#[cfg(unix)]
pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
    // macOS gives these other numbers.
    Some(match std::os::unix::process::ExitStatusExt::signal(&status)? {
        libc::SIGBUS => BUS,
        libc::SIGSYS => SYSTEM_CALL,
        libc::SIGUSR1 => 10,
        libc::SIGUSR2 => 12,
        other => other,
    })
}

/// The signal that stands for the exception that ended a program.
#[cfg(windows)]
pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
    use windows_sys::Win32::Foundation as code;
    Some(match status.code()? {
        code::STATUS_CONTROL_C_EXIT => libc::SIGINT,
        code::STATUS_ACCESS_VIOLATION | code::STATUS_STACK_OVERFLOW => SEGMENT,
        code::STATUS_ILLEGAL_INSTRUCTION | code::STATUS_PRIVILEGED_INSTRUCTION => ILLEGAL,
        code::STATUS_BREAKPOINT => TRAP,
        code::STATUS_IN_PAGE_ERROR | code::STATUS_DATATYPE_MISALIGNMENT => BUS,
        code::STATUS_FLOAT_DENORMAL_OPERAND..=code::STATUS_INTEGER_OVERFLOW => ARITHMETIC,
        // Any other error of the system's, such as the one that Rust aborts with.
        other if other.cast_unsigned() >> 28 == 0xc => ABORT,
        _ => return None,
    })
}

/// A program's status, as a shell would give it.
pub(crate) fn code_of(status: ExitStatus) -> u8 {
    let code = signal_of(status).map(|signal| 128 + signal).or(status.code());
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}

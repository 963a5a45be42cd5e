//! Standing between the library and a callback.

use super::abi::{Arguments, bytes_of, load_bits, store_bits};
use super::capture::thread::{Side, keeping_errno};
use super::{Callback, Command};

/// What a callback's userdata points to once it has been replaced.
///
/// It is never freed: only the library knows which call is the last, and the program must survive
/// a description that is wrong about that.
pub struct Hook {
    report: Report,
    /// The program's own function, or 0, and its userdata.
    original: (u64, u64),
}

type Report = Box<dyn Fn(&[u8]) + Send + Sync>;

impl Hook {
    /// Gives the function and the userdata to pass in place of `original`.
    ///
    /// Each time that the library calls back, `report` first gets the arguments of `event`.
    pub fn install(
        (callback, event): (&Callback, &'static Command),
        receiver: u64,
        original: (u64, u64),
        report: impl Fn(&mut [u8]) + Send + Sync + 'static,
    ) -> (u64, u64) {
        let Some((_, trampoline)) = callback.event else { return original };
        let has_receiver = callback.has_receiver;
        let report = Box::new(move |args: &[u8]| {
            let mut frame = if has_receiver { receiver.to_le_bytes().to_vec() } else { Vec::new() };
            frame.extend_from_slice(args);
            frame.resize(event.size as usize, 0);
            report(&mut frame);
        });
        let hook = Box::new(Self { report, original });
        (trampoline() as u64, Box::into_raw(hook) as u64)
    }

    /// Reports a call from the library, and passes it on to the program.
    ///
    /// # Safety
    /// `args` must hold, at `userdata`, a hook whose original function has this signature.
    pub(super) unsafe fn run<A: Arguments, R>(mut args: A, userdata: usize) -> R {
        let slot = &mut bytes_of(&mut args)[userdata..];
        let hook = load_bits(slot, 8) as *const Self;
        // SAFETY: `install` made the hook, and it is never freed.
        let Self { ref report, original: (function, userdata) } = *unsafe { &*hook };
        store_bits(slot, 8, userdata);
        keeping_errno(|| {
            let _inside = Side::Library.enter();
            report(bytes_of(&mut args));
        });
        if function == 0 {
            // SAFETY: Results are numbers, or structs of numbers.
            return unsafe { std::mem::zeroed() };
        }
        let _outside = Side::Program.enter();
        // SAFETY: These are the arguments that the library meant for that function.
        unsafe { args.call(function as usize) }
    }
}

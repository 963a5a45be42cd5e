//! Reading signals from a descriptor, which installs no handler and tells who sent each.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGPIPE, sigset_t};

static IGNORED_PIPES: AtomicBool = AtomicBool::new(false);

/// Runs before `main`, which Rust starts by ignoring `SIGPIPE`.
#[used]
#[unsafe(link_section = ".init_array")]
static LOOK_AT_PIPES: extern "C" fn() = {
    extern "C" fn look() {
        // SAFETY: It only fills the struct, for which zeros are valid.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGPIPE, std::ptr::null(), &mut action);
            action
        };
        IGNORED_PIPES.store(action.sa_sigaction == SIG_IGN, Relaxed);
    }
    look
};

/// A signal's number and its sender.
pub(super) type Sent = [u32; 2];

/// What this process was started with.
#[derive(Clone, Copy)]
pub(super) struct Inherited {
    mask: sigset_t,
    on_child: libc::sighandler_t,
}

impl Inherited {
    /// Also lets this process wait for children, which it cannot while it ignores `SIGCHLD`.
    pub fn take() -> Self {
        // SAFETY: Zeros are a valid set, and no handler is installed.
        unsafe {
            let mut mask = std::mem::zeroed();
            libc::sigprocmask(libc::SIG_BLOCK, std::ptr::null(), &mut mask);
            Self { mask, on_child: libc::signal(SIGCHLD, SIG_DFL) }
        }
    }

    /// It is safe between `fork` and `exec`.
    pub fn restore(&self) {
        // SAFETY: No handler is installed, since a new process has none.
        unsafe {
            libc::signal(SIGCHLD, self.on_child);
            libc::signal(SIGPIPE, if IGNORED_PIPES.load(Relaxed) { SIG_IGN } else { SIG_DFL });
        }
        self.restore_mask();
    }

    pub fn restore_mask(&self) {
        // SAFETY: The set is valid.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &self.mask, std::ptr::null_mut()) };
    }
}

/// Ends this process by Ctrl-C if that ended its child. A shell's loop goes on after any status.
pub(super) fn share_interruption(child: std::process::ExitStatus) {
    if super::signal_of(child) == Some(libc::SIGINT) {
        // SAFETY: Zeros are an empty set, and no handler is installed.
        unsafe {
            libc::signal(libc::SIGINT, SIG_DFL);
            libc::raise(libc::SIGINT);
            libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
        }
    }
}

/// Some blocked signals. After a fork, each process reads its own.
pub(super) struct Signals(File);

impl Signals {
    pub fn block(is_wanted: impl Fn(i32) -> bool) -> io::Result<Self> {
        // SAFETY: Zeros are an empty set, and the descriptor is new.
        unsafe {
            let mut set = std::mem::zeroed();
            for signal in (1..=libc::SIGRTMAX()).filter(|signal| is_wanted(*signal)) {
                libc::sigaddset(&mut set, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
            match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => Err(io::Error::last_os_error()),
                descriptor => Ok(Self(File::from_raw_fd(descriptor))),
            }
        }
    }

    pub fn take_pending(&self) -> Vec<Sent> {
        let next = || {
            let mut bytes = [0; size_of::<libc::signalfd_siginfo>()];
            (&self.0).read_exact(&mut bytes).ok()?;
            // SAFETY: The struct consists of numbers.
            let info: libc::signalfd_siginfo = unsafe { std::mem::transmute(bytes) };
            Some([info.ssi_signo, info.ssi_pid])
        };
        std::iter::from_fn(next).collect()
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

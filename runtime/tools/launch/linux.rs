//! `record` as two processes in the program's process group.
//!
//! The *front* is the one that the user started. It hands its signals to its child, the
//! *launcher*, which is the program's parent. A signal that the launcher got too went to the whole
//! group, so the program has it already. The launcher also adopts the program's orphans and stays
//! until they end, because they load the interposer from its memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::Result;
use foldhash::HashMap;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Pid, WaitOptions};

use super::signals::{Inherited, Sent, Signals, share_interruption};

/// How long a sender that signals processes one by one, as a service manager does, may take.
const SWEEP: Duration = Duration::from_millis(10);

pub(crate) struct Launcher {
    front: UnixStream,
    /// Those of this process, and those that have been read from there and not yet matched.
    signals: Signals,
    witnessed: Vec<Sent>,
    inherited: Inherited,
    ended: HashMap<u32, ExitStatus>,
    /// The program's own.
    status: Option<ExitStatus>,
}

/// Runs `work` in the launcher, and gives its status in both processes. No thread may be running.
pub(crate) fn with_launcher(work: impl FnOnce(&mut Launcher) -> Result<u8>) -> Result<u8> {
    use libc::{SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU};
    let inherited = Inherited::take();
    // A shell sees a job stop only if the front stops too.
    let signals = Signals::block(|it| ![SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU].contains(&it))?;
    let (launcher, front) = UnixStream::pair()?;
    // SAFETY: There is no other thread to leave a lock held.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error().into()),
        0 => {
            drop(launcher);
            process::set_child_subreaper(Some(process::getpid()))?;
            // Otherwise `killall` on the tool's name would look like a signal to the group.
            std::fs::write("/proc/self/comm", "apic-launcher")?;
            let (witnessed, ended) = (Vec::new(), HashMap::default());
            let mut launcher =
                Launcher { front, signals, witnessed, inherited, ended, status: None };
            let code = work(&mut launcher)?;
            launcher.status.into_iter().for_each(share_interruption);
            Ok(code)
        }
        child => {
            drop(front);
            Ok(be_front(launcher, child, &signals)?)
        }
    }
}

fn be_front(mut launcher: UnixStream, child: i32, signals: &Signals) -> io::Result<u8> {
    while !wait_for(launcher.as_fd(), signals.as_fd())? {
        for sent in signals.take_pending() {
            // If the launcher has just ended, the next round finds that out.
            let _ = launcher.write_all(sent.map(u32::to_ne_bytes).as_flattened());
        }
    }
    let mut status = [0];
    if launcher.read_exact(&mut status).is_ok() {
        return Ok(status[0]);
    }
    let ended = process::waitpid(Pid::from_raw(child), WaitOptions::empty())?;
    let status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
    status.into_iter().for_each(share_interruption);
    Ok(status.map_or(1, super::code_of))
}

impl Launcher {
    /// Runs a program to its end.
    pub fn run(&mut self, program: &mut Command) -> io::Result<ExitStatus> {
        let (inherited, endings) = (self.inherited, Signals::block(|it| it == libc::SIGCHLD)?);
        let restore = move || {
            inherited.restore();
            Ok(())
        };
        // SAFETY: It is safe between `fork` and `exec`.
        let process = unsafe { program.pre_exec(restore) }.spawn()?.id();
        // The program did not exist when these came.
        self.signals.take_pending();
        loop {
            self.has_survivors();
            if let Some(status) = self.status_of(process) {
                return Ok(*self.status.insert(status));
            }
            if wait_for(self.front.as_fd(), endings.as_fd())? {
                self.pass_on(process as i32);
            }
            endings.take_pending();
        }
    }

    fn pass_on(&mut self, program: i32) {
        let mut bytes = [[0; 4]; 2];
        let sent = match self.front.read_exact(bytes.as_flattened_mut()) {
            Ok(()) => bytes.map(u32::from_ne_bytes),
            // The front was killed, in the one way that it cannot pass on.
            Err(_) => [libc::SIGKILL as u32, 0],
        };
        let was_witnessed = [Duration::ZERO, SWEEP].into_iter().any(|pause| {
            std::thread::sleep(pause);
            self.witnessed.extend(self.signals.take_pending());
            let position = self.witnessed.iter().position(|witnessed| *witnessed == sent);
            position.map(|position| self.witnessed.remove(position)).is_some()
        });
        let is_in_group = process::getpgid(Pid::from_raw(program)) == Ok(process::getpgrp());
        if !(was_witnessed && is_in_group) {
            // SAFETY: No memory is involved. It has not been waited for, so the id is its own.
            unsafe { libc::kill(program, sent[0] as i32) };
        }
    }

    /// How the program, or an orphan of it, ended.
    pub fn status_of(&self, process: u32) -> Option<ExitStatus> {
        self.ended.get(&process).copied()
    }

    /// Whether it is known that the program, or a process that it started, still runs.
    pub fn has_survivors(&mut self) -> bool {
        self.reap(WaitOptions::NOHANG)
    }

    fn reap(&mut self, options: WaitOptions) -> bool {
        loop {
            let (process, status) = match process::wait(options) {
                Ok(Some(ended)) => ended,
                result => return result.is_ok(),
            };
            self.ended.insert(process.as_raw_pid() as u32, ExitStatus::from_raw(status.as_raw()));
        }
    }

    /// Has the front exit with `status`, and waits unseen for the processes that are left.
    pub fn outlast(&mut self, status: u8) -> io::Result<()> {
        // Whoever reads this command's output waits until each copy of a descriptor is closed.
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        for entry in std::fs::read_dir("/proc/self/fd")? {
            let Ok(descriptor) = entry?.file_name().to_string_lossy().parse() else { continue };
            // SAFETY: Only inherited descriptors change, since its own close on `exec`.
            unsafe {
                if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                    libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&nothing), descriptor);
                }
            }
        }
        process::setsid()?;
        // The front may have been killed.
        let _ = self.front.write_all(&[status]);
        self.signals.take_pending();
        self.inherited.restore_mask();
        self.reap(WaitOptions::empty());
        Ok(())
    }
}

/// Waits until either can be read, and says whether the first can.
fn wait_for(first: BorrowedFd, second: BorrowedFd) -> io::Result<bool> {
    let mut both = [first, second].map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
    poll(&mut both, None)?;
    Ok(!both[0].revents().is_empty())
}

//! Following the processes that a program starts. On Windows `cargo run` cannot become the
//! program that it runs, so the one that records is often a grandchild.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, STILL_ACTIVE};
use windows_sys::Win32::System::IO::{CreateIoCompletionPort, GetQueuedCompletionStatus};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JOBOBJECTINFOCLASS,
    JobObjectAssociateCompletionPortInformation, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetExitCodeProcess, INFINITE, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
};

/// `JOB_OBJECT_MSG_NEW_PROCESS`, which the bindings have only in a large module.
const NEW_PROCESS: u32 = 6;

/// A handle to each process, which keeps its status after it has ended.
#[derive(Default)]
pub(super) struct Descendants(Arc<Mutex<HashMap<u32, OwnedHandle>>>);

impl Descendants {
    /// Puts this process into a job, which its descendants join and which reports each of them.
    pub fn follow(&self) -> io::Result<()> {
        // SAFETY: Both handles are new, and each struct is the one for its class.
        let (job, port) = unsafe {
            let job = own(CreateJobObjectW(null(), null()))?;
            let port = own(CreateIoCompletionPort(INVALID_HANDLE_VALUE, null_mut(), 0, 1))?;
            let reports = JOBOBJECT_ASSOCIATE_COMPLETION_PORT {
                CompletionKey: null_mut(),
                CompletionPort: port.as_raw_handle(),
            };
            set(&job, JobObjectAssociateCompletionPortInformation, &reports)?;
            // A program that asks to leave its job must not be refused.
            let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
            limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
            set(&job, JobObjectExtendedLimitInformation, &limits)?;
            check(AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()))?;
            (job, port)
        };
        let all = self.0.clone();
        let listen = move || {
            let _job = job;
            while let Ok(id) = next_process(&port) {
                // SAFETY: The handle is new.
                let process = unsafe { own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id)) };
                let mut all = apic_record::lock(&all);
                all.extend(process.map(|process| (id, process)));
            }
        };
        std::thread::Builder::new().spawn(listen).map(drop)
    }

    pub fn status_of(&self, process: u32) -> Option<ExitStatus> {
        let (all, mut code) = (apic_record::lock(&self.0), 0);
        // SAFETY: The handle is open, and the code is valid for writing.
        check(unsafe { GetExitCodeProcess(all.get(&process)?.as_raw_handle(), &mut code) }).ok()?;
        (code != STILL_ACTIVE as u32).then(|| ExitStatus::from_raw(code))
    }
}

fn next_process(port: &OwnedHandle) -> io::Result<u32> {
    let (port, mut message, mut key, mut id) = (port.as_raw_handle(), 0, 0, null_mut());
    while message != NEW_PROCESS {
        // SAFETY: All three are valid for writing. The last gets a number, and is never followed.
        check(unsafe {
            GetQueuedCompletionStatus(port, &mut message, &mut key, &mut id, INFINITE)
        })?;
    }
    Ok(id.addr() as u32)
}

/// # Safety
/// `T` must be the struct for `class`.
unsafe fn set<T>(job: &OwnedHandle, class: JOBOBJECTINFOCLASS, value: &T) -> io::Result<()> {
    let (value, size) = (std::ptr::from_ref(value).cast(), size_of::<T>() as u32);
    // SAFETY: It is told the value's size.
    check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, value, size) })
}

/// # Safety
/// The handle must be null, or open with no other owner.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: The caller says so.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(has_worked: i32) -> io::Result<()> {
    if has_worked == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

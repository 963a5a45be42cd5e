//! The few things that the recorder asks of the operating system beyond `std`.

mod exit;
#[cfg(not(unix))]
mod other;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use exit::{has_lost_its_threads, last_at_exit};
#[cfg(not(unix))]
pub(crate) use other::*;
#[cfg(not(any(unix, windows)))]
pub use other::{create_private, is_being_recorded};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// The bytes of the addresses on this thread's stack, if this system can list them quickly.
pub(crate) fn return_addresses() -> Option<Vec<u8>> {
    #[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
    {
        let mut addresses = [std::ptr::null_mut(); 256];
        // SAFETY: It is told how many addresses there is room for.
        let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), addresses.len() as _) };
        let addresses = addresses.iter().take(usize::try_from(count).ok()?);
        Some(addresses.flat_map(|address| address.addr().to_le_bytes()).collect())
    }
    #[cfg(not(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos")))]
    None
}

/// Tells the file system of a coming write, which makes a large one faster.
pub(crate) fn preallocate(file: &std::fs::File, offset: u64, len: u64) {
    #[cfg(target_os = "linux")]
    if let (Ok(offset), Ok(len)) = (offset.try_into(), len.try_into()) {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // SAFETY: The descriptor is open. The write that follows reports any lack of space.
        unsafe { libc::fallocate(descriptor, libc::FALLOC_FL_KEEP_SIZE, offset, len) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (file, offset, len);
}

/// Fails if the disk is nearly full and its file system copies on write. There even a store to a
/// mapping that has its room can find none, which kills the program.
pub(crate) fn check_room(_file: &std::fs::File) -> std::io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        const RESERVE: i128 = 256 << 20;
        // SAFETY: The descriptor is open, and the struct is valid for writing and when zero.
        let (status, disk) = unsafe {
            let mut disk: libc::statfs = std::mem::zeroed();
            (libc::fstatfs(std::os::fd::AsRawFd::as_raw_fd(_file), &mut disk), disk)
        };
        // Btrfs, ZFS and bcachefs.
        let copies = cfg!(target_os = "macos")
            || [0x9123_683E, 0x2FC1_2FC1, 0xCA45_1A4E].contains(&i128::from(disk.f_type));
        if status == 0 && copies && i128::from(disk.f_bavail) * i128::from(disk.f_bsize) < RESERVE {
            return Err(std::io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}

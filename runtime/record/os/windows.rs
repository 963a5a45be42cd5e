//! Files on Windows.

use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{
    ERROR_LOCK_VIOLATION, GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree,
};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidA, ConvertStringSecurityDescriptorToSecurityDescriptorW as parse_rights,
    SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, CREATE_NEW, CreateFileW, FILE_ATTRIBUTE_NORMAL,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    GetFileInformationByHandle, LockFile, UnlockFile,
};

/// Creates a file that did not exist, and that only its owner can read. It would otherwise take
/// its folder's rights.
pub fn create_private(path: &Path) -> io::Result<File> {
    let name: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // Nothing is inherited, and the user has full access.
    let rights: Vec<u16> = format!("D:P(A;;FA;;;{})\0", user()?).encode_utf16().collect();
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: null_mut(),
        bInheritHandle: 0,
    };
    // SAFETY: Both strings end in a NUL. The descriptor is freed once, after its only use, and
    // nothing else owns the handle.
    unsafe {
        let descriptor = &mut attributes.lpSecurityDescriptor;
        if parse_rights(rights.as_ptr(), SDDL_REVISION_1, descriptor, null_mut()) == 0 {
            return Err(io::Error::last_os_error());
        }
        let handle = CreateFileW(
            name.as_ptr(),
            GENERIC_READ | GENERIC_WRITE,
            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
            &attributes,
            CREATE_NEW,
            FILE_ATTRIBUTE_NORMAL,
            null_mut(),
        );
        let error = io::Error::last_os_error();
        LocalFree(attributes.lpSecurityDescriptor);
        if handle == INVALID_HANDLE_VALUE { Err(error) } else { Ok(File::from_raw_handle(handle)) }
    }
}

/// The id of the user that this process runs as. A file's owner may be a group instead.
fn user() -> io::Result<String> {
    // What `GetCurrentProcessToken` gives, which is only a macro in C.
    let token = std::ptr::without_provenance_mut(-4_isize as usize);
    let (mut facts, mut size, mut text) = ([0_usize; 32], 0, null_mut());
    let (room, facts) = (size_of_val(&facts) as u32, facts.as_mut_ptr());
    // SAFETY: The buffer is aligned for the struct, and has the stated size. The text ends in a
    // NUL, and is freed once it has been copied.
    unsafe {
        if GetTokenInformation(token, TokenUser, facts.cast(), room, &mut size) == 0
            || ConvertSidToStringSidA((*facts.cast::<TOKEN_USER>()).User.Sid, &mut text) == 0
        {
            return Err(io::Error::last_os_error());
        }
        let id = std::ffi::CStr::from_ptr(text.cast()).to_string_lossy().into_owned();
        LocalFree(text.cast());
        Ok(id)
    }
}

/// The high half of an offset that no trace reaches. A locked byte cannot be read or written, so
/// the one that marks a recording lies there.
const FAR: u32 = 0x7fff_ffff;

fn try_lock(file: &File) -> io::Result<()> {
    // SAFETY: No memory is involved.
    match unsafe { LockFile(file.as_raw_handle(), 0, FAR, 1, 0) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Marks a trace as being recorded for as long as it is open.
pub(crate) fn hold(file: File) -> File {
    let _ = try_lock(&file);
    file
}

/// Whether some process still records to this trace.
pub fn is_being_recorded(file: &File) -> bool {
    // SAFETY: No memory is involved.
    let unlock = |()| unsafe { UnlockFile(file.as_raw_handle(), 0, FAR, 1, 0) };
    let refusal = try_lock(file).map(unlock).err().and_then(|error| error.raw_os_error());
    refusal == Some(ERROR_LOCK_VIOLATION as i32)
}

/// What tells a file from all others: its volume, and its number there.
pub(crate) type FileId = [u32; 3];

pub(crate) fn file_id(file: &File) -> io::Result<FileId> {
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: The struct is valid for writing.
    if unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut facts) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok([facts.dwVolumeSerialNumber, facts.nFileIndexHigh, facts.nFileIndexLow])
}

/// The id of what has this name. A link is not followed.
pub(crate) fn path_id(path: &Path) -> io::Result<FileId> {
    file_id(&File::options().access_mode(0).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)?)
}

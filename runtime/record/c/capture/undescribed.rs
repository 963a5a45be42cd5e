//! Functions whose signatures are unknown, such as variadic ones. A call only marks the trace.

use super::Interposer;
use super::thread::{Side, keeping_errno};

impl Interposer {
    /// Records that the program calls such a function, and gives the real one.
    ///
    /// `caller` is where its return address lies.
    pub fn pass(&'static self, index: u16, caller: &usize) -> usize {
        let mut visit = Side::RECORDER.enter();
        let found = keeping_errno(|| {
            let command = self.library.interface().command(index);
            if self.is_program(&mut visit, Some(std::ptr::from_ref(caller) as usize), index)
                && let Some(session) = self.session()
            {
                let (name, reason) = (command.name(), command.undescribed.unwrap_or_default());
                session.plain(index, 0, |_| {});
                self.mark(&format!("`{name}` is not described: {reason}"));
            }
            self.library.function(index)
        });
        found.flatten().unwrap_or_else(|| self.recover(index, 0, found.is_none()))
    }
}

/// Exports a function that leaves every argument register and the stack as they were.
#[macro_export]
macro_rules! export_undescribed {
    ($interposer:ident, $index:literal, $symbol:literal) => {
        const _: () = {
            extern "C" fn pass(caller: &usize) -> usize {
                $interposer.pass($index, caller)
            }

            #[unsafe(export_name = $symbol)]
            #[unsafe(naked)]
            unsafe extern "C" fn export() {
                #[cfg(target_arch = "aarch64")]
                ::std::arch::naked_asm!(
                    ".cfi_startproc",
                    "stp x8, x30, [sp, #-208]!", ".cfi_def_cfa_offset 208", ".cfi_offset x30, -200",
                    "stp x0, x1, [sp, #16]", "stp x2, x3, [sp, #32]",
                    "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
                    "stp q0, q1, [sp, #80]", "stp q2, q3, [sp, #112]",
                    "stp q4, q5, [sp, #144]", "stp q6, q7, [sp, #176]",
                    "add x0, sp, #8",
                    "bl {pass}",
                    "mov x16, x0",
                    "ldp x0, x1, [sp, #16]", "ldp x2, x3, [sp, #32]",
                    "ldp x4, x5, [sp, #48]", "ldp x6, x7, [sp, #64]",
                    "ldp q0, q1, [sp, #80]", "ldp q2, q3, [sp, #112]",
                    "ldp q4, q5, [sp, #144]", "ldp q6, q7, [sp, #176]",
                    "ldp x8, x30, [sp], #208", ".cfi_def_cfa_offset 0", ".cfi_restore x30",
                    "br x16",
                    ".cfi_endproc",
                    pass = sym pass,
                );
                #[cfg(target_arch = "x86_64")]
                ::std::arch::naked_asm!(
                    ".cfi_startproc",
                    "sub rsp, 184", ".cfi_def_cfa_offset 192",
                    "mov [rsp + 128], rdi", "mov [rsp + 136], rsi", "mov [rsp + 144], rdx",
                    "mov [rsp + 152], rcx", "mov [rsp + 160], r8", "mov [rsp + 168], r9",
                    "mov [rsp + 176], rax",
                    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movups [rsp + 16 * \\n], xmm\\n", ".endr",
                    "lea rdi, [rsp + 184]",
                    "call {pass}",
                    "mov r11, rax",
                    "mov rdi, [rsp + 128]", "mov rsi, [rsp + 136]", "mov rdx, [rsp + 144]",
                    "mov rcx, [rsp + 152]", "mov r8, [rsp + 160]", "mov r9, [rsp + 168]",
                    "mov rax, [rsp + 176]",
                    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movups xmm\\n, [rsp + 16 * \\n]", ".endr",
                    "add rsp, 184", ".cfi_def_cfa_offset 8",
                    "jmp r11",
                    ".cfi_endproc",
                    pass = sym pass,
                );
            }
        };
    };
}

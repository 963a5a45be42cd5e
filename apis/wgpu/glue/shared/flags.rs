//! The bits of a set of flags as one number, so that a trace can keep those that have no name.

#[allow(dead_code, reason = "capture only widens, and replay only narrows")]
pub trait FlagBits {
    fn widen(self) -> u64;

    fn narrow(bits: u64) -> Self;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl FlagBits for $ty {
            fn widen(self) -> u64 {
                self.into()
            }

            fn narrow(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

integers!(u8, u16, u32, u64);

/// These have one word for WebGPU's flags, and one for wgpu's own.
#[cfg(not(wgpu = "30"))]
macro_rules! pairs {
    ($($ty:ty),*) => {$(
        impl FlagBits for $ty {
            fn widen(self) -> u64 {
                u64::from(self.0[0]) | u64::from(self.0[1]) << 32
            }

            fn narrow(bits: u64) -> Self {
                Self([bits as u32, (bits >> 32) as u32])
            }
        }
    )*};
}

#[cfg(not(wgpu = "30"))]
pairs!(wgpu::wgt::BufferUsagesBits, wgpu::wgt::ShaderStagesBits);

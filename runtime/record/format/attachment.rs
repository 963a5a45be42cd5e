//! What a record refers to beside its arguments.

/// One word of a record's list. The top two bits say which sort it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attachment {
    /// The number of a payload that an argument stands for.
    Data(u64),
    /// The number of a payload that holds the program's call stack as text.
    Stack(u64),
    /// When the call began, in microseconds from the start of the recording.
    Time(u64),
    /// The pointer that starts at this position of the arguments leads into the same buffer as
    /// others do. It lies at this offset in a block of [`SHARED_SIZE`] bytes that holds them all.
    Overlap { position: u32, offset: u32 },
}

pub const SHARED_SIZE: u64 = 1 << 30;

const VALUE: u64 = u64::MAX >> 2;

impl Attachment {
    pub fn from_word(word: u64) -> Self {
        match word >> 62 {
            1 => Self::Stack(word & VALUE),
            2 => Self::Time(word & VALUE),
            3 => {
                Self::Overlap { position: (word >> 30) as u32, offset: (word % SHARED_SIZE) as u32 }
            }
            _ => Self::Data(word),
        }
    }

    pub fn to_word(self) -> u64 {
        match self {
            Self::Data(number) => number,
            Self::Stack(number) => 1 << 62 | number,
            Self::Time(microseconds) => 2 << 62 | microseconds & VALUE,
            Self::Overlap { position, offset } => {
                3 << 62 | u64::from(position) << 30 | u64::from(offset)
            }
        }
    }

    /// The payload that it needs.
    pub fn payload(self) -> Option<u64> {
        match self {
            Self::Data(number) | Self::Stack(number) => Some(number),
            Self::Time(_) | Self::Overlap { .. } => None,
        }
    }
}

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
}

const VALUE: u64 = u64::MAX >> 2;

impl Attachment {
    pub fn from_word(word: u64) -> Self {
        match word >> 62 {
            1 => Self::Stack(word & VALUE),
            2 => Self::Time(word & VALUE),
            _ => Self::Data(word),
        }
    }

    pub fn to_word(self) -> u64 {
        match self {
            Self::Data(number) => number,
            Self::Stack(number) => 1 << 62 | number,
            Self::Time(microseconds) => 2 << 62 | microseconds & VALUE,
        }
    }

    /// The payload that it needs.
    pub fn payload(self) -> Option<u64> {
        match self {
            Self::Data(number) | Self::Stack(number) => Some(number),
            Self::Time(_) => None,
        }
    }
}

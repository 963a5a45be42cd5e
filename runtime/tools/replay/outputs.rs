//! What a replayer hands back: readbacks, frames, errors and the adapter's name.

use apic_record::Readback;

use super::{ImageLayout, Shortfall};

/// Takes what one call of a replay produces.
#[derive(Default)]
pub struct Outputs {
    pub(super) given: Vec<Output>,
    pub(super) wants_pictures: bool,
}

pub(super) enum Output {
    /// Missing from a readback that is as recorded.
    Readback(Option<Box<Difference>>),
    /// The frame that is about to be presented was among the readbacks.
    FrameRead,
    Result(Result<(), String>),
    UnfollowedResult,
    Image {
        bytes: Vec<u8>,
        layout: ImageLayout,
        is_presented: bool,
    },
    Error(String),
    Loss {
        loss: Loss,
        is_recorded: bool,
    },
    Adapter(String),
    LeftOut(Box<Shortfall>),
}

/// A readback whose hash is not the recorded one.
pub(super) struct Difference {
    pub len: u64,
    pub hash: u64,
    pub kept: Option<Vec<u8>>,
    pub replayed: Vec<u8>,
    pub image: Option<ImageLayout>,
}

/// How a device was lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The program destroyed it, and may have ended before it heard of that.
    Destroyed,
    /// With the library's message.
    Failed(String),
}

impl Outputs {
    /// Compares what the replay read back with what the program did.
    pub fn readback(&mut self, recorded: Readback, replayed: &[u8], image: Option<ImageLayout>) {
        image.into_iter().for_each(|layout| self.image(replayed, layout, false));
        self.compare(recorded, replayed, image);
    }

    /// Compares a frame that a later call presents.
    pub fn frame_readback(&mut self, recorded: Readback, bytes: &[u8], image: Option<ImageLayout>) {
        self.given.push(Output::FrameRead);
        self.compare(recorded, bytes, image);
    }

    /// Takes the verdict on values that a call gave back: how they differ, if they do.
    pub fn compared(&mut self, verdict: Result<(), String>) {
        self.given.push(Output::Result(verdict));
    }

    /// Says that the call returned a pointer to data which the trace does not hold.
    pub fn unfollowed_result(&mut self) {
        self.given.push(Output::UnfollowedResult);
    }

    /// Whether presented frames are wanted. If not, the replayer need not read them.
    pub fn wants_frames(&self) -> bool {
        self.wants_pictures
    }

    /// Takes the frame that the current call presents.
    pub fn present(&mut self, bytes: &[u8], image: ImageLayout) {
        self.image(bytes, image, true);
    }

    /// Takes the name of an adapter that the replay uses, in the form that the recorder notes.
    pub fn adapter(&mut self, name: impl AsRef<str>) {
        self.given.push(Output::Adapter(name.as_ref().trim_end_matches(' ').to_owned()));
    }

    /// Takes what the device that was just requested lacks of the one that the program had.
    pub fn left_out(&mut self, shortfall: Shortfall) {
        self.given.extend((!shortfall.is_empty()).then(|| Output::LeftOut(shortfall.into())));
    }

    /// Takes an error that the library raised during the current call.
    pub fn error(&mut self, message: impl std::fmt::Display) {
        self.given.push(Output::Error(message.to_string()));
    }

    /// Takes the loss of a device in this replay.
    pub fn lost(&mut self, loss: Loss) {
        self.given.push(Output::Loss { loss, is_recorded: false });
    }

    /// Says that the current call is the record of a device's loss.
    pub fn recorded_loss(&mut self, loss: Loss) {
        self.given.push(Output::Loss { loss, is_recorded: true });
    }

    /// Whether the library has raised an error during the current call.
    pub fn has_error(&self) -> bool {
        self.given.iter().any(|output| matches!(output, Output::Error(_)))
    }

    pub(super) fn into_errors(self) -> Vec<String> {
        let error = |output| if let Output::Error(message) = output { Some(message) } else { None };
        self.given.into_iter().filter_map(error).collect()
    }

    fn image(&mut self, bytes: &[u8], layout: ImageLayout, is_presented: bool) {
        if self.wants_pictures && layout.fits(bytes.len()) {
            self.given.push(Output::Image { bytes: bytes.to_vec(), layout, is_presented });
        }
    }

    fn compare(&mut self, recorded: Readback, replayed: &[u8], image: Option<ImageLayout>) {
        let difference = || Difference {
            len: recorded.len,
            hash: recorded.hash,
            kept: recorded.bytes.filter(|kept| kept.len() == replayed.len()).map(<[u8]>::to_vec),
            replayed: replayed.to_vec(),
            image: image.filter(|image| image.fits(replayed.len())),
        };
        self.given
            .push(Output::Readback((!recorded.matches(replayed)).then(|| difference().into())));
    }
}

//! Every annotation that has a meaning. Checking, the editor and the manual all come from here.

use super::Kind::{Condition, Constant, Event, Number, OneOf, Path, Sibling, Text, UpTo, Version};
use super::Place::*;
use super::Reader::{C, Checker, Lints, Model, Templates, Wgpu};
use super::{Argument, Count, Definition, Kind, Place, Topic};

macro_rules! annotations {
    (@count) => { Count::One };
    (@count optional) => { Count::Optional };
    (@count many) => { Count::Many };
    (@repeats) => { false };
    (@repeats repeatedly) => { true };
    ($($title:literal {$(
        $(#[doc = $line:literal])*
        $known:ident $name:literal ($($argument:ident $($count:ident)?: $kind:expr),*)
            on $($place:ident)|+ $(, $repeats:ident)? => $($reader:ident),+;
    )*})*) => {
        /// An annotation that apic acts on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Known {
            $($($known,)*)*
        }

        pub const TOPICS: &[Topic] =
            &[$(Topic { title: $title, annotations: &[$(Known::$known),*] }),*];

        impl Known {
            pub const ALL: &[Self] = &[$($(Self::$known,)*)*];

            /// The annotation with this name, which is given without its `@`.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($($name => Some(Self::$known),)*)*
                    _ => None,
                }
            }

            pub fn definition(self) -> &'static Definition {
                match self {
                    $($(Self::$known => &Definition {
                        name: $name,
                        arguments: &[$(Argument {
                            name: stringify!($argument),
                            kind: $kind,
                            count: annotations!(@count $($count)?),
                        }),*],
                        places: &[$($place),+],
                        repeats: annotations!(@repeats $($repeats)?),
                        readers: &[$($reader),+],
                        lines: &[$($line),*],
                    },)*)*
                }
            }
        }
    };
}

/// Uses that version 0.1 took: the annotation, its place, and what to write there now.
pub const MOVED: &[(Known, Place, Known)] = &[
    (Known::Readback, Parameter, Known::Digest),
    (Known::Readback, Field, Known::Digest),
    (Known::Transient, Command, Known::TransientResult),
    (Known::Default, Field, Known::NativeDefault),
];

/// The annotations that only a pointer can have.
pub const OF_POINTERS: &[Known] = {
    use Known::{Capacity, Chain, In, Inout, Length, Offset, Out};
    &[In, Out, Inout, Length, Capacity, Offset, Chain]
};

annotations! {
"The language and its lints" {
    /// Its values are objects that the library hands out, so replay swaps in its own.
    Handle "handle" () on Pseudonym => Model;
    /// Google's name for `@handle`.
    ReplayRemap "replay_remap" () on Anything => Model;
    /// Its memory is [the model's own](language.md#the-fence), not the program's.
    Internal "internal" () on Anything => Checker;
    /// A call of it belongs before the fence.
    PreFence "pre_fence" () on Subroutine | Extern | Command => Checker;
    /// A call of it belongs after the fence.
    PostFence "post_fence" () on Subroutine | Extern | Command => Checker;
    /// It is expanded at each call.
    Inline "inline" () on Subroutine => Model;
    /// The run-time library implements it. Those of [`effects.api`](../apis/effects.api) tell
    /// `trim` what a call touches, and those of [`device.api`](../apis/device.api) tell the
    /// recorder what a device does.
    Effect "effect" () on Extern => Model;
    /// These [lints](lints.md) say nothing about it.
    Allow "allow" (lint many: Text) on Anything, repeatedly => Lints;
    /// It is unused on purpose, so no lint reports that. On a pointer, it also says that the
    /// library never reads or writes through it.
    Unused "unused" () on Anything => Lints, C;
    /// Google's way to write `@allow("unreachable-code")`.
    IgnoreUnreachables "ignore_unreachables" () on Anything => Lints;
    /// Google's generators save it, so it counts as used.
    Serialize "serialize" () on Anything => Lints;
    /// It only gives the type of a function pointer, in Google's descriptions.
    Pfn "pfn" () on Command => Lints;
    /// Google's replay makes up this pointer's value, so nothing need observe it.
    ReplayCustomValue "replay_custom_value" () on Anything => Lints;
}

"Recording and replay" {
    /// The library has no such command or field. Glue or a callback records the command, as the
    /// sign of something that happened. A field is recorded with its default.
    Synthetic "synthetic" () on Command | Field => C, Wgpu;
    /// Replay leaves it out. A command is recorded but not made. A parameter or field, which only
    /// the C target allows, is not recorded: replay passes zero, or what the library put there. A
    /// `@link` is left out of its chain.
    Inert "inert" () on Command | Parameter | Field | Pseudonym | Class => C, Wgpu;
    /// It differs from run to run, as a timestamp does, so nothing compares it. On a command it
    /// covers the result or, if there is none, all that the call writes.
    Varies "varies" () on Command | Parameter | Field | Variant | Class | Enum | Pseudonym
        => C, Wgpu;
    /// It switches off the library's checks, so a stranger's trace could use it to do harm. Replay
    /// needs `--trust` for such a command. Without that option, the wgpu target passes the default
    /// in place of such a value.
    Trusted "trusted" () on Command | Parameter | Field | Variant => C, Wgpu;
    /// It puts work on a queue, so threads that call it are recorded in the queue's order.
    Ordered "ordered" () on Command => C, Wgpu;
    /// It waits for other threads or for a device, or asks whether those are done. Replay makes the
    /// call at the point where it returned, after the calls that it waited for. With a condition
    /// such as `result == SUCCESS`, replay leaves out a call that was not done, and repeats one
    /// that was until it is done again.
    Blocks "blocks" (done optional: Condition) on Command => C;
    /// The call ends this handle, or releases one reference to it. On a command, it means the
    /// method's object or the only handle that the command takes. In C it may also stand on a
    /// declared pointer to handles, or on an address that the call frees.
    Drop "drop" () on Command | Parameter | Field => C, Wgpu;
    /// Hand-written Rust takes part in recording and replaying it, or only on the side named.
    Glue "glue" (side optional: OneOf(&["capture", "replay"]))
        on Command | Class | Union | Enum | Pseudonym => C, Wgpu;
    /// It had these names before, so traces that use them still open.
    RenamedFrom "renamed_from" (name many: Text)
        on Command | Parameter | Class | Field | Variant | Entry | Pseudonym => C, Wgpu;
}

"What a command means to the trace tools" {
    /// It ends a frame.
    Present "present" () on Command => C, Wgpu;
    /// It reads results back, which ends a frame in a trace that presents nothing.
    Readback "readback" () on Command => C, Wgpu;
    /// How often it is called depends on timing, so `diff` and `trim` pass over it.
    Poll "poll" () on Command => C, Wgpu;
    /// It records something that the library did, such as calling back.
    Event "event" () on Command => C, Wgpu;
    /// It is an event that reports an error in its `message` parameter.
    Error "error" () on Command => C, Wgpu;
    /// It starts a named group of calls, which dumps indent.
    PushGroup "push_group" () on Command => C, Wgpu;
    /// It ends the innermost such group.
    PopGroup "pop_group" () on Command => C, Wgpu;
    /// Its result is a pass, which groups the calls on it until it is dropped.
    Scope "scope" () on Command => C, Wgpu;
    /// It sets state on its first handle, so `stats` counts an equal call after it as redundant.
    Set "set" () on Command => C, Wgpu;
    /// It picks which piece of state a `@set` command sets.
    Slot "slot" () on Parameter | Field => C, Wgpu;
    /// It forgets all that `@set` commands set on its first handle.
    Reset "reset" () on Command => C, Wgpu;
}

"C libraries" {
    /// Replay looks for the library under this name. By default it takes the recorded file's name.
    /// It may stand on any one command.
    Library "library" (file: Text) on Command, repeatedly => C;
    /// No call of this API reaches beyond the library's own objects, so a stranger's trace cannot
    /// harm the machine. It may stand on any one command.
    Harmless "harmless" () on Command => C;
    /// The library loads the interposer itself, as a layer, and capture glue hands it the recording
    /// functions. The program then does not bind to those. It may stand on any one command.
    Layer "layer" () on Command => C;
    /// The library keeps this pointer after the call, so replay never frees what it points to.
    Retained "retained" () on Parameter | Field => C;
    /// The library ignores it in some calls, and a program may then leave anything in it. So the
    /// recorder checks it, and all that it leads to. A handle of no live object, or a declared
    /// pointer that cannot be read, is recorded as null.
    Ignorable "ignorable" () on Parameter | Field => C;
    /// The library uses only the contents of such a struct, and never remembers its address. So the
    /// address is not recorded.
    Transient "transient" () on Class | Pseudonym => C;
    /// The pointer that it returns is never passed back, so that pointer gets no id.
    TransientResult "transient_result" () on Command => C;
    /// It is only the start of a larger struct. If a body reads a pointer to it without casting
    /// that to the larger one, the trace is marked as incomplete.
    Partial "partial" () on Class | Pseudonym => C;
}

"C handles" {
    /// It adds a reference to the handle that it takes first.
    Retain "retain" () on Command => C;
    /// Such a handle ends with its parent, which is the one of that type that was passed to the
    /// call that made it.
    Parent "parent" (handle: Kind::Handle) on Pseudonym => C;
    /// The call ends the handles whose `@parent` this is, but not this one.
    DropChildren "drop_children" () on Parameter | Field => C;
    /// This value of an integer handle means "none", and 0 is a handle like any other.
    Null "null" (value: Constant) on Pseudonym => C;
    /// Unless this holds after the call, the call has made no handle, ended none, and written
    /// nothing through its declared pointers.
    Success "success" (condition: Condition) on Command => C;
    /// The recorder makes up calls of this command to store memory that is [shared with a
    /// device](describing-devices.md). With `"written"` they hold the bytes that the program has
    /// written, and with `"read"` those that it could read.
    Records "records" (bytes: OneOf(&["written", "read"])) on Command => C;
    /// This text becomes the label of that handle, by which the tools then show and find it.
    Label "label" (handle: Sibling) on Parameter | Field => C;
}

"C pointers" {
    /// The call reads what it points to: one element, or a `char` text up to its NUL.
    In "in" () on Parameter | Field => C;
    /// The call fills what it points to. Replay compares that, and handles in it are new.
    Out "out" () on Parameter | Field => C;
    /// The call reads what it points to, and may change it.
    Inout "inout" () on Parameter | Field => C;
    /// It points to this many elements, which for `void*` are bytes. A `const` pointer with a
    /// length needs no `@in`. A negative length means no elements, except that a text then runs to
    /// its NUL. With `@length(?)`, the body's `read` or `write` gives the length.
    Length "length" (count: Kind::Length) on Parameter | Field => C;
    /// This `@out` pointer has room for that many elements. By default the room is what its
    /// `@length` gives before the call.
    Capacity "capacity" (count: Number) on Parameter | Field => C;
    /// The pointer is sometimes really a number, such as an offset into a bound buffer. With a
    /// condition, it is a number when that holds. Without one, it is a number in each call whose
    /// body reads and writes nothing through it.
    Offset "offset" (condition optional: Condition) on Parameter | Field => C;
    /// Only its address matters, as with a context pointer that the library never follows.
    /// On a command, it says so of the result.
    Address "address" () on Command | Parameter | Field | Pseudonym => C;
    /// This integer is really a value of that type, such as a handle. On a declared pointer, it
    /// says so of the elements. With a condition, it applies only when that holds. Without one, it
    /// applies when no other `@holds` does.
    Holds "holds" (what: Kind::Type, condition optional: Condition)
        on Parameter | Field, repeatedly => C;
    /// The library looks at it only where the condition holds. Elsewhere it may hold anything, and
    /// is neither followed nor recorded.
    When "when" (condition: Condition) on Parameter | Field => C;
}

"C unions, bit-fields and chains" {
    /// It is a C union: its fields share their memory. Without a `@selector` it is recorded as
    /// bytes, which replay compares only if all its fields have one size.
    Union "union" () on Class => C;
    /// This number tells which field of the union is in use.
    Selector "selector" (value: Number) on Parameter | Field => C;
    /// This field of a union is in use where its `@selector` has one of these values.
    Case "case" (value many: Constant) on Field => C;
    /// It is a bit-field of this width.
    Bits "bits" (width: Kind::Width) on Field => C;
    /// It points to a chain of structs that all start as that class does. The class has a `@tag`
    /// field, and a `@chain` field of its own that leads to the next struct.
    Chain "chain" (header: Kind::Class) on Parameter | Field => C;
    /// It tells which struct a link of a chain is.
    Tag "tag" () on Field => C;
    /// It is the link that has this tag in chains of that header. A link with any other tag marks
    /// the trace as incomplete.
    Link "link" (header: Kind::Class, tag: Constant) on Class, repeatedly => C;
}

"What an import notes" {
    /// It belongs to this extension of the API.
    Extension "extension" (name: Text) on Anything, repeatedly => Templates;
    /// The API allows it to be null or zero. This changes nothing in a recording, where any pointer
    /// may be null.
    Optional "optional" () on Parameter | Field => Templates;
    /// It is another name for that command.
    AliasOf "alias_of" (name: Text) on Command => Templates;
    /// This name for `void*` may stand for data as well as for an object. Until it is marked
    /// `@handle` or `@address`, it counts as a pointer that must be followed.
    Unsure "unsure" () on Pseudonym => Lints, C;
}

"C loaders, contexts and threads" {
    /// The command returns a pointer to the function that this text names, as `eglGetProcAddress`
    /// does. Calls through that pointer are recorded too. A command that takes one text and returns
    /// a `callback` needs no mark.
    Loader "loader" () on Parameter => C;
    /// The library has this function, but its signature cannot be described. Declare it with no
    /// parameters. A call reaches the library unchanged, and marks the trace with the reason.
    Undescribed "undescribed" (reason: Text) on Command => C;
    /// This handle becomes the calling thread's current one of its type, as a context does in
    /// OpenGL. Replay then makes each thread's calls on a thread of their own.
    Current "current" () on Parameter => C;
    /// Its values are numbers that mean something only while that context is `@current`.
    LocalTo "local_to" (context: Kind::Handle) on Pseudonym => C;
    /// Like `@local_to`, but contexts that are joined by `@share_group` use the same numbers.
    SharedBy "shared_by" (context: Kind::Handle) on Pseudonym => C;
    /// The command returns a new context, which shares its `@shared_by` handles with this one.
    ShareGroup "share_group" () on Parameter => C;
    /// The library keeps state for each thread, so replay makes each thread's calls on a thread of
    /// their own. It may stand on any one command.
    ThreadBound "thread_bound" () on Command => C;
    /// The bodies state all [effects](../apis/effects.api), so a command that states none has none.
    /// Otherwise `trim` assumes the worst of such a command. It may stand on any one command.
    AllEffects "all_effects" () on Command => C;
}

"C callbacks" {
    /// The library passes this pointer of the program's on to the callback beside it. Mark it in
    /// the callback too.
    Userdata "userdata" () on Parameter | Field | Pseudonym => C;
    /// It is the event that records each call of that callback.
    Reports "reports" (callback: Kind::Callback) on Command => C;
    /// The library may call it more than once for one request.
    Repeats "repeats" () on Callback => C;
    /// Replay waits for that event on the command's first handle before it makes the call.
    Awaits "awaits" (event: Event) on Command => C;
}

"wgpu's objects and methods" {
    /// The declaration exists from this version on. For the wgpu target, give a major version.
    Since "since" (version: Version) on Anything => Wgpu;
    /// The declaration exists up to and including this version.
    Until "until" (version: Version) on Anything => Wgpu;
    /// It exists only with that cargo feature.
    Feature "feature" (name: Path)
        on Parameter | Field | Variant | Class | Union | Enum | Pseudonym => Wgpu;
    /// The method, or every method of the handle, takes `&mut self`.
    Exclusive "exclusive" () on Command | Pseudonym => Wgpu;
    /// The backend's methods take `&self`, but the public ones need `&mut self` or `self`. So the
    /// recorder keeps the real object behind a lock.
    Locked "locked" () on Pseudonym => Wgpu;
    /// Each new object of this handle passes through the function `glue::new_OBJECT`.
    GlueNew "glue_new" () on Pseudonym => Wgpu;
    /// It changes nothing, so it is forwarded and not recorded.
    Query "query" () on Command => Wgpu;
    /// The public API has this name for the method.
    Calls "calls" (name: Path) on Command => Wgpu;
    /// The public method takes `self` by value, which uses up the real object.
    Consumes "consumes" () on Command => Wgpu;
    /// The public method takes `&self`, though its object is `@locked` or `@exclusive`.
    Shares "shares" () on Command => Wgpu;
    /// It is unsafe in both APIs or, with `"call"`, only in the public one.
    Unsafe "unsafe" (side optional: OneOf(&["call"])) on Command => Wgpu;
    /// Replay first shows the call to the function of its name in `glue/replay/watch.rs`.
    Watched "watched" () on Command => Wgpu;
}

"wgpu's types" {
    /// wgpu has this name for it, and gives it this type argument.
    Native "native" (path: Path, argument optional: Path)
        on Class | Union | Enum | Pseudonym | Callback => Wgpu;
    /// wgpu's type has this many lifetimes, or one. A handle's lifetime borrows its parent.
    Lifetime "lifetime" (count optional: UpTo(8)) on Class | Union | Pseudonym => Wgpu;
    /// wgpu's `Default` gives the described defaults, so `export` leaves out the fields that hold
    /// them.
    Default "default" () on Class | Union | Enum => Wgpu;
    /// It is passed on and never recorded.
    Opaque "opaque" () on Class | Union | Enum | Pseudonym | Callback => Wgpu;
    /// It is `non_exhaustive`. A variant that is not listed marks the trace as incomplete.
    Open "open" () on Union => Wgpu;
    /// It is a tuple.
    Tuple "tuple" () on Class => Wgpu;
}

"wgpu's parameters, fields and variants" {
    /// It is passed by reference or, with `"backend"`, only to the backend.
    Borrowed "borrowed" (side optional: OneOf(&["backend"])) on Parameter | Field | Variant => Wgpu;
    /// The list or text is a `Vec` or a `String`. By default it is a slice.
    Owned "owned" () on Parameter | Field | Variant => Wgpu;
    /// The list or text is a `Cow`.
    Cow "cow" () on Parameter | Field | Variant => Wgpu;
    /// The list is an iterator.
    Iterator "iterator" () on Parameter | Field | Variant => Wgpu;
    /// The number is a `NonZero`. With `until`, that is so only up to that major version.
    Nonzero "nonzero" (until optional: UpTo(1000)) on Parameter | Field | Variant => Wgpu;
    /// The backend is given the handle of the public API, and not its own.
    Public "public" () on Parameter | Field | Variant => Wgpu;
    /// The public API takes this buffer and the two `@part` parameters as one `BufferSlice`.
    Slice "slice" () on Parameter => Wgpu;
    /// The public API takes this offset and the `@part` parameter as one range.
    Range "range" () on Parameter => Wgpu;
    /// It is an offset or a size that belongs to a `@slice` or a `@range`.
    Part "part" () on Parameter => Wgpu;
    /// The variant has the fields of its class as its own, as in `Variant { a, b }`.
    Flatten "flatten" () on Variant => Wgpu;
    /// An exported program keeps it in a file with this extension.
    File "file" (extension: Path) on Parameter | Field | Variant => Wgpu;
    /// The library produced these bytes. They are recorded as their length and hash, and compared.
    Digest "digest" () on Parameter | Field => Wgpu;
    /// It is recorded for people to read, and replay passes its default.
    Informative "informative" () on Field => Wgpu;
    /// It is only a hint. Replay on a version that lacks the field ignores what was recorded in it.
    Hint "hint" () on Field => Wgpu;
    /// wgpu's `Default` gives the field this value, which differs from the described default. That
    /// one stands in for the field in a trace that lacks it.
    NativeDefault "native_default" (value: UpTo(u64::MAX)) on Field => Wgpu;
}
}

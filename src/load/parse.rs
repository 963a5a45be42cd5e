//! Parses many files, on two threads if they are large enough to gain from it.

use typed_arena::Arena;

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::stack::side_by_side;
use crate::syntax::{self, Bump, ast};

/// Less text than this is parsed in about the time that it takes to start a thread.
const WORTH_A_THREAD: usize = 64 << 10;

/// A tree takes two to six times the room of its text. With too little, its memory grows.
const TREE_BYTES_PER_BYTE: usize = 5;

pub struct Unparsed<'a> {
    pub id: FileId,
    pub text: &'a str,
}

pub struct Parsed<'a> {
    pub tree: ast::File<'a>,
    pub errors: Vec<Diagnostic>,
}

/// The results are in the order of `files`, and their nodes go to `nodes`.
pub fn parse_all<'a>(nodes: &'a Arena<Bump>, files: &[Unparsed<'a>]) -> Vec<Parsed<'a>> {
    let room =
        |text_bytes: usize| nodes.alloc(Bump::with_capacity(TREE_BYTES_PER_BYTE * text_bytes));
    let (first, second) = halves(files);
    if bytes(first).min(bytes(second)) < WORTH_A_THREAD {
        return parse(room(bytes(files)), files);
    }
    let (first_room, second_room) = (room(bytes(first)), room(bytes(second)));
    let (later, mut all) =
        side_by_side(move || parse(second_room, second), move || parse(first_room, first));
    all.extend(later);
    all
}

/// Only one thread at a time can use a `Bump`, so it is lent as `&mut`.
fn parse<'a>(room: &'a mut Bump, files: &[Unparsed<'a>]) -> Vec<Parsed<'a>> {
    let room: &'a Bump = room;
    let parse_one = |file: &Unparsed<'a>| {
        let mut errors = Vec::new();
        let tree = syntax::parse(room, file.id, file.text, &mut errors);
        Parsed { tree, errors }
    };
    files.iter().map(parse_one).collect()
}

/// Two parts with about as much text each.
fn halves<'f, 'a>(files: &'f [Unparsed<'a>]) -> (&'f [Unparsed<'a>], &'f [Unparsed<'a>]) {
    let (half, mut so_far) = (bytes(files) / 2, 0);
    let is_early = |file: &&Unparsed<'a>| {
        so_far += file.text.len();
        so_far - file.text.len() / 2 <= half
    };
    files.split_at(files.iter().take_while(is_early).count())
}

fn bytes(files: &[Unparsed<'_>]) -> usize {
    files.iter().map(|file| file.text.len()).sum()
}

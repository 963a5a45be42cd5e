//! How `replay` judges results, and how it ends when the library does not.

use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::programs::{ABORTED, EXITED};
use crate::ran::trials;
use crate::toy::Library;

pub fn all() -> Vec<Trial> {
    trials![
        a_mismatch_names_its_call,
        kept_results_give_distances_and_images,
        frames_are_saved,
        a_library_that_fails_is_caught_in_the_call,
        an_object_is_saved_as_it_was_at_a_call,
    ]
}

fn two_frames(library: &mut Library) {
    let cell = library.create("cell");
    for value in [0xff00_0000_ff03_0201, 7] {
        library.set(cell, value);
        library.read(cell);
    }
    library.drop(cell);
}

fn pixels(folder: &Folder, name: &str) -> Vec<u8> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes
}

fn a_mismatch_names_its_call() {
    let ran = Folder::with(two_frames).run("replay a.trace --skew 1 --tolerance 9").exits(1);
    ran.says("mismatch in 2 of 2 readbacks, first at call 2 (Cell.read)").says("--keep-results");
}

fn kept_results_give_distances_and_images() {
    let folder = Folder::new();
    Library::record(&folder.path("a.trace"), true, two_frames);
    folder.run("replay a.trace --skew 3 --tolerance 3").exits(0).says("2 within the tolerance");
    let ran = folder.run("replay a.trace --skew 3 --tolerance 2 --png out").exits(1);
    ran.says("it differs in 2 of 2 pixels, by up to 3 of 255");
    assert_eq!(pixels(&folder, "out/call-2-recorded.png"), [1, 2, 3, 255, 0, 0, 0, 255]);
    assert_eq!(pixels(&folder, "out/call-2-replayed.png"), [4, 5, 6, 255, 3, 3, 3, 255]);
    assert_eq!(pixels(&folder, "out/call-2-difference.png")[..4], [131, 3, 3, 255]);

    folder.run("record --keep-results -o b.trace -- SELF program short 0").exits(0);
    folder.run("replay b.trace --skew 1 --tolerance 1").exits(0);
}

fn frames_are_saved() {
    let folder = Folder::with(two_frames);
    folder.run("replay a.trace --png new/folder").exits(0).says("2 images saved");
    assert_eq!(pixels(&folder, "new/folder/frame-00001.png"), [7, 0, 0, 0, 0, 0, 0, 0]);
}

fn a_library_that_fails_is_caught_in_the_call() {
    let messages = [
        &format!("the library crashed with {ABORTED}"),
        &format!("the library ended the process with {EXITED}"),
        "stopped after 2s",
        "the library panicked: the trap is sprung",
    ];
    for (how, message) in (0..).zip(messages) {
        let folder = Folder::with(|library| {
            let cell = library.create("cell");
            library.trap(cell, how, 0);
            library.read(cell);
        });
        let ran = folder.run("replay a.trace --timeout 2").exits(1);
        ran.says(&format!("error: call 1 (Cell.trap): {message}"));
        assert_eq!(folder.files(), ["a.trace"]);
    }
}

fn an_object_is_saved_as_it_was_at_a_call() {
    let folder = Folder::with(two_frames);
    folder.run("replay a.trace --at 1 --save cell").exits(0).says("replayed 2 calls");
    assert_eq!(folder.read("cell-1-at-1.bin"), [1, 2, 3, 255, 0, 0, 0, 255]);
    folder.run("replay a.trace --save Cell#1 -o last").exits(0);
    assert_eq!(folder.read("last"), 7_u64.to_le_bytes());
    folder.run("replay a.trace --save other").exits(1).says("no Cell is called `other`");
    folder.run("replay a.trace --at 6").exits(1).says("there is no call 6");
}

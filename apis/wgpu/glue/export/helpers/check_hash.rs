//! For an exported program that has an error to show after a readback.

static DIFFERS: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

/// Unlike an assertion, lets the program go on to what the recorded one met later.
#[track_caller]
fn check_hash(found: u64, recorded: u64) {
    if found != recorded {
        eprintln!("{}: this readback is not the recorded one", std::panic::Location::caller());
        DIFFERS.store(true, std::sync::atomic::Ordering::Relaxed);
    }
}

fn assert_hashes_matched() {
    assert!(!DIFFERS.load(std::sync::atomic::Ordering::Relaxed), "a readback differed");
}

//! A trace grows by what is new in the calls, and gives every byte back.

use apic_record::format::block::{BlockBuilder, Record};
use apic_record::format::shift::shift_ids;
use apic_tools::Trace;
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::{LOAD, Library};

pub fn all() -> Vec<Trial> {
    trials![
        a_few_changed_bytes_take_little_room,
        data_is_compressed_in_a_large_file,
        pictures_of_any_length_shrink_as_planes,
        random_edits_come_back_whole_and_trimmed,
        bytes_outside_the_ranges_are_zeros,
        #[cfg(unix)]
        frames_that_differ_in_their_ids_take_little_room,
        shifting_ids_twice_changes_nothing,
        #[cfg(unix)]
        a_thousand_threads_leave_a_small_file,
    ]
}

fn noise(len: usize, random: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; len];
    random.fill(&mut bytes);
    bytes
}

fn each_upload(trace: &Trace, mut visit: impl FnMut(&[u8])) {
    trace
        .each_call_of(&[LOAD], |call| {
            visit(call.decoder().bytes()?);
            Ok(())
        })
        .unwrap();
}

fn a_few_changed_bytes_take_little_room() {
    let mut data = noise(2 << 20, &mut Rng::with_seed(1));
    let folder = Folder::with(|library| {
        for round in 0..20_u64 {
            data[round as usize * 99_991..][..8].copy_from_slice(&round.to_le_bytes());
            library.recorder.call(LOAD, 1, |out| out.bytes(&data));
        }
    });
    let (trace, mut last) = (folder.open("a.trace"), Vec::new());
    each_upload(&trace, |bytes| last = bytes.to_vec());
    assert!(last == data);
    assert!(trace.size() < (2 << 20) + 20 * 2500, "{}", trace.size());
}

fn data_is_compressed_in_a_large_file() {
    let folder = Folder::with(|library| {
        let recorder = library.recorder;
        recorder.call(LOAD, 1, |out| out.bytes(&vec![7; 70 << 20]));
        let pattern: Vec<_> = (0..1 << 20).map(|at| (at % 251) as u8).collect();
        recorder.call(LOAD, 1, |out| out.bytes(&pattern));
        assert!(recorder.path().metadata().unwrap().len() < 40_000);
    });
    let mut sizes = Vec::new();
    each_upload(&folder.open("a.trace"), |bytes| sizes.push((bytes.len(), bytes[1000])));
    assert_eq!(sizes, [(70 << 20, 7), (1 << 20, 247)]);
}

fn pictures_of_any_length_shrink_as_planes() {
    let random = &mut Rng::with_seed(5);
    // Each pixel is near the one before, so few bytes repeat.
    let mut picture = |len| {
        let mut bytes = noise(4, random);
        (4..len).for_each(|at| bytes.push(bytes[at - 4].wrapping_add(random.u8(..4))));
        bytes
    };
    let pictures = [100_000, 100_001, 100_002, 1_100_003].map(&mut picture);
    let folder = Folder::with(|library| {
        library.recorder.favour_size();
        pictures.iter().for_each(|it| library.recorder.call(LOAD, 1, |out| out.bytes(it)));
    });
    let (trace, mut read) = (folder.open("a.trace"), Vec::new());
    each_upload(&trace, |bytes| read.push(bytes.to_vec()));
    assert!(read == pictures);
    assert!(trace.size() < 1_400_000 / 2, "{}", trace.size());
}

fn random_edits_come_back_whole_and_trimmed() {
    let (random, mut uploads) = (&mut Rng::with_seed(2), Vec::new());
    let mut buffers = [900, 5000, 20_000, 1 << 20, 1_300_000].map(|len| noise(len, random));
    let folder = Folder::with(|library| {
        let cell = library.create("cell");
        for round in 0..700 {
            // The third is patched often enough to reach the limit on patches.
            let data = &mut buffers[if round % 5 == 0 { random.usize(..5) } else { 2 }];
            let at = random.usize(..data.len());
            match random.u8(..20) {
                0 => data.extend(noise(random.usize(..3000), random)),
                1 => data.truncate(data.len() - random.usize(..data.len() / 20)),
                2 => data[at..].iter_mut().take(5000).for_each(|byte| *byte = 0),
                3 => {}
                _ => data[at] ^= 1,
            }
            library.recorder.call(LOAD, cell, |out| out.bytes(data));
            uploads.push(data.clone());
        }
    });
    let check = |name: &str, expected: &[Vec<u8>]| {
        let mut expected = expected.iter();
        each_upload(&folder.open(name), |bytes| assert!(bytes == expected.next().unwrap()));
        assert_eq!(expected.len(), 0);
    };
    check("a.trace", &uploads);
    folder.run("trim a.trace --call 501-600 -o b.trace").exits(0);
    check("b.trace", &uploads[500..600]);
}

fn bytes_outside_the_ranges_are_zeros() {
    let (random, mut expected) = (&mut Rng::with_seed(3), Vec::new());
    let folder = Folder::with(|library| {
        for len in [0, 100, 3000, 40_000, 3_500_000].repeat(6) {
            let mut edges: Vec<_> =
                (0..random.usize(..4) * 2).map(|_| random.usize(..=len)).collect();
            edges.sort();
            let (data, mut kept) = (noise(len, random), vec![0; len]);
            let ranges = || edges.chunks(2).map(|edges| edges[0]..edges[1]);
            ranges().for_each(|range| kept[range.clone()].copy_from_slice(&data[range]));
            library.recorder.call(LOAD, 1, |out| out.bytes_within(&data, &mut ranges()));
            expected.push(kept);
        }
    });
    let mut expected = expected.iter();
    each_upload(&folder.open("a.trace"), |bytes| assert!(bytes == expected.next().unwrap()));
    assert_eq!(expected.len(), 0);
}

#[cfg(unix)]
fn frames_that_differ_in_their_ids_take_little_room() {
    let frames = |library: &mut Library| {
        let total = library.create("total");
        for _ in 0..200 {
            let random = &mut Rng::with_seed(4);
            let cells: Vec<_> = (0..100).map(|_| library.create("cell")).collect();
            for &cell in &cells {
                library.set(cell, random.u64(..100));
                library.add(total, &[cells[random.usize(..100)], cell]);
            }
            cells.into_iter().for_each(|cell| library.drop(cell));
        }
        library.read(total);
    };
    let folder = Folder::with(frames);
    folder.run("replay a.trace").exits(0).says("80002 calls: 1 readback matched");
    let size = folder.open("a.trace").size();
    assert!(size < 80_000, "{size} bytes is over one a call");
}

fn shifting_ids_twice_changes_nothing() {
    let (random, mut changed) = (&mut Rng::with_seed(5), 0);
    for _ in 0..500 {
        let mut block = BlockBuilder::default();
        let edge =
            random.choice([0, 1 << 14, 0x15_5000, 1 << 21, 1 << 28, u64::MAX - 20_000]).unwrap();
        for _ in 0..20 {
            let mut args = apic_record::Encoder::default();
            for _ in 0..random.usize(..12) {
                match random.u8(..3) {
                    0 => args.bytes(&noise(random.usize(..9), random)),
                    1 => args.u64(0x15_5000 + random.u64(..9000)),
                    _ => args.handle(edge.saturating_sub(9000) + random.u64(..18_000)),
                }
            }
            let receiver = edge.saturating_sub(9000) + random.u64(..18_000);
            block.push(Record { receiver, args: args.as_bytes(), ..Record::default() });
        }
        let mut records = block.records().to_vec();
        shift_ids(&mut records);
        changed += u32::from(records != block.records());
        shift_ids(&mut records);
        assert_eq!(records, block.records());
    }
    assert!(changed > 250, "{changed}");
}

#[cfg(unix)]
fn a_thousand_threads_leave_a_small_file() {
    let folder = Folder::with(|library| {
        let (recorder, all) = (library.recorder, &std::sync::Barrier::new(1000));
        std::thread::scope(|scope| {
            for _ in 0..1000 {
                scope.spawn(move || {
                    recorder.call(LOAD, 1, |out| out.bytes(b"data"));
                    all.wait();
                });
            }
        });
        assert!(recorder.path().metadata().unwrap().len() < 10 << 20);
    });
    let trace = folder.open("a.trace");
    assert!(trace.call_count() == 1000 && trace.size() < 8000, "{}", trace.size());
}

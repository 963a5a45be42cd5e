//! Times `report`, the opening of its page, and `export`, each on a trace and on one ten times as
//! long.

use std::time::Instant;

use crate::chromium;
use crate::measure::measure;
use crate::tools::{recorded, tool};

pub fn table() {
    let [small, large] = [500, 5000].map(|frames| {
        let (long, short) = (recorded(frames), recorded(frames / 25));
        let page = long.path().join("page.html");
        let reports = ["report trace -o page.html --no-replay", "report trace -o page.html"];
        let runs = if frames > 500 { 1 } else { 3 };
        let [listed, replayed] = reports.map(|line| measure(&mut tool(&long, line), runs, 0));
        let exported = measure(&mut tool(&short, "export trace -o program"), 1, 0);
        let mut openings = [(); 3].map(|()| {
            let start = Instant::now();
            chromium::screenshot(&page, "", &long.path().join("page.png"));
            start.elapsed().as_millis()
        });
        openings.sort();
        let size = page.metadata().unwrap().len() as f64 / f64::from(1 << 20);
        let opened = format!("{} ms | page of {size:.1} MiB", openings[1]);
        [replayed.to_string(), listed.to_string(), opened, exported.to_string()]
    });
    let rows = [
        "`report`",
        "`report --no-replay`",
        "Chromium starts, opens the page and saves a picture",
        "`export` of 1/25 as many calls",
    ];
    println!("| | 1 million calls | Peak | 10 million calls | Peak |");
    println!("|---|--:|--:|--:|--:|");
    for ((row, small), large) in rows.iter().zip(small).zip(large) {
        println!("| {row} | {small} | {large} |");
    }
}

//! `outline`: what frames did.

use apic_tools::anyhow::Result;
use apic_tools::clap;
use apic_tools::console::{Format, line};

use super::{Frames, Input, Query, label, method, number, print, text};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    frames: Frames,
    /// `json` prints one object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: Input,
}

impl Options {
    pub fn run(&self) -> Result<bool> {
        self.input.debug(0, |trace, debugger| {
            for frame in self.frames.within(trace)? {
                for entry in debugger.list(Query::Outline { frame })? {
                    if self.format == Format::Json {
                        print(line(&entry))?;
                        continue;
                    }
                    let refusal = entry.get("refused_at").filter(|_| entry["depth"] == 0);
                    let refusal =
                        refusal.map(|at| format!("(did not run: wgpu refused call {at})"));
                    let (label, refusal) = (label(&entry["label"]), refusal.unwrap_or_default());
                    let words = [method(&entry), &label, text(&entry["text"]), &refusal];
                    let words: Vec<_> = words.into_iter().filter(|it| !it.is_empty()).collect();
                    let inset = "  ".repeat(number(&entry["depth"]).min(32) as usize);
                    let index = number(&entry["index"]);
                    print(format!("{index:>7} f{frame:<4} {inset}{}", words.join(" ")))?;
                }
            }
            Ok(())
        })
    }
}

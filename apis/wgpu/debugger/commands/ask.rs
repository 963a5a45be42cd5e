//! `ask`: queries from stdin, for tests and scripts. Texels are given by their hash.

use std::hash::{DefaultHasher, Hash, Hasher};

use apic_tools::anyhow::Result;
use apic_tools::clap;
use apic_tools::console::line;
use serde_json::json;

use super::{Input, print};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// How many earlier frames stay at hand
    #[arg(long, default_value_t)]
    nearby: u64,
    #[command(flatten)]
    input: Input,
}

impl Options {
    pub fn run(&self) -> Result<bool> {
        self.input.debug(self.nearby, |_, debugger| {
            for query in std::io::stdin().lines() {
                let answer = match debugger.answer(&serde_json::from_str(&query?)?) {
                    Ok((answer, None)) => json!({ "answer": answer }),
                    Ok((answer, Some(texels))) => {
                        let mut hasher = DefaultHasher::new();
                        texels.words.hash(&mut hasher);
                        json!({ "answer": answer, "texels": hasher.finish() })
                    }
                    Err(error) => json!({ "error": format!("{error:#}") }),
                };
                print(line(&answer))?;
            }
            Ok(())
        })
    }
}

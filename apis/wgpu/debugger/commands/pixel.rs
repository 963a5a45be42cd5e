//! `pixel`: the history of one pixel.

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::console::{Format, line, say};
use apic_tools::replay::ImageChoice;
use apic_tools::{Found, clap};

use super::tree::inline;
use super::{Input, Query, label, method, number, print, text};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// A texture or a view, given by label, by id or as dumps name it
    object: String,
    /// The pixel, counted from the top left
    #[arg(value_name = "X,Y", value_parser = parse_pixel)]
    pixel: [u32; 2],
    /// Show what reached the pixel in this call's frame, until the call has taken effect
    #[arg(long, value_name = "CALL")]
    at: u64,
    /// The layer of an array, or the slice of a 3D texture [default: the first]
    #[arg(long, value_name = "N")]
    layer: Option<u32>,
    /// The mip level [default: the first]
    #[arg(long, value_name = "N")]
    mip: Option<u32>,
    /// The aspect, such as `depth` or `stencil` [default: the first]
    #[arg(long, value_name = "NAME")]
    aspect: Option<String>,
    /// `json` prints one object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Options {
    pub fn run(&self) -> Result<bool> {
        self.input.debug(0, |trace, debugger| {
            let found =
                Found::named(trace, &["Texture", "TextureView"], &self.object, Some(self.at))?;
            let image =
                ImageChoice { layer: self.layer, mip: self.mip, aspect: self.aspect.clone() };
            let (at, pixel @ [x, y]) = (debugger.locate(self.at)?, self.pixel);
            let events = debugger.list(Query::Pixel { at, object: found.id, image, pixel })?;
            debugger.warn_of_mismatches()?;
            if events.is_empty() {
                let (name, frame) = (found.name, at.frame);
                say(format_args!("nothing reaches {x},{y} of {name} in frame {frame} by then"));
            }
            for (position, event) in events.iter().enumerate() {
                if self.format == Format::Json {
                    print(line(event))?;
                    continue;
                }
                let mut what = match text(&event["outcome"]) {
                    "clipped" => "rejected by clipping at the near or the far plane".into(),
                    "maybe_clipped" => format!(
                        "not drawn here, and clipped draws could not be looked for, as {}",
                        text(&event["why"])
                    ),
                    "culling" => "rejected by culling".into(),
                    "scissor" => "rejected by the scissor".into(),
                    "discard" => "rejected by a discard".into(),
                    "stencil" => "rejected by the stencil test".into(),
                    "depth" if event["depth"].is_array() => format!(
                        "rejected by the depth test; the pixel's samples have the depths {}",
                        inline(&event["depth"])
                    ),
                    "depth" => {
                        format!("rejected by the depth test, against {}", inline(&event["depth"]))
                    }
                    outcome => format!("{} {}", outcome.replace('_', " "), inline(&event["value"])),
                };
                // A rejected draw can still change a stencil.
                let before = events[..position].last().map(|event| &event["value"]);
                if what.starts_with("rejected") && before.is_some_and(|it| *it != event["value"]) {
                    what += &format!(", leaving {}", inline(&event["value"]));
                }
                let (index, pass) = (number(&event["index"]), label(&event["pass"]));
                let place = if pass.is_empty() { pass } else { format!(" in {pass}") };
                print(format!("{index:>7} {}{place}: {what}", method(event)))?;
            }
            Ok(())
        })
    }
}

fn parse_pixel(text: &str) -> Result<[u32; 2]> {
    let (x, y) = text.split_once(',').context("give a column and a row, as in 320,200")?;
    Ok([x.trim().parse()?, y.trim().parse()?])
}

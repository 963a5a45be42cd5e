//! `replay --save`: writing an object's contents to a file.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::announce;
use crate::output::unwritable;
use crate::replay::{ImageChoice, Saved, Wanted};
use crate::texels::Texels;
use crate::{Api, Found, Staged, Trace};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    /// Then write this object's contents to a file
    #[arg(long, value_name = "OBJECT")]
    save: Option<String>,
    /// Where `--save` writes: a `png` picture, an image's values as `exr` or `npy`, or bytes as
    /// `bin` [default: a file here, named after the object and the call]
    #[arg(short, long, value_name = "FILE", requires = "save")]
    output: Option<PathBuf>,
    /// The layer of an array to save, or the slice of a 3D image [default: the first]
    #[arg(long, value_name = "N", requires = "save")]
    layer: Option<u32>,
    /// The mip level to save [default: the first]
    #[arg(long, value_name = "N", requires = "save")]
    mip: Option<u32>,
    /// The aspect to save, such as `depth` or `stencil` [default: the first]
    #[arg(long, value_name = "NAME", requires = "save")]
    aspect: Option<String>,
    /// The values that a PNG shows as black and as white [default: 0,1; for depth, the least and
    /// the greatest]
    #[arg(long, value_name = "BLACK,WHITE", requires = "save", allow_hyphen_values = true)]
    #[arg(value_parser = parse_range)]
    range: Option<[f64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Png,
    Exr,
    Npy,
    Bin,
}

/// An object that is to be saved.
pub(super) struct Saving<'a> {
    options: &'a Options,
    trace: &'a Trace,
    at: Option<u64>,
    name: String,
    kind: Option<Kind>,
    pub wanted: Wanted,
}

impl Options {
    /// Finds the object, and fails early if the file could not be written.
    pub fn plan<'a, A: Api>(
        &'a self,
        trace: &'a Trace,
        at: Option<u64>,
    ) -> Result<Option<Saving<'a>>> {
        let Some(name) = &self.save else { return Ok(None) };
        ensure!(!A::SAVED_TYPES.is_empty(), "{} cannot save objects", A::NAME);
        let Found { id, maker, name } = Found::named(trace, A::SAVED_TYPES, name, at)?;
        self.output.as_ref().map(|output| Staged::create(output, trace.path())).transpose()?;
        let kind = self.output.as_deref().map(kind_of).transpose()?.flatten();
        let is_picture = kind.is_none_or(|kind| kind == Kind::Png);
        ensure!(is_picture || self.range.is_none(), "--range is for a PNG; values are not scaled");
        let image = ImageChoice { layer: self.layer, mip: self.mip, aspect: self.aspect.clone() };
        let within = at.map(|at| trace.with_call(at, |call| call.receiver)).transpose()?;
        let within = within.flatten().unwrap_or_default();
        let wanted = Wanted { id, maker, within, image, needs_bytes: kind == Some(Kind::Bin) };
        Ok(Some(Saving { options: self, trace, at, name, kind, wanted }))
    }
}

impl Saving<'_> {
    pub fn write(&self, Saved { bytes, image, texels }: Saved) -> Result<()> {
        let name = &self.name;
        ensure!(image.is_none_or(|image| image.fits(bytes.len())), "{name} has no pixels");
        let texels = texels.or_else(|| image.map(|image| Texels::of(image, &bytes)));
        let kind = self.kind.unwrap_or(if texels.is_some() { Kind::Png } else { Kind::Bin });
        let path = self.options.output.clone().unwrap_or_else(|| self.usual_path(kind));
        let (file, staged) = Staged::create(&path, self.trace.path())?;
        let mut file = BufWriter::new(file);
        let written = match (kind, &texels) {
            (Kind::Bin, _) => {
                file.write_all(&bytes).and_then(|()| file.flush()).map_err(Into::into)
            }
            (Kind::Png, Some(texels)) => {
                texels.write_png(file, self.options.range.unwrap_or_else(|| texels.usual_range()))
            }
            (Kind::Exr, Some(texels)) => texels.write_exr(file),
            (Kind::Npy, Some(texels)) => texels.write_npy(file),
            (_, None) => bail!("{name} is no image, so it can only be saved as `bin`"),
        };
        written.with_context(|| unwritable(&path))?;
        staged.commit()?;
        announce(format_args!("saved {name} to {}", path.display()));
        if let Some(texels) = texels {
            announce(format_args!("{} by {}: {}", texels.width, texels.height, texels.extremes()));
        }
        Ok(())
    }

    fn usual_path(&self, kind: Kind) -> PathBuf {
        // A label is a stranger's text, so only its plain words may name a file.
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name = name[name.len().saturating_sub(100)..].trim_matches('-');
        let at = self.at.map(|at| format!("-at-{at}")).unwrap_or_default();
        format!("{name}{at}.{}", if kind == Kind::Png { "png" } else { "bin" }).into()
    }
}

fn kind_of(path: &Path) -> Result<Option<Kind>> {
    let Some(extension) = path.extension() else { return Ok(None) };
    Ok(Some(match extension.to_ascii_lowercase().to_str() {
        Some("png") => Kind::Png,
        Some("exr") => Kind::Exr,
        Some("npy") => Kind::Npy,
        Some("bin") => Kind::Bin,
        _ => bail!("cannot save as `{}`; choose png, exr, npy or bin", extension.display()),
    }))
}

fn parse_range(text: &str) -> Result<[f64; 2]> {
    let ends = text.split_once("..").or_else(|| text.split_once([',', ':']));
    let (black, white) = ends.context("give two numbers, as in 0,16")?;
    let [black, white]: [f64; 2] = [black.trim().parse()?, white.trim().parse()?];
    ensure!((white - black).is_normal(), "the two must be finite, and differ");
    Ok([black, white])
}

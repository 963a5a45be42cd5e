//! `replay`: making the recorded calls again.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::announce;
use super::filter::{check_call, up_to};
use crate::output::unwritable;
use crate::progress::{say, with_caveats};
use crate::replay::{Replay, Route, Saved, Settings};
use crate::schema::Schema;
use crate::show::{counted, text::object_name};
use crate::supervise::{Place, parse_seconds};
use crate::{Api, Names, Staged, Trace};

/// How many objects of one name an error lists.
const MAX_LISTED: usize = 8;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Stop when this call has taken effect. What its encoder holds after it is left out
    #[arg(long, value_name = "CALL")]
    at: Option<u64>,
    /// Then write this object's contents: an image as a PNG, and anything else as bytes
    #[arg(long, value_name = "OBJECT")]
    save: Option<String>,
    /// Where `--save` writes [default: a file here, named after the object and the call]
    #[arg(short, long, value_name = "FILE", requires = "save")]
    output: Option<PathBuf>,
    /// Give up on a call that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
    timeout: Duration,
    /// Make the calls in this process, for a debugger. A crash then names no call
    #[arg(long, conflicts_with = "timeout")]
    in_process: bool,
}

/// Says whether the replay agreed with the recording.
pub(crate) fn run<A: Api>(options: &Options, api: &A::ReplayOptions) -> Result<bool> {
    match Place::own()? {
        Some(place) => {
            let agreed = replay::<A>(options, api).unwrap_or_else(|error| {
                say(format_args!("error: {error:#}"));
                false
            });
            place.set_status((!agreed).into());
            Ok(agreed)
        }
        None if options.in_process => replay::<A>(options, api),
        None => watch_child::<A>(options),
    }
}

fn watch_child<A: Api>(options: &Options) -> Result<bool> {
    let folder = tempfile::tempdir().context("cannot start the replay; try --in-process")?;
    let (mut command, place) = Place::for_child(folder.path())?;
    let ending = place.watch(&mut command, options.timeout, &Schema::parse(A::SCHEMA.as_bytes())?);
    Ok(ending?.map_err(anyhow::Error::msg)? == 0)
}

fn replay<A: Api>(options: &Options, api: &A::ReplayOptions) -> Result<bool> {
    let trace = with_caveats(Trace::open(&options.file, A::SCHEMA)?);
    let mut replay = Replay::new(&trace, options.settings.clone())?;
    if let Some(at) = options.at {
        check_call(&trace, at)?;
        replay.route = Route::to(&trace, A::model, at)?;
    }
    let object =
        options.save.as_ref().map(|wanted| find::<A>(&trace, wanted, options.at)).transpose()?;
    options.output.as_ref().map(|output| Staged::create(output, &options.file)).transpose()?;
    replay.saved_object = object.as_ref().map(|(id, _)| *id);
    let (report, saved) = replay.run(|| A::replayer(api, &trace))?;
    announce(&report);
    if let Some(((_, name), saved)) = object.zip(saved) {
        save(&saved, &name, options)?;
    }
    Ok(report.is_faithful())
}

/// The id and name of the live object that is called `wanted`, or else of the one dropped last.
fn find<A: Api>(trace: &Trace, wanted: &str, at: Option<u64>) -> Result<(u64, String)> {
    ensure!(!A::SAVED_TYPES.is_empty(), "{} cannot save objects", A::NAME);
    let (mut names, mut calls) = (Names::new(trace, 0), trace.calls());
    let (mut alive, mut dropped) = (Vec::new(), None);
    while let Some(call) = calls.next_call()?.filter(|call| call.index <= at.unwrap_or(u64::MAX)) {
        for (id, ty) in names.observe_creation(&call)?.to_vec() {
            let (ty, label) = (trace.schema()[ty].name().unwrap_or_default(), names.label(id)?);
            let is_meant = names.get(id).is_some_and(|it| it.is_called(wanted, id, call.schema()));
            if A::SAVED_TYPES.contains(&ty) && is_meant {
                alive.push((id, object_name(id, ty, label.as_deref())));
            }
        }
        if names.observe_drop(&call).is_some() {
            dropped = alive.extract_if(.., |(id, _)| *id == call.receiver).next().or(dropped);
        }
    }
    if alive.len() > 1 {
        let names: Vec<_> = alive.iter().take(MAX_LISTED).map(|(_, name)| &**name).collect();
        let count = counted(alive.len() as u64, "object");
        bail!("{count} are called `{wanted}`; choose one, such as {}", names.join(" or "));
    }
    let types = A::SAVED_TYPES.join(" or ");
    alive.pop().or(dropped).with_context(|| format!("no {types} is called `{wanted}`{}", up_to(at)))
}

fn save(saved: &Saved, name: &str, options: &Options) -> Result<()> {
    let path = options.output.clone().unwrap_or_else(|| {
        // A label is a stranger's text, so only its plain words may name a file.
        let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let name = words.join("-");
        let at = options.at.map(|at| format!("-at-{at}")).unwrap_or_default();
        let extension = if saved.image.is_some() { "png" } else { "bin" };
        format!("{}{at}.{extension}", name[name.len().saturating_sub(100)..].trim_matches('-'))
            .into()
    });
    let (mut file, staged) = Staged::create(&path, &options.file)?;
    let written = match saved.image {
        Some(image) if image.fits(saved.bytes.len()) => {
            image.encode(file, image.colours(&saved.bytes))
        }
        Some(_) => bail!("{name} has no pixels"),
        None => file.write_all(&saved.bytes).map_err(Into::into),
    };
    written.with_context(|| unwritable(&path))?;
    staged.commit()?;
    announce(format_args!("saved {name} to {}", path.display()));
    Ok(())
}

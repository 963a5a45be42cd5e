//! What a program asked its device for and a replay goes without, and which errors come of that.

use std::fmt;

use anyhow::{Result, bail};
use apic_record::format::PORTABLE;
use foldhash::HashSet;

use crate::Trace;
use crate::progress::say;
use crate::schema::Role;

/// How a library's errors speak of a feature. Names are in lower case, with no underscores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wording {
    /// What a feature's name may start with in one place and lack in another.
    pub prefixes: &'static [&'static str],
    /// Names without a prefix, each with another word for it.
    pub synonyms: &'static [(&'static str, &'static str)],
    /// Features that an error does not name, each with the phrases that together show its lack.
    pub signs: &'static [(&'static str, &'static [&'static str])],
}

impl Wording {
    fn stem<'n>(&self, name: &'n str) -> &'n str {
        self.prefixes.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
    }
}

/// The features and limits that a replay left out of its request for a device.
#[derive(Clone, Debug, Default)]
pub struct Shortfall {
    /// The features that the adapter, or this version of the library, does not have.
    pub lacking: Vec<String>,
    /// Those that it has, but that are unsafe with a stranger's trace.
    pub untrusted: Vec<String>,
    pub limits: Vec<LesserLimit>,
    /// Whether the replay goes on after a call that needs one of them.
    pub is_best_effort: bool,
    pub wording: Wording,
}

#[derive(Clone, Debug)]
pub struct LesserLimit {
    pub name: String,
    pub wanted: u64,
    pub given: u64,
}

/// What all the devices of a replay go without.
#[derive(Default)]
pub(super) struct Shortfalls {
    all: Vec<Shortfall>,
    is_silent: bool,
    has_explained: bool,
    /// The messages of the recorded run's own errors, as [`cause`] gives them.
    recorded: Option<HashSet<String>>,
}

/// What a call that raised an error needs.
struct Need {
    text: String,
    needs_trust: bool,
}

impl Shortfalls {
    /// For a replay that follows one which has said all this.
    pub fn silent() -> Self {
        Self { is_silent: true, ..Self::default() }
    }

    pub fn add(&mut self, shortfall: Shortfall) {
        let line = shortfall.to_string();
        if !self.is_silent && self.all.iter().all(|earlier| earlier.to_string() != line) {
            say(format_args!("note: left out of the request for a device: {line}"));
            self.all.push(shortfall);
        }
    }

    /// Fails if this error comes of something that was left out, since all that follows would be
    /// wrong. If it only may, that is said once.
    pub fn explain(&mut self, trace: &Trace, message: &str) -> Result<()> {
        let Some(first) = self.all.first().filter(|_| !self.has_explained) else { return Ok(()) };
        let need = self.all.iter().find_map(|shortfall| shortfall.need(message));
        let recorded = self.recorded.get_or_insert_with(|| recorded_errors(trace));
        if recorded.contains(&cause(message)) {
            return Ok(());
        }
        let advice = match &need {
            Some(Need { needs_trust: true, .. }) => "; pass --trust if you trust the trace",
            _ if trace.note(PORTABLE).is_some() => "",
            _ => "; for a trace that replays on most machines, use `record --portable`",
        };
        match need {
            Some(need) => {
                let text = format!("it needs {}{advice}", need.text);
                if !first.is_best_effort {
                    bail!(text);
                }
                say(format_args!("note: {text}"));
            }
            None if !recorded.is_empty() => return Ok(()),
            None => say(format_args!("note: it may need something that was left out{advice}")),
        }
        self.has_explained = true;
        Ok(())
    }
}

fn recorded_errors(trace: &Trace) -> HashSet<String> {
    let mut all = HashSet::default();
    // Replay itself reports damage, if it gets that far.
    let _ = trace.each_call_of(&trace.schema().commands_with(Role::Error), |call| {
        all.insert(cause(&crate::show::message(call)?));
        Ok(())
    });
    all
}

/// The cause that a message ends in, without its numbers, which follow the adapter's limits.
fn cause(message: &str) -> String {
    let cause = message.trim_end().lines().next_back().unwrap_or_default();
    cause.chars().filter(|c| c.is_alphabetic()).collect()
}

impl Shortfall {
    pub fn is_empty(&self) -> bool {
        self.lacking.is_empty() && self.untrusted.is_empty() && self.limits.is_empty()
    }

    /// What the message of an error shows to be missing.
    ///
    /// Libraries name a missing feature in a spelling of their own, and a limit by name or value.
    fn need(&self, message: &str) -> Option<Need> {
        let words: Vec<_> = (without_quotes(message).split(|c: char| !is_in_name(c)))
            .filter(|word| !word.is_empty())
            .map(plain)
            .collect();
        let is_named = |name: &&String| {
            let name = plain(name);
            let name = self.wording.stem(&name);
            let is_meant = |word| word == name || self.wording.synonyms.contains(&(name, word));
            words.iter().any(|word| is_meant(self.wording.stem(word)))
        };
        let feature = |name, why, needs_trust| Need {
            text: format!("the feature {name}, which {why}"),
            needs_trust,
        };
        let untrusted = self.untrusted.iter().find(is_named);
        let lacking = self.lacking.iter().find(is_named);
        let shown = || {
            let has = |sign: &&(_, &[&str])| sign.1.iter().all(|it| message.contains(it));
            let (feature, _) = self.wording.signs.iter().find(has)?;
            self.lacking.iter().find(|name| plain(name) == *feature)
        };
        let limit = || {
            let by_name = self.limits.iter().filter(|it| words.contains(&plain(&it.name)));
            let mut limits: Vec<_> = by_name.collect();
            if limits.is_empty() {
                let has_value =
                    |it: &&LesserLimit| it.given > 0 && words.contains(&it.given.to_string());
                limits.extend(self.limits.iter().filter(has_value));
            }
            // Several limits may have one value, and the message shares words with the right one.
            let likeness = |it: &LesserLimit| {
                let name = plain(&it.name);
                words
                    .iter()
                    .filter(|word| word.len() > 3 && name.contains(word.trim_end_matches('s')))
                    .count()
            };
            let best = limits.iter().map(|it| likeness(it)).max()?;
            let names: Vec<_> =
                limits.iter().filter(|it| likeness(it) == best).map(ToString::to_string).collect();
            let text = format!("more than this adapter's limit {}", names.join(" or "));
            Some(Need { text, needs_trust: false })
        };
        (untrusted.map(|name| feature(name, "cannot be kept safe", true)))
            .or_else(|| lacking.map(|name| feature(name, "this adapter lacks", false)))
            .or_else(|| Some(feature(shown()?, "this adapter lacks", false)))
            .or_else(limit)
    }
}

/// Labels are the program's text, and must not be taken for names.
fn without_quotes(message: &str) -> String {
    let is_label = |(_, after): (&str, &str)| after.starts_with(" label");
    let parts: Vec<_> = message.split('\'').collect();
    let next = parts.iter().copied().skip(1).chain([""]);
    let kept = parts.iter().copied().zip(next).filter(|pair| !is_label(*pair));
    kept.map(|pair| pair.0).collect::<Vec<_>>().join(" ")
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The same for `TEXTURE_BINDING_ARRAY` and `TextureBindingArray`.
fn plain(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

impl fmt::Display for LesserLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, where the program had {})", self.name, self.given, self.wanted)
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits: Vec<_> = self.limits.iter().map(|limit| limit.name.clone()).collect();
        let lists = [
            ("features that it lacks", &self.lacking),
            ("features that need --trust", &self.untrusted),
            ("limits that are lower", &limits),
        ];
        let lists = lists.iter().filter(|(_, names)| !names.is_empty());
        let lists: Vec<_> =
            lists.map(|(what, names)| format!("{what} ({})", names.join(", "))).collect();
        f.write_str(&lists.join("; "))
    }
}

//! What apic needs to know of a template's `{% ... %}` tags, which Tera does not tell.

use std::sync::{Arc, Mutex};

use tera::{Context, Kwargs, State, Tera, Value};

use super::custom::Sources;

struct Tag<'a> {
    keyword: &'a str,
    rest: &'a str,
    /// The offset after its `%}`.
    end: usize,
}

/// The tags outside comments and `raw` sections.
fn tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    let (mut end, mut is_raw) = (0, false);
    std::iter::from_fn(move || {
        loop {
            end += text[end..].find('{')? + 1;
            if !is_raw && text[end..].starts_with('#') {
                end += text[end..].find("#}")?;
            } else if let Some(after) = text[end..].strip_prefix('%') {
                let inside = &after[..after.find("%}")?];
                end += inside.len() + "%%}".len();
                let inside = inside.trim_matches('-').trim();
                let (keyword, rest) =
                    inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
                is_raw = keyword == "raw" || (is_raw && keyword != "endraw");
                if !is_raw {
                    return Some(Tag { keyword, rest: rest.trim_start(), end });
                }
            }
        }
    })
}

/// The names of the templates that `text` includes or extends.
pub fn referenced(text: &str) -> impl Iterator<Item = &str> {
    let tags = tags(text).filter(|tag| matches!(tag.keyword, "include" | "extends"));
    tags.filter_map(|tag| tag.rest.split(['"', '\'', '`']).nth(1))
}

pub fn has_components(text: &str) -> bool {
    tags(text).any(|tag| tag.keyword == "component")
}

/// What the loops around a failure had got to, outermost first, each as ``field `width` ``.
///
/// Renders a second time, from a copy of `sources` in which each loop reports its items.
pub fn items_at_failure(
    mut tera: Tera,
    sources: &Sources,
    template: &str,
    context: &Context,
) -> Vec<String> {
    let loops = Arc::new(Mutex::new(Vec::<Option<String>>::new()));
    let shared = Arc::clone(&loops);
    tera.register_function("apic_loop", move |args: Kwargs, _: &State| {
        if let Ok(mut loops) = shared.lock() {
            match (args.get::<&str>("name"), args.get::<&Value>("item")) {
                (Ok(Some(name)), Ok(Some(item))) => {
                    loops.pop();
                    loops.push(named(item).map(|item| format!("{name} `{item}`")));
                }
                _ if matches!(args.get("starts"), Ok(Some(true))) => loops.push(None),
                _ => _ = loops.pop(),
            }
        }
        ""
    });
    if tera.add_raw_templates(sources.iter().map(|(name, text)| (name, reporting(text)))).is_ok() {
        _ = tera.render(template, context);
    }
    loops.lock().map(|loops| loops.iter().flatten().cloned().collect()).unwrap_or_default()
}

fn named(item: &Value) -> Option<&str> {
    item.get_from_path("name").unwrap_or(item).as_str()
}

fn reporting(text: &str) -> String {
    let (mut copy, mut copied) = (String::new(), 0);
    for tag in tags(text).filter(|tag| matches!(tag.keyword, "for" | "endfor")) {
        let start = text[..tag.end].rfind("{%").unwrap_or(0).max(copied);
        let (before, own) = (&text[copied..start], &text[start..tag.end]);
        let name = tag.rest.split([' ', ',', '\t', '\n']).next().unwrap_or_default();
        copy += &match tag.keyword {
            "for" => format!(
                "{before}{{{{ apic_loop(starts=true) }}}}{own}\
                 {{{{ apic_loop(name=\"{name}\", item={name}) }}}}"
            ),
            _ => format!("{before}{own}{{{{ apic_loop() }}}}"),
        };
        copied = tag.end;
    }
    copy + &text[copied..]
}

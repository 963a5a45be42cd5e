//! The front end for `vk.xml`, the registry from which Khronos makes Vulkan's headers.

mod declarator;
mod facts;
mod types;
mod values;

use std::path::Path;

use indexmap::IndexMap;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use super::declarations::{Item, Kind, Mark, Signature};
use super::{Chooser, Error};
use crate::model::Known;
use crate::syntax::is_name_char;

type Element<'a> = Node<'a, 'a>;

/// Fails with the element that makes no sense.
type Parsed<'a, T> = Result<T, Element<'a>>;

struct Registry<'a> {
    types: IndexMap<&'a str, Element<'a>>,
    commands: IndexMap<&'a str, Element<'a>>,
    /// By name, the first version and the extensions that have a type, a command or a constant.
    origins: FxHashMap<&'a str, Origin<'a>>,
    values: values::Values<'a>,
}

#[derive(Default)]
struct Origin<'a> {
    version: Option<&'a str>,
    extensions: Vec<&'a str>,
}

pub fn read(path: &Path, chooser: Chooser<'_>) -> Result<Vec<Item>, Error> {
    let unreadable = |reason: String| Error::Unreadable { path: path.to_owned(), reason };
    let text = std::fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
    let document = Document::parse(&text).map_err(|error| unreadable(error.to_string()))?;
    let items = Registry::new(document.root_element()).and_then(|it| it.items(chooser));
    let items = items.map_err(|element| {
        let line = document.text_pos_at(element.range().start).row;
        let tag = element.tag_name().name();
        unreadable(format!("the <{tag}> on line {line} is not as Vulkan's registry has it"))
    })?;
    Ok(items)
}

impl<'a> Registry<'a> {
    fn new(root: Element<'a>) -> Parsed<'a, Self> {
        let listed = |list, tag| children(root, list).flat_map(move |it| children(it, tag));
        let named = |element: Element<'a>| Ok((name_of(element)?, element));
        let types = listed("types", "type").map(named).collect::<Parsed<_>>()?;
        let commands = listed("commands", "command").map(named).collect::<Parsed<_>>()?;
        let values = values::Values::new(root)?;
        let mut this = Self { types, commands, origins: FxHashMap::default(), values };
        let extensions =
            listed("extensions", "extension").filter(|it| lists_vulkan(*it, "supported"));
        for provider in children(root, "feature").chain(extensions) {
            this.add_provider(provider)?;
        }
        if this.types.contains_key(facts::CHAIN_HEADER) { Ok(this) } else { Err(root) }
    }

    /// Takes note of what a version or an extension requires.
    fn add_provider(&mut self, provider: Element<'a>) -> Parsed<'a, ()> {
        let (is_version, number) =
            (provider.has_tag_name("feature"), required(provider, "number")?);
        let name = name_of(provider)?;
        for block in children(provider, "require") {
            for element in ["type", "command", "enum"].iter().flat_map(|tag| children(block, tag)) {
                let origin = self.origins.entry(name_of(element)?).or_default();
                if is_version {
                    origin.version.get_or_insert(number);
                } else if !origin.extensions.contains(&name) {
                    origin.extensions.push(name);
                }
                if element.has_tag_name("enum") {
                    self.values.add(element, element.attribute("extends"), number)?;
                }
            }
        }
        Ok(())
    }

    fn items(&self, chooser: Chooser<'_>) -> Parsed<'a, Vec<Item>> {
        let mut items = self.values.constants()?;
        for (name, &element) in &self.types {
            items.extend(self.type_item(name, element)?);
        }
        for (name, &element) in &self.commands {
            items.push(self.command(name, element)?);
        }
        for item in &mut items {
            let Some(origin) = self.origins.get(item.name.as_str()) else { continue };
            item.is_chosen = chooser(&item.name, true);
            if !matches!(item.kind, Kind::Constant(_) | Kind::Alias(_)) {
                item.marks.splice(0..0, origin.marks());
            }
        }
        Ok(items)
    }

    /// An alias is a function of its own to a program, so it gets a whole declaration.
    fn command(&self, name: &str, element: Element<'a>) -> Parsed<'a, Item> {
        let original = element.attribute("alias");
        let element =
            original.map_or(Some(element), |it| self.commands.get(it).copied()).ok_or(element)?;
        let prototype = children(element, "proto").next().ok_or(element)?;
        let mut params = self.members(element, "param")?;
        self.mark_ending(name, &mut params);
        let signature = Signature { params, result: self.declared(prototype)?.ty };
        let mut item = Item::new(name, Kind::Function(signature));
        item.marks.extend(original.map(|it| Mark::text(Known::AliasOf, it)));
        item.marks.extend(self.success(element));
        Ok(item)
    }
}

impl Origin<'_> {
    fn marks(&self) -> impl Iterator<Item = Mark> {
        let since = self.version.filter(|it| *it != "1.0").map(|it| Mark::text(Known::Since, it));
        since.into_iter().chain(self.extensions.iter().map(|it| Mark::text(Known::Extension, it)))
    }
}

/// The children with this tag, without those that are meant for another API, such as Vulkan SC.
fn children<'a>(parent: Element<'a>, tag: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |it| it.has_tag_name(tag) && lists_vulkan(*it, "api"))
}

fn lists_vulkan(element: Element<'_>, attribute: &str) -> bool {
    element.attribute(attribute).is_none_or(|list| list.split(',').any(|api| api == "vulkan"))
}

fn required<'a>(element: Element<'a>, attribute: &str) -> Parsed<'a, &'a str> {
    element.attribute(attribute).ok_or(element)
}

/// The text of the first child with this tag.
fn child_text<'a>(element: Element<'a>, tag: &'static str) -> Option<&'a str> {
    children(element, tag).next()?.text()
}

fn name_of(element: Element<'_>) -> Parsed<'_, &str> {
    let name = element.attribute("name").or_else(|| child_text(element, "name"));
    let name = name.or_else(|| child_text(children(element, "proto").next()?, "name"));
    // Only the names of included files are no identifiers.
    let is_plain = |name: &&str| name.chars().all(|c| is_name_char(c) || "/.-".contains(c));
    name.filter(is_plain).ok_or(element)
}

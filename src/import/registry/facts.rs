//! What the registry's attributes state of members and commands, as annotations.

use super::declarator::{code, tokens};
use super::{Element, Parsed, Registry, children};
use crate::import::declarations::{Mark, Member, Ty};
use crate::import::names::is_name;
use crate::model::{Builtin, Known};

/// How every struct of a `pNext` chain starts.
pub const CHAIN_HEADER: &str = "VkBaseOutStructure";

impl<'a> Registry<'a> {
    /// The fields or the parameters of `owner`.
    pub(super) fn members(&self, owner: Element<'a>, tag: &'static str) -> Parsed<'a, Vec<Member>> {
        let elements: Vec<_> = children(owner, tag).collect();
        let mut members =
            elements.iter().map(|it| self.declared(*it)).collect::<Parsed<Vec<_>>>()?;
        for (position, &element) in elements.iter().enumerate() {
            let member = &mut members[position];
            if let Ty::Array { element: to, len } = member.ty.clone()
                && tag == "param"
            {
                let is_const = code(element).trim_start().starts_with("const");
                member.ty = to.pointer(is_const);
                member.marks.extend((!is_const).then(|| Known::Out.into()));
                member.marks.push(Mark::new(Known::Length, [len]));
                continue;
            }
            let is_count = elements.iter().any(|it| it.attribute("len") == Some(&member.name));
            let (pointer, is_certain) =
                self.pointer(element, &members[position], &members, is_count)?;
            let others = self.meanings(element, &members);
            let member = &mut members[position];
            if is_certain { &mut member.marks } else { &mut member.hints }.extend(pointer);
            member.marks.extend(others);
        }
        Ok(members)
    }

    /// Where a pointer leads, and whether that holds in every call.
    fn pointer(
        &self,
        element: Element<'a>,
        member: &Member,
        siblings: &[Member],
        is_count: bool,
    ) -> Parsed<'a, (Vec<Mark>, bool)> {
        let Ty::Pointer { to, is_const } = &member.ty else { return Ok((Vec::new(), true)) };
        let is_field = element.has_tag_name("member");
        if is_field && member.name == "pNext" {
            return Ok((vec![Mark::new(Known::Chain, [CHAIN_HEADER])], true));
        }
        let stated = element.attribute("altlen").or(element.attribute("len"));
        let length =
            stated.and_then(|it| it.split(',').next()).filter(|it| *it != "null-terminated");
        let length = length.map(|it| self.formula(it, siblings).ok_or(element)).transpose()?;
        if stated.is_none() && matches!(**to, Ty::Builtin(Builtin::Void | Builtin::Char)) {
            return Ok((Vec::new(), false));
        }
        let direction = match is_const {
            true => length.is_none().then_some(Known::In),
            false => Some(if is_count { Known::Inout } else { Known::Out }),
        };
        let length = length.map(|length| Mark::new(Known::Length, [length]));
        // Such a field may hold anything where other values make Vulkan ignore it.
        let may_dangle = is_field && element.has_attribute("noautovalidity");
        // Some fields that Vulkan only reads lack their `const`.
        let is_filled = element.parent().is_some_and(|it| it.has_attribute("returnedonly"));
        let has_direction = *is_const || !is_field || is_filled;
        let is_certain = has_direction && !may_dangle && !element.has_attribute("stride");
        Ok((direction.map(Mark::from).into_iter().chain(length).collect(), is_certain))
    }

    /// A length of the registry's, such as `pInfo->count` or `(samples + 31) / 32`.
    fn formula(&self, length: &str, siblings: &[Member]) -> Option<String> {
        let length = length.replace("->", ".");
        let (tokens, mut formula) = (tokens(&length), String::new());
        for (position, &token) in tokens.iter().enumerate() {
            let is_field = position > 0 && tokens[position - 1] == ".";
            let is_owner = tokens.get(position + 1) == Some(&".");
            let sibling = siblings.iter().find(|it| it.name == token && !is_field && !is_owner);
            formula += &match sibling.map(|it| &it.ty) {
                Some(Ty::Pointer { .. }) => format!("{token}[0]"),
                Some(ty) if self.category(ty) == Some("enum") => format!("as!u32({token})"),
                _ if ["+", "-", "*", "/"].contains(&token) => format!(" {token} "),
                _ if is_name(token) || token.parse::<u32>().is_ok() => token.to_owned(),
                _ => ["(", ")", "."].contains(&token).then(|| token.to_owned())?,
            };
        }
        Some(formula)
    }

    /// What a value means, beside where it points.
    fn meanings(&self, element: Element<'a>, siblings: &[Member]) -> Vec<Mark> {
        let sibling =
            |attribute| siblings.iter().find(|it| element.attribute(attribute) == Some(&it.name));
        let mut marks = Vec::new();
        let is_link = super::name_of(element) == Ok("pNext");
        if element.attribute("optional").is_some_and(|it| it.starts_with("true")) && !is_link {
            marks.push(Known::Optional.into());
        }
        marks.extend(sibling("selector").map(|it| Mark::new(Known::Selector, [&it.name])));
        let cases = element.attribute("selection").into_iter().flat_map(|list| list.split(','));
        let cases = Mark::new(Known::Case, cases.filter(|case| self.values.has(case)));
        marks.extend(Some(cases).filter(|it| !it.args.is_empty()));
        marks.extend(sibling("objecttype").into_iter().flat_map(|kind| self.objects(kind)));
        marks
    }

    /// The handle that a number is, for each value of the member `kind`.
    fn objects(&self, kind: &Member) -> impl Iterator<Item = Mark> {
        self.types.iter().filter_map(move |(handle, element)| {
            let entry = element.attribute("objtypeenum")?;
            let entry = match &kind.ty {
                Ty::Named(name) if name == "VkObjectType" => entry.to_owned(),
                _ => {
                    let object = entry.strip_prefix("VK_")?.trim_end_matches("_EXT");
                    format!("VK_DEBUG_REPORT_{object}_EXT")
                }
            };
            let condition = format!("{} == {entry}", kind.name);
            self.values.has(&entry).then(|| Mark::new(Known::Holds, [*handle, &condition]))
        })
    }

    pub(super) fn success(&self, command: Element<'a>) -> Option<Mark> {
        let codes = command.attribute("successcodes")?.split(',').filter(|it| self.values.has(it));
        let tests: Vec<_> = codes.map(|code| format!("result == {code}")).collect();
        (!tests.is_empty()).then(|| Mark::new(Known::Success, [tests.join(" || ")]))
    }

    /// By Vulkan's rules for names, these commands end the last handles that they take.
    pub(super) fn mark_ending(&self, command: &str, params: &mut [Member]) {
        if command.starts_with("vkDestroy") || command.starts_with("vkFree") {
            let ended = params.iter_mut().rfind(|it| self.category(it.ty.core()) == Some("handle"));
            ended.into_iter().for_each(|param| param.marks.push(Known::Drop.into()));
        }
    }
}

//! The names that can stand at the cursor, the likeliest first.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionResponse, MarkupContent,
};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::look::Look;
use super::protocol::Answer;
use super::receiver::{Scope, opener};
use super::workspace::{Description, Workspace};
use crate::browse::{self, Kind};
use crate::model::{Api, Builtin, Known, Target, Type, TypeId};
use crate::source::{FileId, Span};
use crate::syntax::{self, Token, TokenKind};

/// A longer list is cut short, and the editor asks again after the next letter.
const MAX_ITEMS: usize = 300;

#[rustfmt::skip]
const ITEM_KEYWORDS: &[&str] = &[
    "bitfield", "callback", "class", "cmd", "const", "define", "enum", "extend", "extern", "import",
    "sub", "this", "type", "union",
];

#[rustfmt::skip]
const BODY_KEYWORDS: &[&str] = &[
    "abort", "break", "case", "clear", "const", "continue", "default", "delete", "else", "false",
    "fence", "for", "if", "in", "null", "return", "switch", "true", "while",
];

enum Candidate<'a> {
    Declared(Target),
    Annotation(Known),
    Word(&'a str),
}

pub fn complete(workspace: &mut Workspace, params: &Value) -> Answer<CompletionResponse> {
    let Some((holder, cursor)) = workspace.cursor(params)?.pop() else { return Ok(None) };
    let Some((tokens, typed)) = before(holder.api(), cursor) else { return Ok(None) };
    let repaired = with_braces_closed(workspace, &holder, cursor, &tokens);
    let (api, cursor) =
        repaired.as_ref().map_or((holder.api(), cursor), |(it, at)| (it.api(), *at));
    let scope = Scope::at(api, cursor);

    let mut seen = FxHashSet::default();
    let mut matching = candidates(&scope, &tokens)
        .into_iter()
        .filter_map(|candidate| {
            let label = match candidate {
                Candidate::Declared(target) => browse::name(api, target),
                Candidate::Annotation(known) => known.definition().name,
                Candidate::Word(word) => word,
            };
            (matches_typed(label, typed) && seen.insert(label)).then_some((label, candidate))
        })
        .collect::<Vec<_>>();
    // Whatever is cut off, what starts with the typed letters is not.
    matching.sort_by_key(|(label, _)| {
        !label.get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(typed))
    });
    let items = matching.iter().take(MAX_ITEMS).enumerate().map(|(rank, (label, candidate))| {
        let mut item = CompletionItem {
            label: label.to_string(),
            kind: Some(CompletionItemKind::Keyword),
            sort_text: Some(format!("{rank:03}")),
            ..CompletionItem::default()
        };
        if let Candidate::Annotation(known) = candidate {
            let kind = workspace.client.documentation_format.clone();
            let value = known.definition().documentation();
            item.detail = Some(known.definition().signature());
            item.documentation = Some(MarkupContent { kind, value }.into());
        }
        if let &Candidate::Declared(target) = candidate {
            let (client, look) = (&workspace.client, Look::of(Kind::of(api, target)));
            let docs = target.decl(api).map(|decl| decl.docs.clone()).filter(|it| !it.is_empty());
            let kind = client.documentation_format.clone();
            item.kind = Some(client.completion_kinds.completion(look.completion));
            item.detail = Some(browse::signature(api, target));
            item.documentation = docs.map(|value| MarkupContent { kind, value }.into());
        }
        item
    });
    let (is_incomplete, items) = (matching.len() > MAX_ITEMS, items.collect());
    Ok(Some(CompletionList { is_incomplete, items, ..CompletionList::default() }.into()))
}

/// A declaration with an unclosed brace is not in the model. If the cursor is in one, this gives
/// the description in which that declaration ends at the cursor, and the cursor there.
fn with_braces_closed(
    workspace: &Workspace,
    holder: &Description,
    cursor: Span,
    tokens: &[Token],
) -> Option<(Description, Span)> {
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    let open = count(TokenKind::OpenBrace).saturating_sub(count(TokenKind::CloseBrace));
    let mut declared = holder.api().top_level().filter_map(|it| it.decl(holder.api()));
    if open == 0 || declared.any(|decl| decl.contains(cursor)) {
        return None;
    }
    let (head, tail) = holder.api().sources[cursor.file].text().split_at(cursor.start as usize);
    let starts_item = |line: &&str| line.starts_with(|it: char| it.is_alphabetic() || it == '@');
    let rest: String =
        tail.split_inclusive('\n').skip(1).skip_while(|line| !starts_item(line)).collect();
    let (mut documents, file) = (workspace.documents.clone(), holder.identity(cursor.file));
    documents.0.get_mut(file)?.text = format!("{head}\n{}\n{rest}", "}".repeat(open));
    let repaired = Description::new(&documents, holder.identity(FileId::ROOT), &workspace.options);
    let cursor = Span { file: repaired.file(file)?, ..cursor };
    Some((repaired, cursor))
}

/// Whether `name` has the letters of `typed` in order, in either case.
pub fn matches_typed(name: &str, typed: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

/// The tokens in front of the word being typed, and that word. `None` in a comment or a literal.
fn before(api: &Api, cursor: Span) -> Option<(Vec<Token>, &str)> {
    let text = &api.sources[cursor.file].text()[..cursor.start as usize];
    let mut lexed = syntax::lex(cursor.file, text, &mut Vec::new());
    let in_comment = lexed.comments.all().last().is_some_and(|it| it.span.end == cursor.start);
    let touched = lexed.tokens.last().copied().filter(|token| token.end == cursor.start);
    if in_comment
        || touched.is_some_and(|it| matches!(it.kind, TokenKind::Invalid | TokenKind::Number))
    {
        return None;
    }
    let word = lexed.tokens.pop_if(|token| token.end == cursor.start && token.kind.is_word());
    Some((lexed.tokens, word.map_or("", |word| &text[word.start as usize..])))
}

fn candidates<'a>(scope: &Scope<'a>, tokens: &[Token]) -> Vec<Candidate<'a>> {
    let api = scope.api;
    let words = |words: &'static [&'static str]| words.iter().map(|word| Candidate::Word(word));
    let top_level = || browse::declarations(api).into_iter();
    let import_of =
        |it: Target| it.decl(api).and_then(|decl| decl.name.rsplit_once('.')).map(|it| it.0);
    match tokens {
        [.., Token { kind: TokenKind::At, .. }] => {
            let used =
                api.top_level().flat_map(|it| it.decl(api)).flat_map(|it| it.annotations.iter());
            let known = Known::ALL.iter().copied().map(Candidate::Annotation);
            known.chain(used.map(|it| Candidate::Word(&it.name))).collect()
        }
        _ if scope.function.is_none()
            && let Some(targets) = overlaid(scope, tokens) =>
        {
            targets.into_iter().map(Candidate::Declared).collect()
        }
        [object @ .., last, Token { kind: TokenKind::Dot, .. }] => {
            let mut members = scope
                .type_before(&tokens[..=object.len()])
                .map(|ty| scope.members(ty))
                .unwrap_or_default();
            members.extend(top_level().filter(|&it| import_of(it) == Some(scope.word(last))));
            members.into_iter().map(Candidate::Declared).collect()
        }
        _ => {
            let in_body = scope.function.is_some();
            let own = top_level()
                .filter(|&it| import_of(it).is_none() && Kind::of(api, it) != Kind::Command);
            let (types, values): (Vec<_>, Vec<_>) =
                own.partition(|it| matches!(it, Target::Type(_) | Target::Alias(_)));
            let enums = types
                .iter()
                .filter(|&&it| matches!(Kind::of(api, it), Kind::Enum | Kind::Bitfield));
            let entries: Vec<_> = enums.flat_map(|&it| api.members(it)).collect();
            let [first, second] = if in_body { [values, types] } else { [types, values] };
            let near =
                expected(scope, tokens).into_iter().chain(scope.variables.iter().rev().copied());
            (near.map(Candidate::Declared))
                .chain(words(if in_body { BODY_KEYWORDS } else { ITEM_KEYWORDS }))
                .chain(words(browse::BUILT_IN))
                .chain(Builtin::ALL.iter().map(|builtin| Candidate::Word(builtin.name())))
                .chain([first, second, entries].into_iter().flatten().map(Candidate::Declared))
                .collect()
        }
    }
}

/// What an overlay can name at the cursor: declarations after `extend`, and in its list members.
fn overlaid(scope: &Scope<'_>, tokens: &[Token]) -> Option<Vec<Target>> {
    use TokenKind::{Comma, Dot, Eq, Extend};
    let (api, open) = (scope.api, opener(tokens));
    let head = &tokens[..open.unwrap_or(tokens.len())];
    let keyword = head.iter().rposition(|token| token.kind == Extend)?;
    let names = &head[keyword + 1..];
    let is_separator = |token: &Token| matches!(token.kind, Comma | Dot);
    let alternates = |(at, token): (usize, &Token)| match at % 2 {
        0 => token.kind.is_word(),
        _ => is_separator(token),
    };
    let is_name_due = names.last().is_none_or(is_separator);
    if !names.iter().enumerate().all(alternates) || is_name_due == open.is_some() {
        return None;
    }
    let last = names.rsplit(|token| token.kind == Comma).next()?;
    let title: String = last.iter().map(|token| scope.word(token)).collect();
    let mut all = browse::declarations(api).into_iter();
    if is_name_due {
        let is_next = |&it: &Target| {
            browse::title(api, it).strip_prefix(&title).is_some_and(|rest| !rest.contains('.'))
        };
        return Some(all.filter(is_next).collect());
    }
    let owner = all.find(|&it| browse::title(api, it) == title)?;
    (tokens.last()?.kind != Eq).then(|| api.members(owner))
}

/// The members that the place asks for: an initializer's fields, or an expected enum's entries.
fn expected(scope: &Scope<'_>, tokens: &[Token]) -> Vec<Target> {
    let api = scope.api;
    let choices = |ty: Option<TypeId>| {
        let is_choice = |&ty: &TypeId| matches!(api.shape(ty), Type::Enum(_) | Type::Union(_));
        ty.filter(is_choice).map(|ty| scope.members(ty)).unwrap_or_default()
    };
    let [rest @ .., last] = tokens else { return Vec::new() };
    let Some((open, head)) = opener(tokens).map(|at| (tokens[at].kind, &tokens[..at])) else {
        return Vec::new();
    };
    match (open, last.kind) {
        (_, TokenKind::Eq | TokenKind::EqEq | TokenKind::BangEq) => {
            choices(scope.type_before(rest))
        }
        (TokenKind::OpenBrace, TokenKind::Case | TokenKind::Comma) => {
            choices(scope.type_before(head))
        }
        (TokenKind::OpenParen, TokenKind::OpenParen | TokenKind::Comma | TokenKind::Colon) => {
            let callee = head.last().and_then(|name| scope.lookup(scope.word(name)));
            let members = callee.map(|callee| api.members(callee)).unwrap_or_default();
            let member = match (callee, rest) {
                (Some(Target::Function(_)), _) => members.get(commas(&tokens[head.len() + 1..])),
                (_, [.., name]) if last.kind == TokenKind::Colon => {
                    members.iter().find(|&&it| browse::name(api, it) == scope.word(name))
                }
                _ => return members,
            };
            choices(member.and_then(|&it| browse::type_of(api, it)))
        }
        _ => Vec::new(),
    }
}

/// How many commas stand outside all brackets.
fn commas(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let is_outer = |token: &&Token| {
        depth += i32::from(token.kind.is_opener()) - i32::from(token.kind.is_closer());
        depth == 0 && token.kind == TokenKind::Comma
    };
    tokens.iter().filter(is_outer).count()
}

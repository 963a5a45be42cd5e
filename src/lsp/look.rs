//! How names look in the editor: their colours, and the icons of symbols and completions.

use lsp_types::{
    CompletionItemKind, SemanticToken, SemanticTokens, SemanticTokensLegend, SymbolKind,
};
use serde_json::Value;

use super::protocol::{Answer, utf16_length};
use super::workspace::Workspace;
use crate::browse::{self, Kind, Style};

#[rustfmt::skip]
const TOKEN_TYPES: [&str; 14] = [
    "keyword", "comment", "string", "number", "decorator", "function", "struct", "enum", "type",
    "variable", "enumMember", "property", "parameter", "namespace",
];

const TOKEN_MODIFIERS: [&str; 4] = ["declaration", "readonly", "static", "defaultLibrary"];

// The bits that stand for those.
const DECLARATION: u32 = 1;
const READONLY: u32 = 2;
const STATIC: u32 = 4;
const DEFAULT_LIBRARY: u32 = 8;

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(String::from).into(),
        token_modifiers: TOKEN_MODIFIERS.map(String::from).into(),
    }
}

/// How the protocol shows a kind of name.
pub struct Look {
    token: &'static str,
    modifiers: u32,
    pub symbol: SymbolKind,
    pub completion: CompletionItemKind,
}

impl Look {
    pub fn of(kind: Kind) -> Self {
        use {CompletionItemKind as Item, SymbolKind as Symbol};
        let (token, modifiers, symbol, completion) = match kind {
            Kind::Command | Kind::Subroutine | Kind::Extern => {
                ("function", 0, Symbol::Function, Item::Function)
            }
            Kind::Class | Kind::Union => ("struct", 0, Symbol::Struct, Item::Struct),
            Kind::Enum | Kind::Bitfield => ("enum", 0, Symbol::Enum, Item::Enum),
            Kind::Callback | Kind::Type => ("type", 0, Symbol::Class, Item::Class),
            Kind::Builtin => ("type", DEFAULT_LIBRARY, Symbol::Class, Item::Class),
            Kind::Global => ("variable", STATIC, Symbol::Variable, Item::Variable),
            Kind::Constant => ("variable", READONLY, Symbol::Constant, Item::Constant),
            Kind::Entry | Kind::Variant => ("enumMember", 0, Symbol::EnumMember, Item::EnumMember),
            Kind::Field => ("property", 0, Symbol::Field, Item::Field),
            Kind::Parameter => ("parameter", 0, Symbol::Variable, Item::Variable),
            Kind::Local => ("variable", 0, Symbol::Variable, Item::Variable),
            Kind::Import => ("namespace", 0, Symbol::Module, Item::Module),
        };
        Self { token, modifiers, symbol, completion }
    }
}

pub fn semantic_tokens(workspace: &mut Workspace, params: &Value) -> Answer<SemanticTokens> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(None) };
    let (api, mut data) = (holder.api(), Vec::new());
    let source = &api.sources[file];
    // The line and offset of the last token, from which the next is measured.
    let (mut line, mut offset) = (1, 0);
    for (span, style) in browse::highlight(api, holder.names(), file) {
        let (token, modifiers) = match style {
            Style::Keyword => ("keyword", 0),
            Style::Comment => ("comment", 0),
            Style::String => ("string", 0),
            Style::Number => ("number", 0),
            Style::Annotation => ("decorator", 0),
            Style::Name(target) => {
                let look = Look::of(Kind::of(api, target));
                let is_declared_here = target.definition(api) == Some(span);
                (look.token, look.modifiers | if is_declared_here { DECLARATION } else { 0 })
            }
        };
        let token = TOKEN_TYPES.iter().position(|&it| it == token).unwrap_or(0) as u32;
        // A token may not span lines.
        for number in source.position(span.start).line..=source.position(span.end).line {
            let whole = source.line_range(number);
            let (start, end) =
                (whole.start.max(span.start as usize), whole.end.min(span.end as usize));
            if start < end {
                data.push(SemanticToken {
                    delta_line: number - line,
                    delta_start: utf16_length(&source.text()[offset.max(whole.start)..start]),
                    length: utf16_length(&source.text()[start..end]),
                    token_type: token,
                    token_modifiers_bitset: modifiers,
                });
                (line, offset) = (number, start);
            }
        }
    }
    Ok(Some(SemanticTokens { result_id: None, data }))
}

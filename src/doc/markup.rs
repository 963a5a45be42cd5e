//! Source, types and documentation as HTML, in which an author's text can only ever be text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::links::Links;
use crate::browse::{self, Kind, Names, Style};
use crate::model::{Api, Mention, Target, TypeId};
use crate::source::Span;
use crate::syntax::is_name_char;

pub struct Markup<'a> {
    api: &'a Api,
    links: &'a Links<'a>,
    pub names: Names,
    /// For each file.
    styles: Vec<Vec<(Span, Style)>>,
}

impl<'a> Markup<'a> {
    pub fn new(api: &'a Api, mentions: &[Mention], links: &'a Links<'a>) -> Self {
        let names = Names::new(api, mentions);
        let styles = api.sources.iter().map(|(file, _)| browse::highlight(api, &names, file));
        Self { api, links, styles: styles.collect(), names }
    }

    /// The text of `span`, coloured, with each name linked to its declaration.
    pub fn source(&self, span: Span) -> String {
        let (text, styles) = (self.api.sources[span.file].text(), &self.styles[span.file.index()]);
        let first = styles.partition_point(|(piece, _)| piece.start < span.start);
        let (mut html, mut copied) = (String::new(), span.start as usize);
        for &(piece, style) in styles[first..].iter().take_while(|(piece, _)| piece.end <= span.end)
        {
            escape(&text[copied..piece.start as usize], &mut html);
            let (class, target) = match style {
                Style::Keyword => ("keyword", None),
                Style::Comment => ("comment", None),
                Style::String | Style::Number => ("literal", None),
                Style::Annotation => ("annotation", None),
                Style::Name(target) => {
                    let is_declared_here = target.definition(self.api) == Some(piece);
                    (class(Kind::of(self.api, target)), Some(target).filter(|_| !is_declared_here))
                }
            };
            self.piece(&text[piece.range()], class, target, &mut html);
            copied = piece.end as usize;
        }
        escape(&text[copied..span.end as usize], &mut html);
        html
    }

    pub fn ty(&self, ty: TypeId) -> String {
        let (spelling, mut html) = (self.api.types.spelling(ty), String::new());
        let is_gap = |it: char| !is_name_char(it) && it != '.';
        for part in spelling.split_inclusive(is_gap) {
            let word = part.trim_end_matches(is_gap);
            let target = self.links.find(word).filter(|it| matches!(it, Target::Type(_)));
            self.piece(word, if target.is_some() { "type" } else { "builtin" }, target, &mut html);
            escape(&part[word.len()..], &mut html);
        }
        html
    }

    /// A link to `target` that reads `text`.
    pub fn link(&self, target: Target, text: &str) -> String {
        let mut html = String::new();
        self.piece(text, class(Kind::of(self.api, target)), Some(target), &mut html);
        html
    }

    fn piece(&self, text: &str, class: &str, target: Option<Target>, html: &mut String) {
        let end = match target.and_then(|target| self.links.href(target)) {
            Some(href) => {
                html.extend(["<a class=\"", class, "\" href=\""]);
                escape(&href, html);
                html.push_str("\">");
                "</a>"
            }
            None if class.is_empty() || text.is_empty() => "",
            None => {
                html.extend(["<span class=\"", class, "\">"]);
                "</span>"
            }
        };
        escape(text, html);
        html.push_str(end);
    }

    /// Renders the Markdown that documents `owner`. HTML in it is shown as written, images are not
    /// loaded, links go only to the web, and code that is a name links to its declaration.
    pub fn docs(&self, owner: Target, markdown: &str) -> String {
        let mut keeps_link = false;
        let events =
            Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
                Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
                Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
                Event::Start(Tag::Link { ref dest_url, .. }) => {
                    keeps_link =
                        ["https://", "http://"].iter().any(|web| dest_url.starts_with(web));
                    keeps_link.then_some(event)
                }
                Event::End(TagEnd::Link) => std::mem::take(&mut keeps_link).then_some(event),
                Event::Code(ref code) if !keeps_link => Some(match self.named(owner, code) {
                    Some(target) => Event::InlineHtml(
                        format!("<code>{}</code>", self.link(target, code)).into(),
                    ),
                    None => event,
                }),
                _ => Some(event),
            });
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events);
        html
    }

    /// What `code` names, looking first among the members of `owner` and its fellow methods.
    fn named(&self, owner: Target, code: &str) -> Option<Target> {
        let (name, title) =
            (code.trim_end_matches("()"), browse::title(self.api, self.links.page_of(owner)));
        let beside = title.rsplit_once('.').map(|(receiver, _)| receiver);
        let mut near = [Some(title.as_str()), beside].into_iter().flatten();
        near.find_map(|owner| self.links.find(&format!("{owner}.{name}")))
            .or_else(|| self.links.find(name))
    }
}

/// The first paragraph, as plain text.
pub fn summary(markdown: &str) -> String {
    first_paragraph(markdown).replace('`', "").replace('\n', " ")
}

pub fn first_paragraph(markdown: &str) -> &str {
    markdown.split("\n\n").next().unwrap_or_default()
}

fn class(kind: Kind) -> &'static str {
    match kind {
        Kind::Command | Kind::Subroutine | Kind::Extern => "function",
        Kind::Class | Kind::Enum | Kind::Bitfield | Kind::Union | Kind::Callback | Kind::Type => {
            "type"
        }
        Kind::Builtin => "builtin",
        Kind::Global => "global",
        Kind::Constant | Kind::Entry | Kind::Variant => "constant",
        Kind::Field => "field",
        Kind::Parameter | Kind::Local | Kind::Import => "",
    }
}

fn escape(text: &str, html: &mut String) {
    // Writing to a string cannot fail.
    _ = pulldown_cmark_escape::escape_html(pulldown_cmark_escape::FmtWriter(html), text);
}

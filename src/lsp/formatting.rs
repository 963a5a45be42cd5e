//! Formats a document.

use lsp_types::TextEdit;
use serde_json::Value;

use super::protocol::Answer;
use super::workspace::Workspace;
use crate::source::Span;

/// One edit, over the lines from the first that changes to the last. Broken text gets none.
pub fn format(workspace: &mut Workspace, params: &Value) -> Answer<Vec<TextEdit>> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(None) };
    let source = &holder.api().sources[file];
    let Ok(new) = crate::format::format(source.text()) else { return Ok(None) };
    fn common<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let old = source.text();
    let start = common(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let tail = common(
        old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev()),
    );
    let range = holder.range(Span::new(file, start as u32, (old.len() - tail) as u32));
    let edit = TextEdit { range, new_text: new[start..new.len() - tail].to_owned() };
    Ok(Some(Vec::from_iter((old != new).then_some(edit))))
}

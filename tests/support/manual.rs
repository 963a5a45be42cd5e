//! Reads the examples in a page of the manual.

// No one binary uses all of it.
#![allow(dead_code)]

/// The code blocks of one language.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The commands of the `sh` blocks, which show no output. There must be some.
pub fn script(page: &str) -> Vec<&str> {
    let lines: Vec<_> = blocks(page, "sh").flat_map(str::lines).collect();
    assert!(!lines.is_empty(), "the page shows no script");
    lines
}

/// Each command of the `console` blocks, with the output that is shown for it. There must be some.
pub fn steps(page: &str) -> Vec<(&str, &str)> {
    let steps = blocks(page, "console").flat_map(|block| block.split("$ ").skip(1));
    let steps: Vec<_> = steps.filter_map(|step| step.split_once('\n')).collect();
    assert!(!steps.is_empty(), "the page shows no command");
    steps
}

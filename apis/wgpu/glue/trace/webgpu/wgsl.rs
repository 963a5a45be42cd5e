//! WGSL that wgpu-native accepts and later versions of wgpu refuse.

/// Adds `@interpolate(flat)` to each integer at a `@location`, where wgpu-native implies it.
/// Lines keep their numbers.
pub fn with_flat_integers(source: &str) -> String {
    let code = without_comments(source);
    let (mut result, mut copied, mut rest) = (String::new(), 0, code.as_str());
    while let Some(start) = rest.find('@') {
        let mut names = Vec::new();
        rest = &rest[start..];
        while let Some(attribute) = rest.strip_prefix('@') {
            let (name, after) = word(attribute);
            names.push(name);
            rest = after_parentheses(after).trim_start();
        }
        // A parameter or a field has a name before its type, and a function's result has none.
        let ty = word(rest).1.strip_prefix(':').unwrap_or(rest);
        if names.contains(&"location") && !names.contains(&"interpolate") && is_integer(ty, &code) {
            let end = code.len() - rest.len();
            result.extend([&source[copied..end], "@interpolate(flat) "]);
            copied = end;
        }
    }
    result + &source[copied..]
}

/// Whether the text starts with an integer type, a vector of them, or an alias for one.
fn is_integer<'c>(mut ty: &'c str, code: &'c str) -> bool {
    // Aliases may form a circle.
    for _ in 0..8 {
        let (name, after) = word(ty);
        let vector = ["vec2", "vec3", "vec4"].iter().find_map(|start| name.strip_prefix(start));
        ty = match (name, vector) {
            ("i16" | "i32" | "i64" | "u16" | "u32" | "u64", _) | (_, Some("i" | "u")) => {
                return true;
            }
            ("f16" | "f32" | "f64" | "", _) | (_, Some("f" | "h")) => return false,
            (_, Some("")) => after.trim_start_matches('<'),
            _ => {
                let aliases = code.split("alias").skip(1).map(word).filter(|it| it.0 == name);
                aliases.filter_map(|it| it.1.strip_prefix('=')).next().unwrap_or_default()
            }
        };
    }
    false
}

/// The name that comes next, and what follows it, without the space around them.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    (&text[..end], text[end..].trim_start())
}

fn after_parentheses(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i64::from(c == '(') - i64::from(c == ')');
        depth <= 0
    });
    match end {
        Some(end) if text.starts_with('(') => &text[end + 1..],
        Some(_) => text,
        None => "",
    }
}

/// The text with a space for each byte of a comment.
fn without_comments(source: &str) -> String {
    let (mut code, mut rest, mut depth) = (String::new(), source, 0_usize);
    while let Some(next) = rest.chars().next() {
        let was_inside = depth > 0;
        let len = match rest.get(..2) {
            Some("//") if !was_inside => rest.find('\n').unwrap_or(rest.len()),
            Some("/*") => {
                depth += 1;
                2
            }
            Some("*/") if was_inside => {
                depth -= 1;
                2
            }
            _ => next.len_utf8(),
        };
        if was_inside || len != next.len_utf8() {
            code.extend(std::iter::repeat_n(' ', len));
        } else {
            code.push(next);
        }
        rest = &rest[len..];
    }
    code
}

//! The spelling of numbers.

/// A number's value, before it has a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// The value saturates far above every integer type.
    Int {
        value: i128,
        radix: u32,
    },
    Float(f64),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("`{0}` is not an octal digit, and a number that starts with `0` is octal")]
    OctalDigit(char),
    #[error("`0x` must be followed by hexadecimal digits")]
    NoHexDigits,
    #[error("a number cannot end in `{0}`")]
    Suffix(String),
}

/// The length of the token that starts `text`, with any letters that are stuck to the number.
pub(super) fn length(text: &[u8]) -> usize {
    skip(text, proper_length(text), |byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn proper_length(text: &[u8]) -> usize {
    if let [b'0', b'x' | b'X', ..] = text {
        return skip(text, 2, u8::is_ascii_hexdigit);
    }
    let mut end = skip(text, 0, u8::is_ascii_digit);
    // In `0..n` the dot belongs to the range.
    if text.get(end) == Some(&b'.') && text.get(end + 1) != Some(&b'.') {
        end = skip(text, end + 1, u8::is_ascii_digit);
    }
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            skip(text, end + 2, u8::is_ascii_digit)
        }
        _ => end,
    }
}

fn skip(text: &[u8], from: usize, accept: impl Fn(&u8) -> bool) -> usize {
    from + text[from..].iter().take_while(|byte| accept(byte)).count()
}

/// Reads the text of a number token.
pub fn parse(text: &str) -> Result<Number, NumberError> {
    let suffix = &text[proper_length(text.as_bytes())..];
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if suffix.len() + 2 == text.len() => {
            return Err(NumberError::NoHexDigits);
        }
        _ if !suffix.is_empty() => return Err(NumberError::Suffix(suffix.to_owned())),
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        bytes if !bytes.iter().all(u8::is_ascii_digit) => {
            return Ok(Number::Float(text.parse().unwrap_or(f64::INFINITY)));
        }
        [b'0', _, ..] => (text, 8),
        _ => (text, 10),
    };
    let value = digits.chars().try_fold(0i128, |value, digit| {
        let digit = digit.to_digit(radix).ok_or(NumberError::OctalDigit(digit))?;
        Ok(value.saturating_mul(radix.into()).saturating_add(digit.into()))
    })?;
    Ok(Number::Int { value, radix })
}

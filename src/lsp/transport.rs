//! Messages on standard input and output.
//!
//! `lsp_server` stops reading at the first message that it cannot decode. An editor's text may hold
//! half of a UTF-16 pair, which JSON can spell and Rust's strings cannot, so reading is done here.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lsp_server::Message;

/// The answer to a message that is not understood, and whose id is therefore unknown.
const PARSE_ERROR: &str =
    r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"this is no message"}}"#;

/// The client's messages, up to the end of the input or the first failure to read it.
pub fn listen() -> io::Result<Receiver<io::Result<Message>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(message) = receive(&mut input).transpose() {
            let has_failed = message.is_err();
            if sender.send(message).is_err() || has_failed {
                break;
            }
        }
    })?;
    Ok(receiver)
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn receive(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    while let Some(mut body) = next_body(input)? {
        replace_lone_surrogates(&mut body);
        if let Ok(message) = serde_json::from_str(&String::from_utf8_lossy(&body)) {
            return Ok(Some(message));
        }
        let mut output = io::stdout().lock();
        write!(output, "Content-Length: {}\r\n\r\n{PARSE_ERROR}", PARSE_ERROR.len())?;
        output.flush()?;
    }
    Ok(None)
}

fn next_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    for line in input.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            let length = length.ok_or(io::Error::other("a message has no `Content-Length`"))?;
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok((body.len() as u64 == length).then_some(body));
        }
        if let Some((name, value)) = line.split_once(':')
            && name.eq_ignore_ascii_case("Content-Length")
        {
            length = value.trim().parse().ok();
        }
    }
    Ok(None)
}

/// The replacement character is one UTF-16 unit too, so the editor's positions stay right.
fn replace_lone_surrogates(json: &mut [u8]) {
    const ESCAPE: &[u8; 6] = br"\uFFFD";
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + ESCAPE.len())?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(gap) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += gap;
        match (unit(json, at), unit(json, at + ESCAPE.len())) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += ESCAPE.len(),
            (Some(0xD800..=0xDFFF), _) => json[at..at + ESCAPE.len()].copy_from_slice(ESCAPE),
            _ => {}
        }
        // The backslash, and the character that it escapes.
        at += 2;
    }
}

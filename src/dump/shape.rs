//! The objects of a dump. Types are given by their display names.

use std::borrow::Cow;

use serde::Serialize;

#[derive(Serialize)]
pub struct Root<'a> {
    pub name: &'a str,
    pub index: Option<u8>,
    pub files: Vec<Cow<'a, str>>,
    pub enums: Vec<Enum<'a>>,
    pub classes: Vec<Class<'a>>,
    pub unions: Vec<Union<'a>>,
    pub callbacks: Vec<Signature<'a>>,
    pub pseudonyms: Vec<Pseudonym<'a>>,
    pub aliases: Vec<Typed<'a>>,
    pub labels: Vec<Numbered<'a>>,
    pub defines: Vec<Typed<'a>>,
    pub globals: Vec<Typed<'a>>,
    pub commands: Vec<Function<'a>>,
    pub subroutines: Vec<Function<'a>>,
    pub externs: Vec<Function<'a>>,
    pub maps: Vec<Built<'a>>,
    pub slices: Vec<Built<'a>>,
    pub pointers: Vec<Built<'a>>,
    pub references: Vec<Built<'a>>,
    pub static_arrays: Vec<Built<'a>>,
    pub optionals: Vec<Built<'a>>,
}

#[derive(Serialize)]
pub struct Decl<'a> {
    pub name: Cow<'a, str>,
    pub docs: &'a str,
    pub annotations: Vec<Annotation<'a>>,
    pub span: Extent<'a>,
    pub overlays: Vec<Extent<'a>>,
}

#[derive(Serialize)]
pub struct Annotation<'a> {
    pub name: &'a str,
    pub arguments: Vec<Value<'a>>,
}

#[derive(Serialize)]
pub struct Extent<'a> {
    pub file: Cow<'a, str>,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

#[derive(Serialize)]
pub struct Value<'a> {
    pub text: String,
    #[serde(rename = "type")]
    pub ty: &'a str,
    pub constant: Option<Scalar<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Scalar<'a> {
    Bool(bool),
    Int(i128),
    Float(f64),
    String(&'a str),
}

#[derive(Serialize)]
pub struct Typed<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    #[serde(rename = "type")]
    pub ty: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value<'a>>,
}

#[derive(Serialize)]
pub struct Numbered<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    #[serde(rename = "type")]
    pub ty: &'a str,
    pub value: i128,
}

#[derive(Serialize)]
pub struct Member<'a, T> {
    #[serde(flatten)]
    pub member: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Enum<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    pub bitfield: bool,
    pub base: &'a str,
    pub parents: Vec<&'a str>,
    pub entries: Vec<Member<'a, Numbered<'a>>>,
}

#[derive(Serialize)]
pub struct Class<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    pub bases: Vec<&'a str>,
    pub fields: Vec<Member<'a, Typed<'a>>>,
}

#[derive(Serialize)]
pub struct Union<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    pub variants: Vec<Typed<'a>>,
}

#[derive(Serialize)]
pub struct Pseudonym<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    pub target: &'a str,
    pub underlying: &'a str,
}

#[derive(Serialize)]
pub struct Signature<'a> {
    #[serde(flatten)]
    pub decl: Decl<'a>,
    pub parameters: Vec<Typed<'a>>,
    pub result: &'a str,
}

#[derive(Serialize)]
pub struct Function<'a> {
    #[serde(flatten)]
    pub signature: Signature<'a>,
    pub receiver: Option<&'a str>,
    pub type_arguments: Vec<&'a str>,
    pub inline: bool,
    pub locals: Vec<Local<'a>>,
    pub fence: Option<Fence<'a>>,
}

#[derive(Serialize)]
pub struct Local<'a> {
    pub name: &'a str,
    #[serde(rename = "type")]
    pub ty: &'a str,
}

#[derive(Serialize)]
pub struct Fence<'a> {
    pub kind: &'static str,
    pub span: Extent<'a>,
}

/// A type that is built from others.
#[derive(Serialize)]
pub struct Built<'a> {
    pub name: &'a str,
    pub spelling: String,
    #[serde(flatten)]
    pub parts: Parts<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Parts<'a> {
    Map { key: &'a str, value: &'a str, dense: bool },
    Slice { element: &'a str, pointer: &'a str },
    Pointer { to: &'a str, r#const: bool, slice: &'a str },
    Array { element: &'a str, length: u32 },
    Holder { to: &'a str },
}

//! The named types that generated code has called a converter for, so that no other is emitted.

use std::rc::Rc;

use indexmap::IndexMap;

use super::binding::Named;
use super::spell::Converter;

#[derive(Default)]
pub struct Wanted(IndexMap<String, Rc<Named>>);

impl Wanted {
    pub fn add(&mut self, named: &Rc<Named>) {
        self.0.entry(named.snake.clone()).or_insert_with(|| named.clone());
    }

    /// A converter for each wanted type, and for each that those want in turn, sorted by name.
    pub fn converters(mut self, convert: fn(&Named, &mut Self) -> Converter) -> Vec<Converter> {
        let mut converters = Vec::new();
        while let Some(named) = self.0.get_index(converters.len()).map(|(_, named)| named.clone()) {
            converters.push(convert(&named, &mut self));
        }
        converters.sort_by(|left, right| left.name.cmp(&right.name));
        converters
    }
}

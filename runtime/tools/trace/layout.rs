//! Questions about a schema, and the checks that make a stranger's safe to ask.

use anyhow::{Context, Result, ensure};

use crate::schema::{Command, Field, Role, Schema, Type, TypeId};
use crate::show::is_unsafe_to_print;

const MAX_SCHEMA: usize = 16 << 20;
const MAX_NAME: usize = 512;

impl Schema {
    /// Reads a schema and checks that its types exist and its names are safe to print.
    pub fn parse(json: &[u8]) -> Result<Self> {
        ensure!(json.len() <= MAX_SCHEMA, "the schema is over 16 MiB");
        let schema: Self = serde_json::from_slice(json).context("the schema is malformed")?;
        schema.check()?;
        Ok(schema)
    }

    fn check(&self) -> Result<()> {
        ensure!(self.commands.len() <= 1 << 16, "the schema has over 65,536 commands");
        let fields = || {
            let of_commands = self.commands.iter().flat_map(Command::all_fields);
            of_commands.chain(self.types.iter().flat_map(Type::fields))
        };
        let mut used = self.types.iter().flat_map(Type::parts).chain(fields().map(|f| f.ty));
        ensure!(
            used.all(|ty| (ty.0 as usize) < self.types.len()),
            "the schema refers to a type that it lacks"
        );
        let mut names = (fields().map(|field| &*field.name))
            .chain(self.commands.iter().map(|command| &*command.name))
            .chain(self.types.iter().filter_map(Type::name))
            .chain(self.types.iter().flat_map(Type::entries).map(|entry| &*entry.0))
            .chain([&*self.api]);
        ensure!(
            names.all(|name| name.len() <= MAX_NAME && !name.contains(is_unsafe_to_print)),
            "the schema has a name that is too long or holds control characters"
        );
        Ok(())
    }

    /// The number of the command with this qualified name.
    pub fn command(&self, name: &str) -> Option<u16> {
        self.commands.iter().position(|command| command.name == name).map(|at| at as u16)
    }

    /// The numbers of the commands that play `role`.
    pub fn commands_with(&self, role: Role) -> Vec<u16> {
        let numbered = (0..=u16::MAX).zip(&self.commands);
        numbered.filter(|(_, command)| command.is(role)).map(|(number, _)| number).collect()
    }

    /// For each type, whether it or a type inside it passes `test`.
    pub fn types_holding(&self, test: impl Fn(&Type) -> bool) -> Vec<bool> {
        let mut users = vec![Vec::new(); self.types.len()];
        for (user, ty) in self.types.iter().enumerate() {
            ty.parts().for_each(|part| users[part.0 as usize].push(user));
        }
        let mut holds = vec![false; self.types.len()];
        let mut found: Vec<_> = (0..holds.len()).filter(|&at| test(&self.types[at])).collect();
        while let Some(at) = found.pop() {
            holds[at] = true;
            found.append(&mut users[at]);
        }
        holds
    }
}

impl Command {
    /// Where the result stands among those fields, if it is one of them.
    pub fn result_position(&self, of_outcome: bool) -> Option<usize> {
        let position = if of_outcome { 0 } else { self.params.len() };
        (self.result.is_some() && self.outcome.is_some() == of_outcome).then_some(position)
    }

    /// The type of the object that the command returns, if it returns one.
    pub fn result_handle(&self, schema: &Schema) -> Option<TypeId> {
        let ty = self.result.as_ref()?.ty;
        let ty = if let Type::Optional(inner) = schema[ty] { inner } else { ty };
        matches!(schema[ty], Type::Handle(_)).then_some(ty)
    }

    fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.receiver.iter().chain(self.fields(false)).chain(self.fields(true))
    }
}

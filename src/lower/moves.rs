//! Lets the last use of a variable move it, where any other must clone it.
//!
//! Which use is the last is known only once the whole function is lowered, so until then each
//! `.clone()` stands between marks, with the number of its use.

/// Literals and comments never hold a control character.
const MARK: char = '\u{3}';

/// One mention of a variable, by its position among all those of the function.
#[derive(Clone, Copy, Debug)]
pub struct Use(usize);

/// What is known of one variable.
struct Life {
    /// How many loops are around its declaration.
    loops: usize,
    /// Its latest use, and the statement that has it.
    latest: Option<(Use, usize)>,
}

#[derive(Default)]
pub struct Moves {
    /// How many loops are around the code being lowered.
    pub loops: usize,
    /// How many expanded calls are around it. The statements inside one count as part of the
    /// calling statement, whose other operands may not have been evaluated yet.
    pub expansions: usize,
    statement: usize,
    lives: Vec<Life>,
    /// For each use, whether it may move.
    may_move: Vec<bool>,
}

impl Moves {
    /// Notes the declaration of the next variable.
    pub fn declare(&mut self) {
        self.lives.push(Life { loops: self.loops, latest: None });
    }

    pub fn start_statement(&mut self) {
        self.statement += usize::from(self.expansions == 0);
    }

    /// Notes a use of the variable that was declared `number`th.
    pub fn mention(&mut self, number: usize) -> Use {
        let (life, this) = (&mut self.lives[number], Use(self.may_move.len()));
        // Within a statement, the order of lowering is not that of evaluation.
        let mut is_alone = true;
        if let Some((earlier, statement)) = life.latest.replace((this, self.statement)) {
            self.may_move[earlier.0] = false;
            is_alone = statement != self.statement;
        }
        self.may_move.push(is_alone && life.loops == self.loops);
        this
    }

    /// `text` with the clones that are needed, and without marks.
    pub fn resolve(&self, text: &str) -> String {
        let pieces: Vec<_> = text.split(MARK).collect();
        let number = |piece: &str| piece.parse::<usize>().ok();
        // Code that is written out twice cannot move.
        let mut copies = vec![0; self.may_move.len()];
        pieces.iter().skip(1).step_by(3).filter_map(|it| number(it)).for_each(|it| copies[it] += 1);
        let mut resolved = String::with_capacity(text.len());
        for group in pieces.chunks(3) {
            resolved.push_str(group[0]);
            if let [_, marked, clone] = group
                && !number(marked).is_some_and(|it| self.may_move[it] && copies[it] == 1)
            {
                resolved.push_str(clone);
            }
        }
        resolved
    }
}

impl Use {
    /// The variable `name` as a value of its own.
    pub fn cloned(self, name: &str) -> String {
        format!("{name}{MARK}{}{MARK}.clone(){MARK}", self.0)
    }
}

/// `name: value` in a struct, in the short form if `value` is a variable of that name.
pub fn field(name: &str, value: &str) -> String {
    match value.split(MARK).collect::<Vec<_>>()[..] {
        [variable] if variable == name => name.to_owned(),
        [variable, number, clone, ""] if variable == name => {
            format!("{name}{MARK}{number}{MARK}: {name}{clone}{MARK}")
        }
        _ => format!("{name}: {value}"),
    }
}

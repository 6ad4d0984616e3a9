//! Reads a pattern by the rules of fnmatch(3) with no flags.

use super::character::{self, Atom, Code, Members, Set};

#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    pub ignore_case: bool,
    /// As if the pattern had a star at each end.
    pub contains: bool,
    /// Only `*` and `?` are special.
    pub literal_brackets: bool,
}

/// A sign that a pattern does not say what its author meant.
#[derive(Debug, PartialEq)]
pub enum Remark {
    /// This bracket looks like a word, as `[rank0]` does.
    Word(String),
    /// The pattern is malformed in this way, for which fnmatch matches nothing.
    Malformed(String),
}

/// The runs of atoms that the stars separate. Only the first and the last may be empty.
pub fn parse(pattern: &[u8], syntax: Syntax) -> (Vec<Vec<Atom>>, Vec<Remark>) {
    let codes = character::codes(pattern);
    let mut parser = Parser { seen: vec![false; codes.len()], codes, at: 0, syntax, remarks: Vec::new() };
    match parser.runs() {
        Ok(runs) => (runs, parser.remarks),
        Err(fault) => (vec![vec![Atom::OneOf(Set::new(Members::default()))]], vec![Remark::Malformed(fault)]),
    }
}

struct Parser {
    codes: Vec<Code>,
    at: usize,
    /// Where members of a bracket have started. Coming back to one means that the bracket never closes.
    seen: Vec<bool>,
    syntax: Syntax,
    remarks: Vec<Remark>,
}

impl Parser {
    fn runs(&mut self) -> Result<Vec<Vec<Atom>>, String> {
        fn star(runs: &mut Vec<Vec<Atom>>, run: &mut Vec<Atom>) {
            if runs.is_empty() || !run.is_empty() {
                runs.push(std::mem::take(run));
            }
        }
        let (mut runs, mut run) = (Vec::new(), Vec::new());
        if self.syntax.contains {
            star(&mut runs, &mut run);
        }
        while let Some(code) = self.next() {
            match char::from_u32(code) {
                Some('*') => star(&mut runs, &mut run),
                Some('?') => run.push(Atom::OneOf(Set::everything())),
                _ if self.syntax.literal_brackets => run.push(self.literal(code)),
                Some('\\') => {
                    let escaped = self.next().ok_or("it ends in a backslash; write \\\\ to match one")?;
                    run.push(self.literal(escaped));
                }
                Some('[') => {
                    let inside = self.at;
                    let bracket = self.bracket()?;
                    run.push(bracket.unwrap_or_else(|| {
                        self.at = inside;
                        self.literal(code)
                    }));
                }
                _ => run.push(self.literal(code)),
            }
        }
        if self.syntax.contains {
            star(&mut runs, &mut run);
        }
        runs.push(run);
        Ok(runs)
    }

    fn literal(&self, code: Code) -> Atom {
        let caseless = |c: char| !c.is_lowercase() && character::cases(c) == [c, c];
        match char::from_u32(code) {
            Some(c) if !self.syntax.ignore_case || caseless(c) => Atom::Exactly(c),
            Some(c) if c.is_ascii() => Atom::OneOf(Set::both_cases(c as u8)),
            // An invalid byte is a set too, because a search for bytes would find it inside valid characters.
            _ => {
                let mut members = Members { ignore_case: self.syntax.ignore_case, ..Members::default() };
                members.add(code);
                Atom::OneOf(Set::new(members))
            }
        }
    }

    /// Reads what follows a `[`. None if nothing closes it, which makes it an ordinary character.
    fn bracket(&mut self) -> Result<Option<Atom>, String> {
        let open = self.at - 1;
        let negated = self.eat("!") || self.eat("^");
        let mut members = Members { negated, ignore_case: self.syntax.ignore_case, ..Members::default() };
        let (first, mut singles) = (self.at, String::new());
        while self.at == first || !self.eat("]") {
            let repeated = |seen: &mut bool| std::mem::replace(seen, true);
            if self.at > first && self.seen.get_mut(self.at).is_some_and(repeated) {
                return Ok(None);
            }
            if let Some(name) = self.class_name() {
                members.classes.push(character::class(&name).ok_or(format!("there is no class [:{name}:]"))?);
            } else if let Some(code) = self.wrapped('=') {
                members.add(code);
            } else {
                let Some(low) = self.member()? else { return Ok(None) };
                if self.looks_at("-]") || !self.eat("-") {
                    members.add(low);
                    singles.extend(char::from_u32(low));
                } else {
                    let Some(high) = self.member()? else { return Ok(None) };
                    members.ranges.push(low..=high);
                }
            }
        }
        if !negated && singles.split(|c: char| !c.is_alphabetic()).any(is_word) {
            self.remarks.push(Remark::Word(self.text(open, self.at)));
        }
        Ok(Some(Atom::OneOf(Set::new(members))))
    }

    /// A character that may start or end a range.
    fn member(&mut self) -> Result<Option<Code>, String> {
        if self.looks_at("[.") {
            return Ok(Some(self.wrapped('.').ok_or("in a bracket, [. must be followed by one character and .]")?));
        }
        self.eat("\\");
        Ok(self.next())
    }

    /// Reads `[:name:]`.
    fn class_name(&mut self) -> Option<String> {
        let start = self.at;
        if self.eat("[:") {
            let letter = |code: &&Code| char::from_u32(**code).is_some_and(|c| c.is_ascii_lowercase());
            self.at += self.codes[self.at..].iter().take_while(letter).count();
            if self.eat(":]") {
                return Some(self.text(start + 2, self.at - 2));
            }
        }
        self.at = start;
        None
    }

    /// Reads `[=c=]` or `[.c.]`. Without a locale's collation, each is just `c`.
    fn wrapped(&mut self, mark: char) -> Option<Code> {
        let &[open, before, code, after, close] = self.codes[self.at..].first_chunk()?;
        ([open, before, after, close] == ['[', mark, mark, ']'].map(Code::from)).then(|| {
            self.at += 5;
            code
        })
    }

    fn next(&mut self) -> Option<Code> {
        let code = *self.codes.get(self.at)?;
        self.at += 1;
        Some(code)
    }

    fn looks_at(&self, ascii: &str) -> bool {
        self.codes[self.at..].iter().copied().take(ascii.len()).eq(ascii.bytes().map(Code::from))
    }

    fn eat(&mut self, ascii: &str) -> bool {
        let found = self.looks_at(ascii);
        self.at += if found { ascii.len() } else { 0 };
        found
    }

    fn text(&self, start: usize, end: usize) -> String {
        self.codes[start..end].iter().map(|&code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

/// Three letters or more, unless they are a stretch of the alphabet (`abc`, `aAbB`) or the vowels.
fn is_word(letters: &str) -> bool {
    let mut folded: Vec<char> = letters.to_lowercase().chars().collect();
    folded.dedup();
    let in_sequence = folded.windows(2).all(|pair| pair[0] as u32 + 1 == pair[1] as u32);
    folded.len() >= 3 && !in_sequence && !folded.iter().all(|&c| "aeiouy".contains(c))
}

//! Lane patterns as people type them.

use wavelane_isa::Wave;
use wavelane_isa::exchange::Pattern;

use crate::outcome::Failure;

/// This bounds the depth of the parser's recursion.
const MAX_BYTES: usize = 1000;

/// A decimal number, or one with `0x` or `0b`.
pub fn number(text: &str) -> Option<i64> {
    let prefixed =
        [("0x", 16), ("0b", 2)].into_iter().find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((text, 10));
    u32::from_str_radix(digits, radix).ok().map(i64::from)
}

pub fn parse(text: &str, wave: Wave) -> Result<Pattern, Failure> {
    if text.len() > MAX_BYTES {
        return Err(Failure::new(format_args!("a pattern may have at most {MAX_BYTES} bytes")));
    }
    let entries: Vec<&str> = text.split([',', ' ', '\t', '\n', '[', ']']).filter(|entry| !entry.is_empty()).collect();
    let is_list =
        text.contains(',') || entries.len() > 1 && entries.iter().all(|&entry| entry == "_" || number(entry).is_some());
    let sources =
        if is_list { list(&entries, wave) } else { (0..wave.lanes()).map(|lane| evaluate(text, lane)).collect() };
    let sources = sources.map_err(|reason| Failure::new(format_args!("cannot read the pattern `{text}`: {reason}")))?;
    let pattern = Pattern::new(wave, |lane| sources[lane as usize]?.try_into().ok());
    if (0..wave.lanes()).all(|lane| pattern.source(lane).is_none()) {
        return Err(Failure::new(format_args!(
            "under `{text}`, no lane reads one of the wave's {} lanes",
            wave.lanes()
        )));
    }
    Ok(pattern)
}

fn list(entries: &[&str], wave: Wave) -> Result<Vec<Option<i64>>, String> {
    let (lanes, period) = (wave.lanes() as usize, entries.len());
    if !lanes.is_multiple_of(period) {
        return Err(format!("a list of {period} does not divide a wave of {lanes} lanes"));
    }
    let source = |lane: usize| match entries[lane % period] {
        "_" => Ok(None),
        entry => match number(entry).filter(|&place| place < period as i64) {
            Some(place) => Ok(Some((lane / period * period) as i64 + place)),
            None => Err(format!("`{entry}` is neither `_` nor a lane from 0 to {}", period - 1)),
        },
    };
    (0..lanes).map(source).collect()
}

/// `None` stands for a result that is not defined, as after a division by zero.
type Value = Option<i64>;

/// A binary operator's text, its precedence and its function. One that starts another comes after it.
type Operator = (&'static str, u8, fn(i64, i64) -> Value);

const OPERATORS: [Operator; 18] = [
    ("*", 10, i64::checked_mul),
    ("/", 10, i64::checked_div),
    ("%", 10, i64::checked_rem_euclid),
    ("+", 9, i64::checked_add),
    ("-", 9, i64::checked_sub),
    ("<<", 8, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 8, |a, b| a.checked_shr(b.try_into().ok()?)),
    ("<=", 7, |a, b| Some((a <= b).into())),
    (">=", 7, |a, b| Some((a >= b).into())),
    ("<", 7, |a, b| Some((a < b).into())),
    (">", 7, |a, b| Some((a > b).into())),
    ("==", 6, |a, b| Some((a == b).into())),
    ("!=", 6, |a, b| Some((a != b).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&", 5, |a, b| Some(a & b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("|", 3, |a, b| Some(a | b)),
];

fn evaluate(text: &str, lane: u32) -> Result<Value, String> {
    let mut parser = Parser { rest: text.trim_start(), lane };
    let value = parser.conditional()?;
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    rest: &'a str,
    lane: u32,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> String {
        if self.rest.is_empty() {
            format!("it ends where {what} should be")
        } else {
            format!("expected {what} at `{}`", self.rest)
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// An expression, and then `closer`.
    fn closed_by(&mut self, closer: &str) -> Result<Value, String> {
        let value = self.conditional()?;
        if self.take(closer) { Ok(value) } else { Err(self.expected(&format!("`{closer}`"))) }
    }

    fn conditional(&mut self) -> Result<Value, String> {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let (yes, no) = (self.closed_by(":")?, self.conditional()?);
        Ok(condition.and_then(|condition| if condition != 0 { yes } else { no }))
    }

    fn binary(&mut self, above: u8) -> Result<Value, String> {
        let mut left = self.operand()?;
        while let Some(&(token, precedence, apply)) = OPERATORS.iter().find(|(token, ..)| self.rest.starts_with(token))
            && precedence > above
        {
            self.take(token);
            left = left.zip(self.binary(precedence)?).and_then(|(left, right)| apply(left, right));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value, String> {
        let rest = self.rest;
        let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len())];
        if let Some(value) = number(word).or((word == "lane").then_some(self.lane.into())) {
            self.take(word);
            Ok(Some(value))
        } else if self.take("(") {
            self.closed_by(")")
        } else if self.take("-") {
            Ok(self.operand()?.and_then(i64::checked_neg))
        } else if self.take("~") {
            Ok(self.operand()?.map(|value| !value))
        } else if self.take("!") {
            Ok(self.operand()?.map(|value| (value == 0).into()))
        } else if self.take("_") {
            Ok(None)
        } else {
            Err(self.expected("a number or `lane`"))
        }
    }
}

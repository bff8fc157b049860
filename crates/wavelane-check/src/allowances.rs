//! The comments and WGSL directives with which a shader's author allows a rule.

use crate::Rule;

/// How many lines of a statement or a comment are looked at, either way.
const REACH: usize = 32;
/// The same for a function, and for the directives at the top of a file.
const FAR_REACH: usize = 4096;

/// Whether `rule` is allowed on `lines[at]`.
pub(crate) fn allows(lines: &[&str], at: usize, rule: Rule) -> bool {
    let lists = statement(lines, at).iter().flat_map(|line| line.split("wavelane:").skip(1));
    let lists = lists.filter_map(|rest| Some(rest.trim_start().strip_prefix("allow(")?.split_once(')')?.0));
    lists.flat_map(|list| list.split(',')).any(|name| name.trim() == rule.name())
        || rule == Rule::DivergentDerivative && is_turned_off_in_wgsl(lines, at)
}

fn code(line: &str) -> &str {
    line.split("//").next().and_then(|line| line.split("/*").next()).unwrap_or_default().trim()
}

/// The lines of the statement around `at`, with the comment that stands directly above it.
fn statement<'a>(lines: &'a [&str], at: usize) -> &'a [&'a str] {
    let goes_on = |line: &str| !code(line).ends_with([';', '{', '}']) && !code(line).starts_with('#');
    let is_joined = |line: &&&str| !line.trim().is_empty() && goes_on(line);
    let above = lines[..at].iter().rev().take(REACH).take_while(is_joined).count();
    let below = lines[at..].iter().take(REACH).take_while(is_joined).count();
    &lines[at - above..lines.len().min(at + below + 1)]
}

/// A function's attribute decides, or else the module's directive. naga takes none on a statement.
fn is_turned_off_in_wgsl(lines: &[&str], at: usize) -> bool {
    let declares_function = |&number: &usize| code(lines[number]).split_whitespace().any(|word| word == "fn");
    let function = (0..=at).rev().take(FAR_REACH).find(declares_function);
    let attributes = function.map(|at| squeezed(statement(lines, at))).unwrap_or_default();
    let severity = |filter: &str| {
        let (severity, rule) = filter.split_once(',')?;
        rule.starts_with("derivative_uniformity").then_some(severity == "off")
    };
    let of_module = || {
        let top = lines.iter().take(FAR_REACH).rposition(|line| code(line).contains("diagnostic"))?;
        let directives = squeezed(&lines[..lines.len().min(top + REACH)]);
        directives.split(';').find_map(|directive| severity(directive.strip_prefix("diagnostic(")?))
    };
    attributes.split("@diagnostic(").skip(1).find_map(severity).or_else(of_module).unwrap_or(false)
}

/// WGSL without its comments and its white space.
fn squeezed(lines: &[&str]) -> String {
    let (mut text, mut depth) = (String::new(), 0usize);
    for line in lines {
        let mut chars = line.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '/' if chars.next_if_eq(&'*').is_some() => depth += 1,
                '*' if depth > 0 && chars.next_if_eq(&'/').is_some() => depth -= 1,
                '/' if depth == 0 && chars.peek() == Some(&'/') => break,
                _ => text.extend((depth == 0 && !c.is_whitespace()).then_some(c)),
            }
        }
    }
    text
}

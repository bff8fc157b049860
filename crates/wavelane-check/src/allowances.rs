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

/// The lines of the statement round `at`, with the comment that stands directly above it.
fn statement<'a>(lines: &'a [&str], at: usize) -> &'a [&'a str] {
    let goes_on = |line: &str| !code(line).ends_with([';', '{', '}']) && !code(line).starts_with('#');
    let is_joined = |line: &&&str| !line.trim().is_empty() && goes_on(line);
    let above = lines[..at].iter().rev().take(REACH).take_while(is_joined).count();
    let below = lines[at..].iter().take(REACH).take_while(is_joined).count();
    &lines[at - above..lines.len().min(at + below + 1)]
}

/// Looks at the module's directives, and at the attributes of the statement and of its function.
fn is_turned_off_in_wgsl(lines: &[&str], at: usize) -> bool {
    let turns_off = |line: &&str| {
        let text: String = code(line).split_whitespace().collect();
        text.contains("diagnostic(off,derivative_uniformity")
    };
    let mut directives = lines.iter().take(FAR_REACH).filter(|line| code(line).starts_with("diagnostic"));
    let declares_function = |&number: &usize| code(lines[number]).split_whitespace().any(|word| word == "fn");
    let function = (0..=at).rev().take(FAR_REACH).find(declares_function);
    directives.any(turns_off) || function.into_iter().chain([at]).any(|at| statement(lines, at).iter().any(turns_off))
}

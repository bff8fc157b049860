//! A finding as text for people.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use wavelane_spirv::raw::{is_unprintable, one_line};

use super::{Finding, Place, Severity};
use crate::Shader;

/// `finding` with its source lines, in the style of rustc. `name` is the shader's, for where there is no debug info.
pub fn render(finding: &Finding, shader: &Shader, name: &str, color: bool) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(one_line(&finding.message)).id(finding.rule.name()));
    let causes = (1..).zip(&finding.causes).map(|(step, it)| (&it.place, format!("({step}) {}", it.message)));
    let labels = [(&finding.place, finding.label.clone())].into_iter().chain(causes);

    // The labels of each file that the module embeds. The others become notes.
    let (mut files, mut notes) = (Vec::<(&str, &str, Vec<_>)>::new(), Vec::new());
    for (index, (place, label)) in labels.enumerate() {
        let Some((source, text, span)) = locate(shader, place, &label) else {
            if index == 0 {
                group = group.element(origin(place, name));
            }
            let line = place.line.as_ref().map(|line| format!(" at {}:{}", line.source, line.number));
            let site = format!("in `{}`{}: {}", place.function, line.unwrap_or_default(), place.instruction);
            notes.push(format!("{}\n  {}", one_line(label), one_line(site)));
            continue;
        };
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let annotation = kind.span(span).label(one_line(label));
        match files.iter_mut().find(|file| file.0 == source) {
            Some(file) => file.2.push(annotation),
            None => files.push((source, text, vec![annotation])),
        }
    }
    for (source, text, annotations) in files {
        let path = if source.is_empty() { name } else { source };
        group = group.element(Snippet::source(text).path(one_line(path)).annotations(annotations));
    }
    match (finding.repeats, &finding.place.line) {
        (0, _) | (_, Some(_)) => {}
        (1, None) => notes.push("one more instruction has this fault for the same reason".into()),
        (count, None) => notes.push(format!("{count} more instructions have this fault for the same reason")),
    }
    group = group.elements(notes.into_iter().map(|note| Level::NOTE.message(note)));
    group = group.element(Level::HELP.message(one_line(&finding.help)));
    let text = if color { Renderer::styled() } else { Renderer::plain() }.render(&[group]);
    // In source lines the renderer replaces ASCII's control characters, so the two that are left are its own.
    text.replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\x1b'), "\u{fffd}") + "\n"
}

fn origin(place: &Place, name: &str) -> Origin<'static> {
    match &place.line {
        Some(line) => Origin::path(one_line(&line.source)).line(line.number as usize),
        None => Origin::path(one_line(name)),
    }
}

/// The file's name and text, and the part of the line to underline: what `label` quotes, or else the whole statement.
fn locate<'a>(shader: &'a Shader, place: &Place, label: &str) -> Option<(&'a str, &'a str, Range<usize>)> {
    let line = place.line.as_ref()?;
    let file = shader.module().source_files().iter().find(|file| file.name == line.source)?;
    let text = file.text.as_deref()?;
    let whole = text.lines().nth(line.number as usize - 1)?;
    let code = whole.split("//").next().unwrap_or(whole).trim();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let quoted = label.split('`').nth(1).filter(|name| !name.is_empty()).and_then(|name| {
        let mut matches = code.match_indices(name);
        matches.find(|&(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
    });
    let part = quoted.map_or(code, |(_, part)| part);
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Some((&file.name, text, start..start + part.len()))
}

//! A finding as text for people.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use wavelane_spirv::SourceFile;
use wavelane_spirv::raw::{is_unprintable, one_line};

use crate::escape::without_commands;
use crate::{Finding, Place, Severity, Shader, Span};

/// The renderer reads every line of a snippet, shown or not. So labels more lines apart than this get a snippet each.
const MAX_GAP: u32 = 500;

/// What is said about a part of a file that the module embeds.
struct Label<'a> {
    kind: AnnotationKind,
    span: &'a Span,
    text: String,
}

/// Labels that lie near each other in one file.
struct Excerpt<'a> {
    path: &'a str,
    text: &'a str,
    labels: Vec<Label<'a>>,
}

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

    // A label whose source the module does not embed becomes a note.
    let (mut excerpts, mut notes) = (Vec::<Excerpt>::new(), Vec::new());
    for (index, (place, label)) in labels.enumerate() {
        let Some((path, text, span)) = locate(shader.module().source_files(), place) else {
            if index == 0 {
                group = group.element(origin(place, name));
            }
            let line = place.line.as_ref().map(|line| format!(" at {}:{}", line.source, line.number));
            let site = format!("in `{}`{}: {}", place.function, line.unwrap_or_default(), place.instruction);
            notes.push(format!("{}\n  {}", one_line(label), one_line(site)));
            continue;
        };
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let label = Label { kind, span, text: one_line(label) };
        let is_near = |other: &Label| other.span.start.line.abs_diff(span.start.line) <= MAX_GAP;
        match excerpts.iter_mut().find(|excerpt| excerpt.path == path && excerpt.labels.iter().any(is_near)) {
            Some(excerpt) => excerpt.labels.push(label),
            None => excerpts.push(Excerpt { path, text, labels: vec![label] }),
        }
    }
    group = group.elements(excerpts.into_iter().map(|excerpt| excerpt.snippet(name)));
    match (finding.repeats, &finding.place.line) {
        (0, _) | (_, Some(_)) => {}
        (1, None) => notes.push("one more instruction has this fault for the same reason".into()),
        (count, None) => notes.push(format!("{count} more instructions have this fault for the same reason")),
    }
    group = group.elements(notes.into_iter().map(|note| Level::NOTE.message(note)));
    group = group.element(Level::HELP.message(one_line(&finding.help)));
    let text = if color { Renderer::styled() } else { Renderer::plain() }.render(&[group]);
    // In source lines the renderer replaces ASCII's control characters, so the two that are left are its own.
    without_commands(&text.replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\x1b'), "\u{fffd}")) + "\n"
}

fn origin(place: &Place, name: &str) -> Origin<'static> {
    match &place.line {
        Some(line) => Origin::path(one_line(&line.source)).line(line.number as usize),
        None => Origin::path(one_line(name)),
    }
}

/// The name and the text of the file that holds `place`, and its span there.
fn locate<'a>(files: &'a [SourceFile], place: &'a Place) -> Option<(&'a str, &'a str, &'a Span)> {
    let (path, span) = (&place.line.as_ref()?.source, place.span.as_ref()?);
    let text = files.iter().filter(|file| file.name == *path).find_map(|file| file.text.as_deref())?;
    text.get(span.bytes.clone()).map(|_| (path.as_str(), text, span))
}

impl<'a> Excerpt<'a> {
    fn snippet(self, name: &str) -> Snippet<'a, Annotation<'a>> {
        let (first_line, lines) = self.lines();
        let annotations = self.labels.into_iter().map(|Label { kind, span, text }| {
            kind.span(span.bytes.start - lines.start..span.bytes.end - lines.start).label(text)
        });
        let path = one_line(if self.path.is_empty() { name } else { self.path });
        Snippet::source(&self.text[lines.clone()]).line_start(first_line as usize).path(path).annotations(annotations)
    }

    /// The number of the first labelled line, and the bytes from its start to the end of the last.
    fn lines(&self) -> (u32, Range<usize>) {
        let spans = || self.labels.iter().map(|label| label.span);
        let first = spans().min_by_key(|span| span.bytes.start).expect("an excerpt has a label");
        let end = spans().map(|span| span.bytes.end).fold(0, usize::max);
        let start = self.text[..first.bytes.start].rfind('\n').map_or(0, |at| at + 1);
        (first.start.line, start..self.text[end..].find('\n').map_or(self.text.len(), |at| end + at + 1))
    }
}

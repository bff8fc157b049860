//! The indented tree: one line for each group, and one for each branch that does more than go on.

use std::fmt::Write;
use std::path::Path;

use clap::builder::styling::{AnsiColor, Style};
use wavelane_check::Uniformity;
use wavelane_spirv::{EdgeKind, Location};

use super::Verdicts;
use super::outline::{Block, Group, Item, Outline, first_label};
use crate::console::printable_line;

/// Deeper lines give their depth as a number, so that the text stays readable and linear in size.
const MAX_INDENT: usize = 24;
/// A longer title pushes only its own line's columns out.
const MAX_TITLE_WIDTH: usize = 64;
const MAX_SOURCE_CHARS: usize = 80;

struct Line<'m> {
    title: String,
    verdict: Option<Uniformity>,
    location: Option<Location<'m>>,
}

pub fn render(path: &Path, outline: &Outline<'_>, verdicts: &Verdicts, color: bool) -> String {
    let paint = |style: Style| if color { style } else { Style::new() };
    let (bold, dim) = (paint(Style::new().bold()), paint(Style::new().dimmed()));
    let heading = printable_line(format_args!("{}: function {}", path.display(), outline.short_name()));
    let mut text = format!("{bold}{heading}{bold:#}\n");
    let lines = lines(outline, verdicts);
    let title_width = lines.iter().map(|line| line.title.len()).max().unwrap_or(0).min(MAX_TITLE_WIDTH);
    let verdict_width = lines.iter().filter_map(|line| Some(line.verdict?.to_string().len())).max().unwrap_or(0);
    for Line { title, verdict, location } in lines {
        let hue = if verdict.and_then(Uniformity::widest).is_none() { AnsiColor::Yellow } else { AnsiColor::Green };
        let (hue, verdict) = (paint(hue.on_default()), verdict.map(|it| it.to_string()).unwrap_or_default());
        let source = location.map(|location| printable_line(source(location))).unwrap_or_default();
        let line = format!("{title:title_width$}  {hue}{verdict:verdict_width$}{hue:#}  {dim}{source}{dim:#}");
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

fn lines<'m>(outline: &Outline<'m>, verdicts: &Verdicts) -> Vec<Line<'m>> {
    let (mut lines, mut depth) = (Vec::new(), 1);
    let indented = |depth: usize, title: String| match depth {
        ..=MAX_INDENT => format!("{}{title}", "  ".repeat(depth)),
        _ => format!("{}({depth}) {title}", "  ".repeat(MAX_INDENT)),
    };
    for (index, item) in outline.items.iter().enumerate() {
        let (before, after) = (outline.items[..index].last(), &outline.items[index + 1..]);
        match item {
            Item::Open(group) => {
                let is_plain = matches!(after, [Item::Block(block), Item::Close, ..] if !block.is_conditional());
                if !(is_plain && matches!(group, Group::ContinueConstruct)) {
                    let title = indented(depth, group.title(first_label(after)));
                    lines.push(Line { title, verdict: None, location: None });
                }
                depth += 1;
            }
            Item::Close => depth -= 1,
            Item::Block(block) => {
                let (verdict, location) = (block.uniformity(verdicts), block.location);
                let is_header = matches!(before, Some(Item::Open(Group::Region(_))));
                if let Some(line) = lines.last_mut().filter(|_| is_header) {
                    (line.verdict, line.location) = (verdict, location);
                }
                let goes_on = |&(kind, _): &(EdgeKind, _)| kind == EdgeKind::Forward;
                let is_worth_a_line = match block.edges[..] {
                    _ if is_header => !block.edges.iter().all(goes_on),
                    _ if block.is_conditional() => true,
                    [(EdgeKind::Continue, _)] => !matches!(after, [Item::Open(Group::ContinueConstruct), ..]),
                    [(EdgeKind::Return, _)] => depth > 1,
                    [(kind, _)] => matches!(kind, EdgeKind::Break | EdgeKind::FallThrough),
                    _ => false,
                };
                if is_worth_a_line && block.is_reachable {
                    let (verdict, location) = if is_header { (None, None) } else { (verdict, location) };
                    lines.push(Line { title: indented(depth, branch(block)), verdict, location });
                }
            }
        }
    }
    lines
}

/// `%7: break to %9, or on to %8`.
fn branch(block: &Block<'_>) -> String {
    let describe = |&(kind, target): &(EdgeKind, Option<u32>)| match (kind, target) {
        (EdgeKind::Forward, Some(target)) => format!("on to %{target}"),
        (_, Some(target)) => format!("{kind} to %{target}"),
        (_, None) => kind.to_string(),
    };
    format!("%{}: {}", block.raw.label(), block.edges.iter().map(describe).collect::<Vec<_>>().join(", or "))
}

/// `blur.comp:12  if (x < width) {`.
fn source(location: Location<'_>) -> String {
    let name = location.file.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let text: String = location.line_text().unwrap_or_default().trim().chars().take(MAX_SOURCE_CHARS).collect();
    format!("{name}:{}  {text}", location.line)
}

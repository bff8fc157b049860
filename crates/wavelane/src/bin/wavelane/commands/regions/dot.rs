//! Graphviz: a graph for each module, with a cluster for each function and group.

use std::fmt::{self, Write};
use std::path::Path;

use wavelane_check::Uniformity;
use wavelane_spirv::EdgeKind;

use super::Verdicts;
use super::outline::{Block, Item, Outline, first_label};
use crate::console::printable_line;

pub fn render(path: &Path, outlines: &[Outline<'_>], verdicts: &Verdicts) -> String {
    let mut text = format!("digraph {} {{\nnode [shape=box];\n", quoted(&path.to_string_lossy()));
    for outline in outlines {
        // Writing to a string cannot fail.
        let _ = function(&mut text, outline, verdicts);
    }
    text + "}\n"
}

fn function(text: &mut String, outline: &Outline<'_>, verdicts: &Verdicts) -> fmt::Result {
    let id = outline.function.id();
    writeln!(text, "subgraph cluster_{id} {{\nlabel={};", quoted(&format!("function {}", outline.short_name())))?;
    // An edge would pull its far end into the cluster in which it is written, so all come last.
    let mut edges = String::new();
    for (index, item) in outline.items.iter().enumerate() {
        match item {
            Item::Open(group) => {
                let title = group.title(first_label(&outline.items[index..]));
                writeln!(text, "subgraph cluster_{id}_{index} {{\nlabel={};", quoted(&title))?;
            }
            Item::Block(block) => {
                node(text, block, block.uniformity(verdicts))?;
                block.edges.iter().try_for_each(|&(kind, target)| edge(&mut edges, block, kind, target))?;
            }
            Item::Close => writeln!(text, "}}")?,
        }
    }
    writeln!(text, "{edges}}}")
}

fn node(text: &mut String, block: &Block<'_>, verdict: Option<Uniformity>) -> fmt::Result {
    let mut lines = vec![format!("%{}", block.raw.label())];
    lines.extend(block.location.map(|location| location.to_string()));
    lines.extend(verdict.map(|verdict| verdict.to_string()));
    lines.extend(block.raw.successors().is_empty().then(|| block.raw.terminator().name()));
    let style = match verdict {
        _ if !block.is_reachable => ", style=dashed",
        Some(verdict) if verdict.widest().is_none() => ", style=filled, fillcolor=moccasin",
        _ => "",
    };
    writeln!(text, "b{} [label={}{style}];", block.raw.label(), quoted_lines(&lines))
}

fn edge(text: &mut String, from: &Block<'_>, kind: EdgeKind, target: Option<u32>) -> fmt::Result {
    let Some(target) = target else { return Ok(()) };
    write!(text, "b{} -> b{target}", from.raw.label())?;
    match kind {
        EdgeKind::Forward => writeln!(text, ";"),
        EdgeKind::Back => writeln!(text, " [label=\"{kind}\", style=dashed, constraint=false];"),
        _ => writeln!(text, " [label=\"{kind}\"];"),
    }
}

fn quoted(text: &str) -> String {
    quoted_lines(&[text.into()])
}

fn quoted_lines(lines: &[String]) -> String {
    let escape = |line: &String| printable_line(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(escape).collect::<Vec<_>>().join("\\n"))
}

//! One JSON object for each function.

use std::path::Path;

use serde_json::{Value, json};

use super::Verdicts;
use super::outline::{Block, Group, Item, Outline, first_label};

pub fn render(path: &Path, outline: &Outline<'_>, verdicts: &Verdicts) -> String {
    // Each entry becomes text at once, as a tree of values for a whole function would be many times larger.
    let (mut regions, mut cycles, mut branches) = (Vec::new(), Vec::new(), Vec::new());
    // For each open group, the header of the innermost region or cycle.
    let mut headers = Vec::new();
    for (index, item) in outline.items.iter().enumerate() {
        let parent = headers.last().copied();
        match item {
            Item::Open(Group::Region(region)) => {
                let info = &region.info;
                let location = outline.function.module().nearest_location(info.offset);
                let region = json!({
                    "kind": region.kind.to_string(),
                    "header": info.header,
                    "merge": info.merge,
                    "continue": info.continue_target,
                    "control": info.control.to_string(),
                    "parent": parent,
                    "source": location.map(|location| &location.file.name),
                    "line": location.map(|location| location.line),
                });
                regions.push(region.to_string());
                headers.push(info.header);
            }
            Item::Open(Group::Cycle { entries }) => {
                let header = first_label(&outline.items[index..]);
                let cycle =
                    json!({"header": header, "entries": entries, "irreducible": entries.len() > 1, "parent": parent});
                cycles.push(cycle.to_string());
                headers.push(header);
            }
            Item::Open(Group::Case(_) | Group::ContinueConstruct) => headers.extend(parent),
            Item::Close => drop(headers.pop()),
            Item::Block(block) if block.is_conditional() => branches.push(branch(block, verdicts).to_string()),
            Item::Block(_) => {}
        }
    }
    format!(
        "{{\"file\":{},\"function\":{},\"id\":{},\"regions\":[{}],\"cycles\":[{}],\"branches\":[{}]}}\n",
        json!(path.to_string_lossy()),
        json!(outline.name()),
        outline.function.id(),
        regions.join(","),
        cycles.join(","),
        branches.join(","),
    )
}

fn branch(block: &Block<'_>, verdicts: &Verdicts) -> Value {
    let edges = block.edges.iter().map(|(kind, target)| json!({"kind": kind.to_string(), "target": target}));
    let uniformity = block.uniformity(verdicts).map(|it| it.widest().map_or("divergent", |scope| scope.name()));
    json!({
        "block": block.raw.label(),
        "uniformity": uniformity,
        "edges": edges.collect::<Value>(),
        "source": block.location.map(|location| &location.file.name),
        "line": block.location.map(|location| location.line),
    })
}

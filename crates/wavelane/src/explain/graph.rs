//! A function's blocks, edges and regions as SVG: one block a row, indented by the regions around it.

use std::collections::HashMap;
use std::fmt::{self, Write};

use wavelane_check::{Explanation, Subject};
use wavelane_spirv::raw::Function;
use wavelane_spirv::{Id, RegionTree};

use super::listing::word;

const ROW: usize = 30;
const INDENT: usize = 12;
const MAX_INDENTS: usize = 8;
const LEFT: usize = 34;
const BLOCK_WIDTH: usize = 130;
const WIDTH: usize = 350;

pub struct Graph<'a> {
    function: Function<'a>,
    /// Functions that declare no structure have none.
    tree: Option<RegionTree>,
    /// By row: a block's index, and how many regions are around it.
    rows: Vec<(u32, usize)>,
    /// By label.
    positions: HashMap<Id, usize>,
}

impl<'a> Graph<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let tree = function.region_tree().ok();
        let rows: Vec<_> = match &tree {
            Some(tree) => {
                let depth = |region| tree.region(region).depth as usize + 1;
                tree.blocks().iter().map(|block| (block.index, block.region.map_or(0, depth))).collect()
            }
            None => function.blocks().map(|block| (block.index(), 0)).collect(),
        };
        let positions =
            rows.iter().enumerate().map(|(row, &(index, _))| (function.block(index).label(), row)).collect();
        Self { function, tree, rows, positions }
    }

    /// How far below the top of the drawing a block is.
    pub fn top(&self, label: Id) -> usize {
        self.positions.get(&label).map_or(0, |row| row * ROW)
    }

    fn left(&self, row: usize) -> usize {
        LEFT + self.rows[row].1.min(MAX_INDENTS) * INDENT
    }

    pub fn draw(&self, out: &mut String, explanation: &Explanation) -> fmt::Result {
        write!(
            out,
            r#"<svg width="{WIDTH}" height="{}" role="img" aria-label="Blocks and regions">"#,
            self.rows.len() * ROW
        )?;
        for region in self.tree.iter().flat_map(RegionTree::regions) {
            let (start, inset) = (region.blocks.start as usize, (region.depth as usize).min(MAX_INDENTS) * 4);
            let (x, y, right) = (self.left(start) - 6, start * ROW + 1, WIDTH - 4 - inset);
            let (width, height) = (right - x, region.blocks.len() * ROW - 2);
            write!(out, r#"<rect class="region" x="{x}" y="{y}" width="{width}" height="{height}" rx="6"/>"#)?;
            write!(out, r#"<text class="kind" x="{}" y="{}">{}</text>"#, right - 5, y + 13, region.kind)?;
        }
        let mut verdicts = HashMap::new();
        for verdict in &explanation.verdicts {
            let (flow, branch) = verdicts.entry(verdict.block).or_insert((verdict.flow, None));
            *flow = flow.and(verdict.flow);
            *branch = branch.or((verdict.subject == Subject::Branch).then_some(verdict));
        }
        for (row, &(index, _)) in self.rows.iter().enumerate() {
            let (block, x, y) = (self.function.block(index), self.left(row), row * ROW + 5);
            for &next in block.successors() {
                self.positions.get(&self.function.block(next).label()).map_or(Ok(()), |&to| self.edge(out, row, to))?;
            }
            let (label, module) = (block.label(), self.function.module());
            let line =
                block.insts().find_map(|inst| module.location(inst.offset())).map(|it| format!(", line {}", it.line));
            let class = verdicts.get(&label).map_or("dead", |&(flow, _)| word(flow));
            write!(
                out,
                r#"<rect id="b{label}" class="block {class}" x="{x}" y="{y}" width="{BLOCK_WIDTH}" height="20" rx="4"/>"#
            )?;
            write!(out, r#"<text x="{}" y="{}">%{label}{}</text>"#, x + 6, y + 14, line.unwrap_or_default())?;
            if let Some((_, Some(branch))) = verdicts.get(&label) {
                let (class, x) = (word(branch.value), x + BLOCK_WIDTH - 11);
                write!(
                    out,
                    r#"<path class="branch {class}" d="M{x} {}l7 7-7 7-7-7z"><title>{} branch</title></path>"#,
                    y + 3,
                    branch.value
                )?;
            }
        }
        out.write_str("</svg>")
    }

    /// Edges to the next row go straight down, other forward edges bow to the right, and back edges to the left.
    fn edge(&self, out: &mut String, from: usize, to: usize) -> fmt::Result {
        let (x, y, to_x, to_y) = (self.left(from), from * ROW + 15, self.left(to), to * ROW + 15);
        let bow = 14 + 4 * from.abs_diff(to).min(12);
        let path = if to == from + 1 {
            format!("M{} {}V{}", x.max(to_x) + 20, y + 10, to_y - 10)
        } else if to > from {
            let far = x.max(to_x) + BLOCK_WIDTH + bow;
            format!("M{} {y}C{far} {y} {far} {to_y} {} {to_y}", x + BLOCK_WIDTH, to_x + BLOCK_WIDTH)
        } else {
            let far = x.min(to_x) - LEFT;
            format!("M{x} {}C{far} {y} {far} {to_y} {to_x} {}", y + 4, to_y - 4)
        };
        write!(out, r#"<path class="edge" d="{path}"/>"#)
    }
}

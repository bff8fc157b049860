//! How many registers of one class are live at each point, as a segment tree.

use super::intervals::Range;

pub struct Pressure {
    /// Node `n` has children `2n` and `2n + 1`, and the leaves are the points. A node holds the highest pressure
    /// below it, less the highest below its parent, so adding to a node adds to all of its points.
    nodes: Vec<i32>,
    leaves: usize,
}

impl Pressure {
    pub fn new(points: usize, live: impl Iterator<Item = Range>) -> Self {
        let leaves = (points + 1).next_power_of_two();
        let mut nodes = vec![0; 2 * leaves];
        for range in live {
            nodes[leaves + range.start.index()] += 1;
            nodes[leaves + range.end.index()] -= 1;
        }
        (leaves + 1..2 * leaves).for_each(|leaf| nodes[leaf] += nodes[leaf - 1]);
        let mut pressure = Self { nodes, leaves };
        (1..leaves).rev().for_each(|node| pressure.lift(node));
        pressure
    }

    pub fn highest(&self, range: Range) -> u32 {
        self.highest_below(1, 0..self.leaves, range).map_or(0, |highest| highest as u32)
    }

    pub fn add(&mut self, range: Range, registers: u8) {
        self.add_below(1, 0..self.leaves, range, registers.into());
    }

    /// Moves what the children have in common up to the node.
    fn lift(&mut self, node: usize) {
        let highest = self.nodes[2 * node].max(self.nodes[2 * node + 1]);
        self.nodes[2 * node] -= highest;
        self.nodes[2 * node + 1] -= highest;
        self.nodes[node] += highest;
    }

    fn highest_below(&self, node: usize, points: Points, range: Range) -> Option<i32> {
        let below = match coverage(&points, range) {
            Coverage::None => return None,
            Coverage::All => 0,
            Coverage::Part([left, right]) => {
                self.highest_below(2 * node, left, range).max(self.highest_below(2 * node + 1, right, range))?
            }
        };
        Some(self.nodes[node] + below)
    }

    fn add_below(&mut self, node: usize, points: Points, range: Range, registers: i32) {
        match coverage(&points, range) {
            Coverage::None => {}
            Coverage::All => self.nodes[node] += registers,
            Coverage::Part([left, right]) => {
                self.add_below(2 * node, left, range, registers);
                self.add_below(2 * node + 1, right, range, registers);
                self.lift(node);
            }
        }
    }
}

type Points = std::ops::Range<usize>;

enum Coverage {
    None,
    All,
    /// With the points of the node's two children.
    Part([Points; 2]),
}

fn coverage(points: &Points, range: Range) -> Coverage {
    let (start, end, middle) = (range.start.index(), range.end.index(), points.start.midpoint(points.end));
    if end.min(points.end) <= start.max(points.start) {
        Coverage::None
    } else if start <= points.start && points.end <= end {
        Coverage::All
    } else {
        Coverage::Part([points.start..middle, middle..points.end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regalloc::intervals::Point;

    #[test]
    fn it_agrees_with_a_plain_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut range = || {
            let start = rng.u32(0..49);
            Range { start: Point::write(start), end: Point::read(rng.u32(start + 1..=50)) }
        };
        let mut live: Vec<_> = (0..20).map(|_| range()).collect();
        let mut pressure = Pressure::new(100, live.iter().copied());
        for _ in 0..200 {
            let (added, asked) = (range(), range());
            pressure.add(added, 1);
            live.push(added);
            let count = |at| live.iter().filter(|it| (it.start.index()..it.end.index()).contains(&at)).count();
            let highest = (asked.start.index()..asked.end.index()).map(count).max();
            assert_eq!(Some(pressure.highest(asked) as usize), highest);
        }
    }
}

//! Judges memory that is laid out by subgroup: its bounds, its entries that go unread or unwritten, and collisions.

use foldhash::HashMap;

use super::subjects::{Subjects, Table};
use super::{Breakage, Run, Symptom, Verdict, judge};
use crate::graph::Graph;
use crate::simulation::{Accessed, Detail, Study, Taint, Touch, Trace};

/// A larger variable is not taken for a table of subgroups' results.
const MAX_TABLE_BYTES: u32 = 1 << 16;

/// A run's accesses, by their index in the graph.
type Executions<'a> = HashMap<u32, Vec<&'a Accessed>>;

fn executions(trace: &Trace) -> Executions<'_> {
    let mut all = Executions::default();
    trace.accesses().for_each(|(_, accessed)| all.entry(accessed.access).or_default().push(accessed));
    all
}

fn taint(accessed: &Accessed) -> Taint {
    accessed.taint | accessed.guard.varying
}

pub(super) fn find(study: &Study<'_>, subjects: &Subjects, runs: &[Run<'_>]) -> Vec<Breakage> {
    let graph = study.program.graph;
    let inst = |access: u32| graph.accesses[access as usize].inst;
    let by_run: Vec<_> = runs.iter().map(|run| (run, executions(run.trace))).collect();
    let judge_each = |access: u32, verdict: fn(&Accessed) -> Verdict| {
        judge(inst(access), by_run.iter().map(|(run, executions)| (run.size(), worst(executions, access, verdict))))
    };

    let in_tables = subjects.tables.iter().flat_map(|table| table.results.iter().chain(&table.plain_reads));
    let mut bounded: Vec<_> = subjects.bounded.iter().chain(in_tables).copied().collect();
    bounded.sort_unstable();
    bounded.dedup();
    let mut found: Vec<_> = bounded.into_iter().filter_map(|access| judge_each(access, bounds)).collect();

    for table in &subjects.tables {
        let Some(reader) = table.first_read.map(inst) else { continue };
        let histories: Vec<_> = runs.iter().filter_map(|run| History::new(study, table, run.trace)).collect();
        found.extend(judge(reader, histories.iter().map(|it| (it.size, it.unread()))));
        let unwritten = judge(reader, histories.iter().map(|it| (it.size, it.unwritten())));
        found.extend(unwritten.map(|breakage| match breakage.symptom {
            Symptom::Unwritten { access, .. } => Breakage { inst: inst(access), ..breakage },
            _ => breakage,
        }));
    }

    // Other scenarios have strides so small that any lanes meet.
    let usual = &runs[..runs.len().min(1)];
    let usual: Vec<_> =
        runs.iter().filter(|run| usual.iter().any(|it| it.trace.scenario == run.trace.scenario)).collect();
    let suspects: Vec<_> = subjects.stores.iter().copied().filter(|&it| judge_each(it, collision).is_some()).collect();
    if !suspects.is_empty() {
        let simulator = study.look_closer(|watch| suspects.iter().for_each(|&it| watch.add_access(it, Detail::Values)));
        let traces: Vec<_> = usual.iter().map(|run| study.run(&simulator, &run.trace.scenario, run.size())).collect();
        let again: Vec<_> = traces.iter().map(|trace| (trace.subgroup_size, executions(trace))).collect();
        for store in suspects {
            found.extend(judge(inst(store), again.iter().map(|(size, all)| (*size, worst(all, store, collision)))));
        }
    }
    found
}

fn worst(executions: &Executions<'_>, access: u32, verdict: fn(&Accessed) -> Verdict) -> Verdict {
    executions.get(&access)?.iter().filter_map(|accessed| verdict(accessed)).reduce(Result::and)
}

fn bounds(accessed: &Accessed) -> Verdict {
    let symptom = accessed.stray.map(|lane| Symptom::OutOfBounds { access: accessed.access, lane });
    let verdict = symptom.map_or(Ok(()), |symptom| Err((symptom, taint(accessed) | accessed.guard.uniform)));
    (taint(accessed).is_exact() && !accessed.guard.uniform.has(Taint::UNFOUNDED)).then_some(verdict)
}

/// Values that are not watched are taken to differ.
fn collision(accessed: &Accessed) -> Verdict {
    let mut touches: Vec<_> = accessed.touches.iter().collect();
    touches.sort_by_key(|touch| touch.address);
    let lanes = touches.windows(2).filter(|pair| pair[0].address == pair[1].address);
    let mut lanes = lanes.map(|pair| [pair[0].lane as usize, pair[1].lane as usize]);
    let lanes = lanes.find(|&[a, b]| accessed.value.as_ref().is_none_or(|value| value.get(a) != value.get(b)));
    let verdict = lanes.map_or(Ok(()), |lanes| Err((Symptom::Collision { lanes }, taint(accessed))));
    (!taint(accessed).is_uncertain()).then_some(verdict)
}

/// What became of a table's entries in one run.
struct History {
    size: usize,
    taint: Taint,
    results: Vec<Entry>,
    has_reads: bool,
    /// The first read of what nothing had written, and its address.
    unwritten: Option<(u32, u32)>,
}

/// A result that one lane wrote for its subgroup.
struct Entry {
    write: u32,
    touch: Touch,
    is_read: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Unwritten,
    Written,
    /// An index into [`History::results`].
    Result(usize),
}

impl History {
    /// `None` unless the run shows all that happens to the table.
    fn new(study: &Study<'_>, table: &Table, trace: &Trace) -> Option<Self> {
        let (shader, graph) = (study.program.shader, study.program.graph);
        let (variable, ty) = graph.shared.regions[table.region];
        let bytes = Some(shader.types.resolved[ty].bytes).filter(|&it| it <= MAX_TABLE_BYTES && trace.is_complete)?;
        let is_initialised = shader.module.get(variable)?.operands().len() > 1;
        let mut state = vec![if is_initialised { Byte::Written } else { Byte::Unwritten }; bytes as usize];
        let size = trace.subgroup_size;
        let mut history = Self { size, taint: Taint::NONE, results: Vec::new(), has_reads: false, unwritten: None };
        for (_, accessed) in trace.accesses() {
            if graph.region_of(&graph.accesses[accessed.access as usize]) == Some(table.region) {
                history.add(graph, table, accessed, &mut state)?;
            }
        }
        history.taint.is_exact().then_some(history)
    }

    fn add(&mut self, graph: &Graph, table: &Table, accessed: &Accessed, state: &mut [Byte]) -> Option<()> {
        let access = &graph.accesses[accessed.access as usize];
        let bytes = access.extent.filter(|extent| extent.rows.is_none())?.bytes as usize;
        let is_elected = accessed.touches.iter().is_sorted_by(|a, b| (a.lane ^ b.lane) as usize >= self.size);
        let is_result = is_elected && table.results.binary_search(&accessed.access).is_ok();
        let is_plain_read = table.plain_reads.binary_search(&accessed.access).is_ok();
        self.taint |= taint(accessed) | accessed.guard.uniform.specialisation();
        self.has_reads |= is_plain_read;
        for touch in accessed.touches.iter() {
            let offset = graph.shared.locate(touch.address)?.1 as usize;
            let entry = state.get_mut(offset..offset + bytes)?;
            // One result that overwrites another is a race, and is reported as that.
            if !access.is_write || access.is_atomic || is_result {
                for &byte in &*entry {
                    match byte {
                        Byte::Result(index) => self.results[index].is_read = true,
                        Byte::Unwritten if is_plain_read => {
                            _ = self.unwritten.get_or_insert((accessed.access, touch.address))
                        }
                        _ => {}
                    }
                }
            }
            if access.is_write {
                entry.fill(if is_result { Byte::Result(self.results.len()) } else { Byte::Written });
                self.results.extend(is_result.then_some(Entry { write: accessed.access, touch, is_read: false }));
            }
        }
        Some(())
    }

    /// One subgroup's entry may well go unread, as a scan has no use for the last.
    fn unread(&self) -> Verdict {
        let mut unread = self.results.iter().filter(|entry| !entry.is_read);
        let first = unread.next().filter(|first| unread.any(|other| other.touch.lane != first.touch.lane));
        let symptom = first.map(|entry| Symptom::Unread { write: entry.write, address: entry.touch.address });
        (!self.results.is_empty()).then_some(symptom.map_or(Ok(()), |symptom| Err((symptom, self.taint))))
    }

    fn unwritten(&self) -> Verdict {
        let symptom = self.unwritten.map(|(access, address)| Symptom::Unwritten { access, address });
        self.has_reads.then_some(symptom.map_or(Ok(()), |symptom| Err((symptom, self.taint))))
    }
}

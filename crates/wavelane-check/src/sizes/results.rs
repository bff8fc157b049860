//! Judges whether each subgroup's result is stored, and stored once.

use std::collections::BTreeSet;

use spirv::GroupOperation;

use super::lineage::Sources;
use super::subjects::{Consumer, Producer, Subjects};
use super::{Breakage, Run, Symptom, Verdict, judge, judge_runs};
use crate::graph::ExchangeKind;
use crate::simulation::{Lanes, Probe, Probed, Study, Taint};

/// The distances of a ladder of shuffles over 32 lanes, as a set of bits.
const LADDER_OF_32: u32 = 31;
/// Each pair of a ladder and a block that stores its result may take another run.
const MAX_LADDERS: usize = 32;
/// Of the operations that a store depends on, only the last few are judged with it.
const MAX_SUMS: usize = 4;

pub(super) fn find(study: &Study<'_>, subjects: &Subjects, runs: &[Run<'_>]) -> Vec<Breakage> {
    let (mut found, mut judged) = (Vec::new(), BTreeSet::new());
    let inst_of = |consumer: &Consumer| study.program.graph.accesses[consumer.access as usize].inst;
    for consumer in &subjects.consumers {
        let producers = subjects.producers.iter().filter(|producer| consumer.sources.meets(producer.source));
        let (sums, shuffles): (Vec<_>, Vec<_>) = producers.partition(|producer| producer.spans_subgroup());
        let is_sparse = |run: &Run<'_>| {
            arrivals(run, consumer.probe).is_some_and(|it| it.0.count() <= study.lanes.div_ceil(run.size()))
        };
        if !runs.iter().any(is_sparse) {
            continue;
        }
        // With shared memory, the result may be the whole workgroup's.
        if !consumer.sources.meets(Sources::SHARED_MEMORY) {
            found.extend(
                sums.iter()
                    .rev()
                    .take(MAX_SUMS)
                    .find_map(|sum| leaders(subjects, inst_of(consumer), sum, consumer, runs)),
            );
        }
        if sums.is_empty()
            && shuffles.first().is_some_and(|first| judged.insert((first.inst, consumer.probe)))
            && judged.len() <= MAX_LADDERS
        {
            found.extend(short_ladder(study, inst_of(consumer), &shuffles, consumer, runs));
        }
    }
    for producer in subjects.producers.iter().filter(|producer| is_reduction(producer) && !producer.steers) {
        let consumers: Vec<_> = subjects.consumers.iter().filter(|it| it.sources.meets(producer.source)).collect();
        if let Some(first) = consumers.first().filter(|first| found.iter().all(|it| it.inst != inst_of(first))) {
            found.extend(lost_results(study, inst_of(first), producer, &consumers, runs));
        }
    }
    found
}

fn is_reduction(producer: &Producer) -> bool {
    use ExchangeKind::*;
    matches!(producer.kind, Combine(_, GroupOperation::Reduce) | BitCount(GroupOperation::Reduce))
}

/// The lanes that ever come to a probe, and the taint of that, if nothing but their ids decides it.
fn arrivals(run: &Run<'_>, probe: Probe) -> Option<(Lanes, Taint)> {
    let all = run.probed(probe).iter().fold((Lanes::default(), Taint::NONE), |(lanes, taint), probed| {
        (lanes | probed.lanes, taint | probed.guard.varying)
    });
    all.1.is_exact().then_some(all)
}

/// Who stores what a producer gives.
struct Storers {
    /// For each subgroup that runs the producer: its first lane, and its lanes that run the consumer.
    subgroups: Vec<(usize, Vec<usize>)>,
    taint: Taint,
}

impl Storers {
    fn new(run: &Run<'_>, producer: &Producer, consumer: &Consumer) -> Option<Self> {
        let ((producing, _), (storing, taint)) = (arrivals(run, producer.probe)?, arrivals(run, consumer.probe)?);
        let subgroups = producing.by_subgroup(run.size());
        let subgroups =
            subgroups.map(|(start, lanes)| (start, lanes.into_iter().filter(|&it| storing.contains(it)).collect()));
        (!producing.is_empty()).then(|| Self { subgroups: subgroups.collect(), taint })
    }

    fn are_one_in_each(&self) -> bool {
        self.subgroups.iter().all(|(_, lanes)| lanes.len() == 1)
    }
}

/// A test such as `index % 32 == 0` picks one lane of each subgroup at one size only.
fn leaders(
    subjects: &Subjects,
    inst: u32,
    producer: &Producer,
    consumer: &Consumer,
    runs: &[Run<'_>],
) -> Option<Breakage> {
    let elects = |storers: &Storers| storers.subgroups.len() > 1 && storers.are_one_in_each();
    let taint = runs.iter().filter_map(|run| Storers::new(run, producer, consumer)).find(elects)?.taint;
    let (operation, guard) = (producer.inst, consumer.guard);
    judge_runs(inst, runs, |run| {
        let subgroups = Storers::new(run, producer, consumer)?.subgroups;
        let symptom = subgroups.iter().find_map(|(start, lanes)| match lanes[..] {
            [] => Some(Symptom::LostResult { operation, guard, lane: *start, is_elected: true }),
            [_] => None,
            // Each may store its own part of a ballot, and a maximum may count twice.
            _ if producer.kind == ExchangeKind::Ballot || producer.is_idempotent => None,
            [a, b, ..] => Some(Symptom::RepeatedResult { operation, guard, lanes: [a, b] }),
        });
        let is_guarded = subgroups.iter().all(|it| it.1.is_empty()) && subjects.branches_on_size;
        (!is_guarded).then_some(symptom.map_or(Ok(()), |symptom| Err((symptom, taint))))
    })
}

/// The first execution of a producer in a run like `run`, with the values that go into it.
fn with_operands<T>(
    study: &Study<'_>,
    producer: &Producer,
    runs: &[&Run<'_>],
    read: impl Fn(&Run<'_>, &Probed) -> T,
) -> Vec<T> {
    let probe = Probe { node: Some(producer.value), ..producer.probe };
    let simulator = study.look_closer(|watch| watch.add_probe(probe));
    let again = runs.iter().filter_map(|run| {
        let trace = study.run(&simulator, &run.trace.scenario, run.size());
        trace.probed().find(|probed| probed.probe == probe).map(|probed| read(run, probed))
    });
    again.collect()
}

/// Shuffles by 16 down to 1 leave half of a subgroup of 64 out of what its one elected lane stores.
fn short_ladder(
    study: &Study<'_>,
    store: u32,
    shuffles: &[&Producer],
    consumer: &Consumer,
    runs: &[Run<'_>],
) -> Option<Breakage> {
    let first = shuffles.first()?;
    let verdict = |run: &Run<'_>| -> Verdict {
        let (mut distances, mut taint) = (0, Taint::NONE);
        for probed in shuffles.iter().flat_map(|shuffle| run.probed(shuffle.probe)) {
            distances |= probed.value.uniform().filter(|it| it.is_power_of_two() && probed.value.taint.is_exact())?;
            taint |= probed.value.taint | probed.guard.uniform;
        }
        if distances != LADDER_OF_32 || run.size() < 32 || !Storers::new(run, first, consumer)?.are_one_in_each() {
            return None;
        }
        let upper_half_matters = |_: &Run<'_>, probed: &Probed| {
            let mut upper = probed.lanes.iter().filter(|lane| lane % 64 >= 32).map(|lane| probed.value.get(lane));
            upper.next().is_some_and(|first| upper.any(|word| word != first))
        };
        let is_short = run.size() > 32 && with_operands(study, first, &[run], upper_half_matters) == [true];
        Some(if is_short { Err((Symptom::ShortLadder { store }, taint)) } else { Ok(()) })
    };
    judge_runs(first.inst, runs, verdict)
}

/// A subgroup's sum is lost if none of its lanes stores anything that depends on it.
fn lost_results(
    study: &Study<'_>,
    inst: u32,
    producer: &Producer,
    consumers: &[&Consumer],
    runs: &[Run<'_>],
) -> Option<Breakage> {
    let probes: BTreeSet<_> = consumers.iter().map(|consumer| consumer.probe).collect();
    let storing = |run: &Run<'_>| {
        let mut all = probes.iter().map(|&probe| arrivals(run, probe));
        all.try_fold((Lanes::default(), Taint::NONE), |all, one| one.map(|one| (all.0 | one.0, all.1 | one.1)))
    };
    let loses_some = |run: &&Run<'_>| {
        let lanes = storing(run).zip(arrivals(run, producer.probe)).filter(|(storing, _)| !storing.0.is_empty());
        lanes.is_some_and(|((storing, _), (producing, _))| {
            producing.by_subgroup(run.size()).any(|(_, lanes)| !lanes.iter().any(|&lane| storing.contains(lane)))
        })
    };
    let scenario = &runs.iter().find(loses_some)?.trace.scenario;
    let alike: Vec<_> = runs.iter().filter(|run| run.trace.scenario == *scenario).collect();
    let verdict = |run: &Run<'_>, probed: &Probed| -> Verdict {
        let (storing, taint) = storing(run).filter(|storing| !storing.0.is_empty())?;
        let words = |lanes: &[usize]| lanes.iter().map(|&lane| probed.value.get(lane)).collect::<Vec<_>>();
        let subgroups = probed.lanes.by_subgroup(run.size());
        let (kept, lost): (Vec<_>, Vec<_>) =
            subgroups.partition(|(_, lanes)| lanes.iter().any(|&it| storing.contains(it)));
        // What the lanes with nothing to add bring, such as 0 for a sum.
        let is_ballot = matches!(producer.kind, ExchangeKind::BitCount(_));
        let padding = if is_ballot { 0 } else { probed.value.get(probed.lanes.iter().last()?) };
        let matters = |words_lost: Vec<u32>| {
            words_lost.iter().any(|&word| word != padding) && kept.iter().all(|(_, lanes)| words(lanes) != words_lost)
        };
        let lost = lost.iter().find(|(_, lanes)| matters(words(lanes)));
        let (operation, guard) = (producer.inst, consumers[0].guard);
        Some(lost.map_or(Ok(()), |&(lane, _)| {
            Err((Symptom::LostResult { operation, guard, lane, is_elected: false }, taint))
        }))
    };
    judge(inst, with_operands(study, producer, &alike, |run, probed| (run.size(), verdict(run, probed))))
}

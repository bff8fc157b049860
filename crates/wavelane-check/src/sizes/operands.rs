//! Judges the operands that must fit the subgroup: lanes, distances, clusters, ballots and shifts.

use super::subjects::{Role, Subjects};
use super::{Breakage, Run, Symptom, Verdict, judge_runs};
use crate::graph::Shuffle;
use crate::simulation::{Probed, Taint, source_lane};

const WORD_BITS: usize = u32::BITS as usize;

pub(super) fn find(subjects: &Subjects, runs: &[Run<'_>]) -> Vec<Breakage> {
    let breakages = subjects.operands.iter().filter_map(|operand| {
        judge_runs(operand.inst, runs, |run| {
            let verdicts =
                run.probed(operand.probe).iter().filter_map(|probed| verdict(operand.role, probed, run.size()));
            verdicts.reduce(Result::and)
        })
    });
    breakages.collect()
}

fn verdict(role: Role, probed: &Probed, size: usize) -> Verdict {
    let Probed { lanes, guard, value, .. } = probed;
    let taint = value.taint | guard.varying | guard.uniform;
    // The host, or the data, may keep any other operand within the subgroup.
    let is_exact = value.taint.is_exact() && guard.varying.inputs == 0 && !taint.has(Taint::UNFOUNDED);
    let symptom = match role {
        Role::Predicate { user } => {
            // A vote that is false for made-up data may be true for real data, unless it is false only by the lane.
            let votes = |is_upper: bool| {
                lanes.iter().any(|lane| (lane % size >= WORD_BITS) == is_upper && value.get(lane) != 0)
            };
            let may_vote =
                value.taint.is_uncertain() && !votes(false) && lanes.iter().any(|lane| lane % size >= WORD_BITS);
            (votes(true) || may_vote).then_some(Symptom::DroppedWord(user))
        }
        _ if !is_exact => return None,
        Role::Selector(shuffle) => {
            let source = |lane: usize| source_lane(shuffle, (lane % size) as u32, value.get(lane), size as u32);
            let mut missing = lanes.iter().filter(|&lane| source(lane) >= size as u32);
            match shuffle {
                // These always leave the lanes at one end without a source.
                Shuffle::Up | Shuffle::Down => value.uniform().filter(|&distance| distance >= size as u32),
                _ => missing.next().map(source),
            }
            .map(Symptom::NoSuchLane)
        }
        Role::Cluster => value.uniform().filter(|&cluster| cluster > size as u32).map(Symptom::WideCluster),
        Role::ShiftAmount => {
            lanes.iter().map(|lane| value.get(lane)).find(|&bits| bits >= u32::BITS).map(Symptom::LongShift)
        }
    };
    Some(symptom.map_or(Ok(()), |symptom| Err((symptom, taint))))
}

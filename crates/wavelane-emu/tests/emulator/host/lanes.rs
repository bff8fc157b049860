use wavelane_isa::Generation;

use super::{Item, sum};

twins!(dpp_moves dpp_row_scan dpp_wave_sum generation_exchanges lds_exchanges ballots);

fn dpp_moves(item: Item) -> Vec<u32> {
    let (at, old) = (item.id % 16, item.abc()[1]);
    let read = |place| item.at(16, place).a();
    rows![
        read(at ^ 3),
        if at < 13 { read(at + 3) } else { old },
        if at >= 5 { read(at - 5) } else { 0 },
        read((at + 9) % 16),
        if item.lane() & 16 == 0 { read(15 - at) } else { old },
        if (4..12).contains(&at) { read(at ^ 7) } else { old },
        read(9),
    ]
}

fn dpp_row_scan(item: Item) -> Vec<u32> {
    rows![sum(item.block(16).take(item.id % 16 + 1).map(Item::a))]
}

fn dpp_wave_sum(item: Item) -> Vec<u32> {
    rows![sum(item.block(item.lanes()).map(Item::a))]
}

fn generation_exchanges(item: Item) -> Vec<u32> {
    let (lane, old, generation) = (item.lane(), item.abc()[1], item.machine.target.generation);
    let read = |lane| item.at(item.lanes(), lane).a();
    if generation == Generation::Gfx9 {
        let (next, before) = (read((lane + 1) % 64), read((lane + 63) % 64));
        return rows![if lane < 63 { next } else { old }, next, if lane > 0 { before } else { old }, before];
    }
    let swaps_halves = item.lanes() == 64 && generation != Generation::Gfx10;
    rows![
        read(lane ^ 11),
        item.at(8, (lane + 1) % 8).a(),
        item.at(16, (lane + 1) % 16).a(),
        read(lane ^ 16),
        if swaps_halves { read(lane ^ 32) } else { 0 },
    ]
}

fn lds_exchanges(item: Item) -> Vec<u32> {
    let at = item.id % 32;
    [item.abc()[1] as usize, at + 27, at ^ 16, at ^ 3, at + 3].map(|place| item.at(32, place % 32).a()).into()
}

fn ballots(item: Item) -> Vec<u32> {
    let values = || item.block(item.lanes()).map(Item::a);
    let odd: u64 = values().enumerate().map(|(lane, a)| u64::from(a & 1) << lane).sum();
    rows![
        odd,
        sum(values().take(item.lane()).map(|a| a & 1)),
        item.at(item.lanes(), item.input[0] as usize % item.lanes()).a(),
        values().find(|a| a & item.a() & 2 != 0).unwrap_or(0),
    ]
}

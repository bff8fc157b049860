use super::{GROUP, ITEMS, Item, sum, wide};

twins!(lds_reduction lds_widths lds_atomics global_atomics global_widths scratch_array constant_table);

fn lds_reduction(item: Item) -> Vec<u32> {
    rows![sum(item.block(GROUP).map(Item::a))]
}

fn lds_widths(item: Item) -> Vec<u32> {
    let other = GROUP - 1 - item.id % GROUP;
    let [a, b, c] = item.at(GROUP, other).abc();
    rows![
        sum([a, b.wrapping_mul(3), c.wrapping_mul(5), other as u32]),
        wide(b, c),
        a.wrapping_sub(b),
        a as i32 >> 16,
        i32::from(b as i8),
        item.at(GROUP, other ^ 1).abc()[1] & 255,
    ]
}

/// The inputs of the items of a block that aim their atomics at `slot`.
fn aiming_at(item: Item<'_>, size: usize, slot: usize) -> impl Iterator<Item = [u32; 3]> {
    item.block(size).map(Item::abc).filter(move |[a, ..]| *a as usize & 7 == slot)
}

fn lds_atomics(item: Item) -> Vec<u32> {
    let ([a, b, c], senders) = (item.abc(), || aiming_at(item, GROUP, item.id % 8));
    rows![
        senders().count() as u32,
        senders().fold(0, |largest, [_, b, _]| largest.max(b)),
        senders().fold(0, |bits, [.., c]| bits ^ c),
        sum(senders().map(|[_, b, _]| b & 255)) as f32,
        if a & 1 == 1 { c } else { b },
        b,
    ]
}

fn global_atomics(item: Item) -> Vec<u32> {
    let ([a, b, c], sent) = (item.abc(), || aiming_at(item, ITEMS, item.id).map(|[_, b, _]| b));
    let all = || item.block(ITEMS).map(Item::abc);
    let total = || all().map(|[_, b, c]| wide(b, c)).fold(0, u64::wrapping_add);
    rows![
        sum(sent()),
        sent().fold(0, |least, b| least.min(b as i32)),
        sent().fold(0u32, |bits, b| bits | 1 << (b & 31)),
        if item.id == 0 { sum(all().map(|[_, b, _]| b)).wrapping_neg() } else { 0 },
        if item.id < 2 { (total() >> (32 * item.id)) as u32 } else { 0 },
        sum(sent().map(|b| b & 255)) as f32,
        b,
        if a & 1 == 0 { c } else { 0 },
    ]
}

fn global_widths(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let from_byte = |at: u32| item.input[at as usize / 4] >> (8 * (at % 4));
    let quad = &item.input[4 * (a as usize & 127)..];
    rows![
        i32::from(from_byte(a & 1023) as i8),
        from_byte(b & 1023) & 255,
        i32::from(from_byte(2 * (c & 511)) as i16),
        quad[0] ^ quad[1].wrapping_add(quad[2]) ^ quad[3],
        b >> 16 << (16 * (a & 1)),
        (b & 255) << (8 * (a & 3)),
    ]
}

fn scratch_array(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let word = |at: u32| if at == c % 40 { 7 } else { a.wrapping_mul(at).wrapping_add(b) };
    rows![word(b % 40).wrapping_add(word(3)), c >> (a % 24) & 255]
}

fn constant_table(item: Item) -> Vec<u32> {
    let prime = |index| (2u32..).filter(|n| (2..*n).all(|factor| n % factor != 0)).nth(index).unwrap();
    rows![prime(item.a() as usize & 15) * prime(item.id / GROUP + 4)]
}

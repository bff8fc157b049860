//! Damaged modules.

use fastrand::Rng;

/// `module` with a few changes that `seed` picks. Most keep the instructions whole, so that they get past the reader.
pub fn mutate(module: &[u8], seed: u64) -> Vec<u8> {
    let words: Vec<_> = module.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect();
    let (mut insts, mut rest) = (vec![words[..5].to_vec()], &words[5..]);
    while let Some(first) = rest.first() {
        insts.push(rest.split_off(..(first >> 16) as usize).expect("the module is whole").to_vec());
    }
    let mut rng = Rng::with_seed(seed);
    for _ in 0..rng.usize(1..4) {
        change(&mut insts, &mut rng);
    }
    let mut bytes: Vec<_> = insts.into_iter().flatten().flat_map(u32::to_le_bytes).collect();
    if rng.u8(..50) == 0 {
        bytes.truncate(rng.usize(..bytes.len()));
    }
    bytes
}

fn change(insts: &mut Vec<Vec<u32>>, rng: &mut Rng) {
    let (index, other) = (rng.usize(..insts.len()), rng.usize(1..insts.len()));
    let at = rng.usize(..insts[index].len());
    match rng.u8(..10) {
        0 => insts[index][at] ^= 1 << rng.u32(..32),
        1 => insts[index][at] = [0, 1, 2, 64, 1 << 31, u32::MAX][rng.usize(..6)],
        2 if index > 0 => drop(insts.remove(index)),
        3 if index > 0 => insts.swap(index, other),
        4 if index > 0 => insts[index][0] = insts[index][0] & !0xffff | insts[other][0] & 0xffff,
        5 if index > 0 && at > 0 => {
            insts[index].truncate(at);
            insts[index][0] = insts[index][0] & 0xffff | (at as u32) << 16;
        }
        // An operand from another instruction of the same kind is likely to be of the right sort: a label, say.
        _ => {
            let alike = insts.iter().filter(|inst| inst[0] == insts[index][0]).filter_map(|inst| inst.get(at).copied());
            let alike: Vec<_> = alike.collect();
            insts[index][at] = alike[rng.usize(..alike.len())];
        }
    }
}

use super::{GROUP, Item, sum, wide};

twins!(integer_arithmetic integer_bits integer_division long_arithmetic long_division short_arithmetic scalar_arithmetic);

fn integer_arithmetic(item: Item) -> Vec<u32> {
    let ([a, b, c], [x, y, z]) = (item.abc(), item.abc().map(u32::cast_signed));
    rows![
        sum([a, b, c]),
        a.wrapping_mul(b).wrapping_sub(c),
        ((u64::from(a) * u64::from(b)) >> 32) as u32,
        ((i64::from(x) * i64::from(y)) >> 32) as u32,
        (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff).wrapping_add(c),
        x.max(y).min(z),
        a.max(b).max(c),
        a.saturating_add(b),
        x.saturating_sub(y),
        (x >> 8).wrapping_mul(y >> 8),
    ]
}

fn integer_bits(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    rows![
        a.count_ones().wrapping_add(b),
        a.wrapping_shr(b).leading_zeros(),
        a.wrapping_shl(b).trailing_zeros(),
        a.reverse_bits(),
        a.swap_bytes(),
        a.rotate_right(b),
        a & b | !a & c,
        a >> 5 & 0x7ff,
        (a << 7) as i32 >> 20,
        (a << 3).wrapping_add(!(b ^ c)),
    ]
}

fn integer_division(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let b = b.wrapping_shr(c) | 2;
    let (x, y) = (a as i32, if c & 32 != 0 { !(b >> 1) } else { b >> 1 } as i32);
    rows![a / b, a % b, x / y, x % y, a / 7, x % 1000]
}

fn long_arithmetic(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let (x, y) = (wide(a, b), wide(c, a));
    rows![
        x.wrapping_add(y),
        x.wrapping_sub(y),
        x.wrapping_mul(y),
        x.wrapping_shl(c),
        (x as i64).wrapping_shr(c),
        if (x as i64) < y as i64 { x.wrapping_shr(b) } else { y },
        y.wrapping_add_signed(i64::from(a as i32) * i64::from(b as i32)),
    ]
}

fn long_division(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let (x, y) = (wide(a, b), wide(c, a).wrapping_shr(b) | 2);
    rows![x / y, x as i64 % y as i64]
}

fn short_arithmetic(item: Item) -> Vec<u32> {
    let [a, b, _] = item.abc();
    let halves = |word: u32| [word as u16, (word >> 16) as u16];
    let packed = |b: u32, each: fn(u16, u16) -> u16| {
        let [low, high] = [0, 1].map(|half| u32::from(each(halves(a)[half], halves(b)[half])));
        high << 16 | low
    };
    let ([ax, ay], [bx, by]) = (halves(a), halves(b));
    rows![
        packed(b, u16::wrapping_add),
        packed(b.rotate_left(16), u16::wrapping_mul),
        packed(b, |a, b| (a as i16).max(b as i16) as u16),
        packed(b, |a, b| a >> (b & 15)),
        u32::from(ax.wrapping_mul(by).wrapping_add(ay)),
        (ay as i16) < bx as i16,
        u32::from_le_bytes([0, 8, 16, 24].map(|from| ((a >> from) as u8).wrapping_add((b >> from) as u8))),
    ]
}

fn scalar_arithmetic(item: Item) -> Vec<u32> {
    let [a, b, c] = [0, 2, 4].map(|word| item.input[item.id / GROUP + word]);
    let (x, y) = (wide(a, b), wide(c, a));
    rows![
        a.wrapping_mul(b).wrapping_add(c >> 3),
        if (a as i32) < b as i32 { a ^ c } else { b & !c },
        x.count_ones() + b.leading_zeros() + c.trailing_zeros(),
        a / (b >> 20 | 1),
        ((a << 4) as i32 >> 12) + i32::from(b as i8) + i32::from(c as i16) + (c >> 9 & 63) as i32,
        x.wrapping_mul(y).wrapping_add(x.wrapping_shr(c)),
        x.wrapping_shl(b).wrapping_sub((y as i64).wrapping_shr(a) as u64),
        sum([a.reverse_bits(), b.min(c), (b as i32 >> 1).unsigned_abs()]),
        (a as i32 as f32).mul_add(0.25, b as f32) * 3.0,
    ]
}

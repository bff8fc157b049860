use super::{GROUP, ITEMS, Item};

twins!(collatz nested_exits switch_fallthrough function_call grid_shape);

fn collatz(item: Item) -> Vec<u32> {
    let next = |&value: &u32| Some(if value % 2 == 1 { 3 * value + 1 } else { value / 2 });
    rows![std::iter::successors(Some((item.a() & 1023) + 1), next).take_while(|&value| value != 1).count() as u32]
}

fn nested_exits(item: Item) -> Vec<u32> {
    let ([a, b, c], mut sum) = (item.abc(), 0u32);
    for i in (0..a as usize & 7).filter(|i| b >> i & 1 == 0) {
        for j in (0..6).take_while(|j| item.input[i * 8 + j] >= c / 4) {
            sum = sum.wrapping_add(item.input[i + j]);
        }
        if sum % 5 == 1 {
            return Vec::new();
        }
    }
    rows![sum.wrapping_add(1)]
}

fn switch_fallthrough(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    rows![match a & 7 {
        0 => b.wrapping_add(item.input[c as usize & 255]).wrapping_mul(3),
        1 => b.wrapping_mul(3),
        4 => item.input[b as usize & 255] ^ c,
        5 => b ^ c,
        _ => !b,
    }]
}

fn function_call(item: Item) -> Vec<u32> {
    let [mut a, mut b, _] = item.abc().map(|word| word & 0xfff0);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    rows![a]
}

fn grid_shape(_: Item) -> Vec<u32> {
    rows![(ITEMS / GROUP) as u32, GROUP as u32, ITEMS as u32, 0]
}

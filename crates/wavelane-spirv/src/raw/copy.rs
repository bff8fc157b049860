//! Copies a module's words, but for the source text that only a listing needs.

use spirv::{MAGIC_NUMBER, Op};

use super::grammar::Shape;
use super::module::HEADER_WORDS;

/// Fills `words`, which must be as long as `source`. Each text ends at once, and the words after its end stay as they were.
pub(super) fn copy_without_text(source: &[[u8; 4]], words: &mut [u32]) {
    let word = |at: usize| source.get(at).map_or(0, |&bytes| u32::from_le_bytes(bytes));
    let copy = |to: &mut [u32], from: &[[u8; 4]]| {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = u32::from_le_bytes(from))
    };
    let (mut copied, mut at) = (0, HEADER_WORDS as usize);
    while word(0) == MAGIC_NUMBER
        && let end = at + (word(at) >> 16) as usize
        && (at + 1..=source.len()).contains(&end)
    {
        let text = match Shape::of(word(at) as u16).op {
            Some(Op::SourceContinued) => at + 1,
            Some(Op::String) => at + 2,
            Some(Op::Source) => at + 4,
            Some(Op::Name | Op::Decorate | Op::Function) => break,
            _ => end,
        };
        if text < end {
            copy(&mut words[copied..text], &source[copied..text]);
            (words[text], copied) = (0, end);
        }
        at = end;
    }
    copy(&mut words[copied..], &source[copied..]);
}

#[test]
fn only_text_is_left_out_and_a_damaged_module_is_copied_whole() {
    const OLD: u32 = 7;
    let head = |op: Op, words: u32| words << 16 | op as u32;
    let copied = |words: &[u32]| {
        let mut copy = vec![OLD; words.len()];
        copy_without_text(&words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>(), &mut copy);
        copy
    };
    let module = |first: u32, rest: u32| {
        let (string, source) = ([head(Op::String, 4), 1, first, rest], [head(Op::Source, 6), 2, 450, 1, first, rest]);
        [&[MAGIC_NUMBER, 0, 0, 9, 0][..], &string, &source, &[head(Op::Source, 3), 2, 450, head(Op::Name, 3), 1, 65]]
            .concat()
    };
    let whole = module(u32::MAX, 66);
    assert_eq!(copied(&whole), module(0, OLD));
    let swapped: Vec<_> = whole.iter().map(|word| word.swap_bytes()).collect();
    for words in [&whole[..8], &whole[..3], &swapped] {
        assert_eq!(copied(words), words);
    }
}

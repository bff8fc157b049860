//! Has naga write SPIR-V with source lines, in linear time.
//!
//! For each statement, naga counts lines from the start of the text, which is quadratic. So each statement of a long
//! text gets a number, and a span near the start of the text that stands for one digit of that number. naga writes the
//! module once for each digit. The `OpLine`s of those modules spell out the numbers, and are then given the true lines.

use std::ops::Range;

use naga::Span;
use naga::back::spv::Error;
use wavelane_check::LineIndex;
use wavelane_spirv::spirv::Op;

/// The base of the numbers. Two digits serve a million statements.
const BASE: usize = 1024;
/// Up to so many bytes, naga's own counting costs less than a second module.
const SHORT_TEXT: usize = 16 << 10;

/// What `write` makes of `module`, which was parsed from `text`.
pub(super) fn write_with_lines(
    mut module: naga::Module,
    text: &str,
    write: impl Fn(&naga::Module) -> Result<Vec<u32>, Error>,
) -> Result<Vec<u32>, Error> {
    if text.len() <= SHORT_TEXT {
        return write(&module);
    }
    let index = LineIndex::new(text);
    // The offset that stands for each digit.
    let digits: Vec<_> = text.char_indices().map(|(at, _)| at).take(BASE).collect();
    let mut starts = Vec::new();
    for_each_span(&mut module, |span| starts.push(span.to_range().map_or(0, |range| range.start)));

    // For each `OpLine`, the number of its statement, as far as the digits so far give it.
    let mut numbers = Vec::new();
    let mut weight = 1;
    loop {
        let mut number = 0;
        for_each_span(&mut module, |span| {
            let at = digits[number / weight % BASE];
            (*span, number) = (Span::from(at..at), number + 1);
        });
        let mut words = write(&module)?;
        let operands = line_operands(&words);
        numbers.resize(operands.len(), 0);
        for (number, at) in numbers.iter_mut().zip(&operands) {
            let (line, column) = (words[at.start], words[at.start + 1]);
            let offset = index.start_of(line).expect("naga gives a line of the text") + column as usize - 1;
            *number += weight * digits.binary_search(&offset).expect("each span stands for a digit");
        }
        weight *= BASE;
        if weight >= starts.len() {
            for (number, at) in numbers.into_iter().zip(operands) {
                let (line, line_start) = index.line_of(starts[number]);
                words[at].copy_from_slice(&[line, (1 + starts[number] - line_start) as u32]);
            }
            return Ok(words);
        }
    }
}

/// Visits the span of every statement, in the same order each time.
fn for_each_span(module: &mut naga::Module, mut visit: impl FnMut(&mut Span)) {
    for function in super::functions(&mut module.functions, &mut module.entry_points) {
        super::for_each_block(&mut function.body, |block| {
            block.span_iter_mut().filter_map(|(_, span)| span).for_each(&mut visit);
        });
    }
}

/// Where the line and the column of each `OpLine` are.
fn line_operands(words: &[u32]) -> Vec<Range<usize>> {
    const HEADER_WORDS: usize = 5;
    let next = |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len());
    let insts = std::iter::successors(Some(HEADER_WORDS), next);
    insts.filter(|&at| words[at] & 0xffff == Op::Line as u32).map(|at| at + 2..at + 4).collect()
}

#[test]
fn a_long_text_gives_the_words_that_naga_would() {
    use naga::back::spv;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    // naga leaves out the statements after `return`.
    let function = |n| {
        format!(
            "fn f{n}(a: u32) -> u32 {{ /* \u{e9}\u{1f600} */ var x = a;\n  loop {{ if x > {n} {{ break; }}\n\
             continuing {{ x *= 3; }} }} switch x {{ default {{ return x; x = 1; }} }} return 0; }}\n\n"
        )
    };
    let calls: String = (0..150).map(|n| format!("  _ = f{n}(1);\n")).collect();
    let text =
        (0..150).map(function).collect::<String>() + &format!("@compute @workgroup_size(1) fn main() {{{calls}}}");
    let module = naga::front::wgsl::parse_str(&text).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let debug_info = spv::DebugInfo { source_code: &text, file_name: "k.wgsl", language: spv::SourceLanguage::WGSL };
    let options = super::writer_options(&module, crate::Purpose::Run, debug_info);
    let expected = spv::write_vec(&module, &info, &options, None).unwrap();

    let writes = std::cell::Cell::new(0);
    let write = |module: &naga::Module| {
        writes.update(|count| count + 1);
        for_each_span(&mut module.clone(), |span| assert!(span.to_range().is_none_or(|it| it.start < 4 * BASE)));
        spv::write_vec(module, &info, &options, None)
    };
    assert!(write_with_lines(module, &text, write).unwrap() == expected);
    assert_eq!(writes.get(), 2);
}

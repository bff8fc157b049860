//! Reading and printing the machine IR.

use wavelane_codegen::machine::{Code, ParseError};

use crate::{allocate, generate, parse};

#[test]
fn printed_code_parses_to_the_same_text() {
    for seed in 0..30 {
        let code = parse(&generate::program(seed));
        let allocated = |disable| allocate(code.clone(), seed % 2 == 0, disable).unwrap().to_string();
        for text in [code.to_string(), allocated(&["tidy"]), allocated(&[])] {
            assert_eq!(parse(&text).to_string(), text);
        }
    }
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let text = generate::program(1);
    assert_eq!(parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).to_string(), parse(&text).to_string());
}

#[test]
fn a_syntax_error_names_its_line() {
    let cases = [
        ("%a:v33 = opaque", "1 to 32 words"),
        ("%a:x1 = opaque", "not a type"),
        ("opaque %a", "never defined"),
        ("%a:v2 = opaque %a[1:2]", "no words 1 to 2"),
        ("%a:v1@v0 = opaque", "can have none before"),
        ("v_guess 1", "no instruction"),
        ("opaque 1, 2, 3, 4, 5", "too many operands"),
        ("opaque {sideways}", "no attribute"),
        ("lanes elsewhere", "no block"),
    ];
    for (line, expected) in cases {
        let error = format!("start:\n\n{line}\nwave end").parse::<Code>().unwrap_err();
        assert!(matches!(&error, ParseError::Syntax { line: 3, message } if message.contains(expected)), "{error}");
    }
}

#[test]
fn damaged_text_is_refused_or_read_but_never_panics() {
    let mut refused = 0;
    for seed in wavelane_shapes::seeds(0..400) {
        let (text, mut rng) = (generate::program(seed % 20), fastrand::Rng::with_seed(seed));
        let mut words: Vec<_> = text.split_inclusive([' ', '\n', ',', '(', '[']).collect();
        let (at, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[at] = if rng.bool() { words[other] } else { "" };
        refused += usize::from(words.concat().parse::<Code>().is_err());
    }
    assert!(refused > 0);
}

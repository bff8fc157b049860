use wavelane_llvm::read;

use crate::{SAMPLES, divergent_values, marked_values, options};

#[test]
fn exactly_the_marked_values_are_divergent() {
    for text in SAMPLES {
        let expected = marked_values(text, |line| line.ends_with("; divergent"));
        for text in [text, &text.replace('\n', "\r\n")] {
            let found = divergent_values(&read(text, &options(text)).unwrap());
            assert!(found == expected, "{:?}", found.symmetric_difference(&expected));
        }
    }
}

#[test]
fn invalid_functions_are_refused_by_line() {
    for (body, message) in [
        ("ret void", "line 1: this function is never closed"),
        ("}", "line 1: this function does not end in a terminator"),
        ("%x = add i32 1, 2\nb: ret void }", "line 3: the block before this label has no terminator"),
        ("%a = add i32 1, 2\nret void }", "line 2: %a is defined twice"),
        ("ret i32 %b }", "line 2: %b is never defined"),
        ("br label %a }", "line 2: there is no block %a"),
        ("%x =\n%y = add i32 1, 2 ret void }", "line 2: this is no instruction"),
        ("%x = add i32 %y, 1\n%y = add i32 1, 2\nret void }", "line 2: %y does not dominate this use"),
        ("br label %b\nb: %p = phi i32 [ 0, %b ]\nret void }", "line 3: this phi names a block that is no predecessor"),
        ("br label %b\nb: %p = phi i32 [ 0 ], [ 1 ]\nret void }", "line 3: expected `[ value, %block ]`"),
        ("ret void }\n@g = global [2 x i8\ndefine void @g() { ret void }", "line 3: this `[` is never closed"),
    ] {
        let text = format!("define void @f(i32 %a) {{\n{body}");
        assert_eq!(read(&text, &options(&text)).unwrap_err().to_string(), message);
    }
}

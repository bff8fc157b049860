//! The parser's refusals. The file tests cover what it accepts.

use wavelane_ir::{ArrayRoom, Frontend, Kernel, PassControl};

const SAMPLE: &str = r#"kernel "a\3bb" wave 64 workgroup 8 4 2 argument_bytes 12 shared_bytes 64
argument 0 size 8 buffer set 0 binding 1 element 2 min_bytes 16 writable
slot 64 variable 3
data 01000000 0203
  %0 = argument.0
  %1 = local_id.x <= 7 origin 40
  %2:w2 = tuple %0, 0x12345678
  %3:w2 = range.4 %2, %0
  %4:w2 = index.4 %2, %1, 0
  @0: block
    @1: loop 0, undef:bool unroll
      %5 = param
      %6 = param
      %7 = load.global.4 %3, %4 -4
      store_slot.4 0, %1, %7 +8
      %8 = cmp.lt.f32 %7, -0.0 exact
      if %8 dont_flatten
        jump @0 %5
      else
        if %6
          return
        end
      end
      %9 = div.s %5, -3
      jump @1 %9, %8
    end
  end
  %10 = param
  %11 = load_slot.4 0, %10
  %12 = reduce.min.f16.64 %11
  %13 = atomic.add.shared.workgroup 0, %12
  store.global.4 %2, %1, %13 any_offset
"#;

#[test]
fn a_parsed_kernel_prints_as_it_was_written() {
    let kernel: Kernel = SAMPLE.parse().unwrap();
    assert_eq!((format!("{kernel:#}").as_str(), kernel.interface.name.as_str()), (SAMPLE, "a;b"));
    assert_eq!(kernel.verify().unwrap_err(), "`%3:w2 = range.4 %2, %0` is an operation that the optimiser must expand");
}

#[test]
fn each_fault_is_named_with_its_line() {
    let cases = [
        ("wave 48", 1, "32 or 64 lanes"),
        ("workgroup 0 1 1", 1, "from 1 to 1024"),
        ("kernel main", 1, "not a quoted name"),
        ("data 123", 1, "hexadecimal"),
        ("; a comment\n\nfrobnicate", 3, "`frobnicate` is not an operation"),
        ("%a = add %b, 1", 1, "no earlier line defines `%b`"),
        ("%a = lane_id\n%a = lane_id", 2, "already defined"),
        ("%a = add 1, 4294967296", 1, "not a 32-bit number"),
        ("%a = add 1,", 1, "where an operand should be"),
        ("%a = add 1 2", 1, "`2` does not belong here"),
        ("%a:w2 = add 1, 2", 1, "has the type `w1`"),
        ("%a = barrier", 1, "has no result"),
        ("barrier\n%a = add 1, true", 2, "right types"),
        ("%a = load.shared.3 0", 1, "does not exist"),
        ("%a = reduce.add.64 0", 1, "does not exist"),
        ("%a = load_slot.4 0, 0", 1, "does not exist"),
        ("%a = index.4 0, 0, 0\n%b = extract.0 %a", 2, "checked address"),
        ("jump @out", 1, "no open construct"),
        ("@a: block\n@a: block", 2, "already open"),
        ("barrier\nblock\nbarrier", 2, "no `end`"),
        ("end", 1, "nothing to close"),
        ("block\nelse", 2, "no `if`"),
        ("return\nbarrier", 2, "cannot be reached"),
        ("loop\nend\nbarrier", 3, "cannot be reached"),
        ("%a = param", 1, "must follow"),
        ("loop\n%a = param", 2, "line 1 passes no value"),
        ("@a: if true\njump @a 1\nend\n%a = param", 3, "does not match its target"),
        ("if true\n%a = lane_id\nend\n%b = not %a", 4, "does not dominate"),
    ];
    for (text, line, message) in cases {
        let error = text.parse::<Kernel>().unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{text}\n{error}");
    }
}

#[test]
fn damaged_text_gets_an_error_or_a_kernel_that_the_optimiser_takes() {
    let words: Vec<&str> = SAMPLE.split_inclusive([' ', '\n', '.', ',']).filter(|word| *word != " ").collect();
    let (mut frontend, mut accepted) = (Frontend::default(), 0);
    for seed in wavelane_shapes::seeds(0..5000) {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), words.clone());
        let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
        damaged[at] = [other, other, other, "", "\u{a0}é", "4294967295 "][random.usize(..6)];
        let Ok(kernel) = damaged.concat().parse::<Kernel>() else { continue };
        assert_eq!(
            frontend
                .optimise(&kernel, ArrayRoom { registers: 128, ..ArrayRoom::default() }, &mut PassControl::default())
                .verify(),
            Ok(()),
            "seed {seed}"
        );
        accepted += 1;
    }
    assert!(accepted > 100, "only {accepted} texts were accepted");
}

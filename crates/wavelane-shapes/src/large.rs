//! Kernels as deep or as long as asked.

use crate::kernel;

/// `depth` constructs inside each other: a selection, a loop and a switch in turn. Odd invocations reach the middle,
/// and store 7 there.
pub fn nest(depth: usize) -> String {
    let open = |n: usize| match n % 3 {
        0 => format!("OpSelectionMerge %m{n} None; OpBranchConditional %odd %b{n} %m{n}; %b{n} = OpLabel\n"),
        1 => {
            format!("OpBranch %h{n}; %h{n} = OpLabel; OpLoopMerge %m{n} %c{n} None; OpBranch %b{n}; %b{n} = OpLabel\n")
        }
        _ => format!("OpSelectionMerge %m{n} None; OpSwitch %low %m{n} 1 %b{n}; %b{n} = OpLabel\n"),
    };
    let close = |n: usize| match n % 3 {
        1 => format!("OpBranch %c{n}; %c{n} = OpLabel; OpBranchConditional %odd %m{n} %h{n}; %m{n} = OpLabel\n"),
        _ => format!("OpBranch %m{n}; %m{n} = OpLabel\n"),
    };
    let (opening, closing): (String, String) = ((0..depth).map(open).collect(), (0..depth).rev().map(close).collect());
    kernel("", &format!("{opening}OpStore %out %u7\n{closing}OpReturn"))
}

/// A way for one function to have very many blocks.
#[derive(Clone, Copy, Debug)]
pub enum Large {
    /// Selections one after another, each with a phi.
    Diamonds,
    /// Loops one after another.
    Loops,
    /// One loop with very many breaks, all from inside one selection.
    Exits,
    /// Switches of a thousand cases, of which half fall through.
    Switches,
}

impl Large {
    pub const ALL: [Self; 4] = [Self::Diamonds, Self::Loops, Self::Exits, Self::Switches];

    /// A kernel of about this many blocks.
    pub fn kernel(self, blocks: usize) -> String {
        let repeat = |each: usize, part: &dyn Fn(usize, usize) -> String| {
            let parts: String = (0..blocks / each).map(|n| part(n, n + 1) + "\n").collect();
            format!("%x0 = OpIAdd %uint %lane %u1\n{parts}OpStore %out %x{}\n", blocks / each)
        };
        let test = |n: usize| format!("%p{n} = OpULessThan %bool %x{n} %u9");
        let body = match self {
            Self::Diamonds => repeat(3, &|n, next| {
                format!(
                    "{}; OpSelectionMerge %m{n} None; OpBranchConditional %p{n} %a{n} %b{n}
                    %a{n} = OpLabel; %y{n} = OpIMul %uint %x{n} %u3; OpBranch %m{n}
                    %b{n} = OpLabel; %z{n} = OpISub %uint %x{n} %u5; OpBranch %m{n}
                    %m{n} = OpLabel; %x{next} = OpPhi %uint %y{n} %a{n} %z{n} %b{n}",
                    test(n)
                )
            }),
            Self::Loops => repeat(4, &|n, next| {
                format!(
                    "OpBranch %e{n}; %e{n} = OpLabel; OpBranch %h{n}
                    %h{n} = OpLabel; %i{n} = OpPhi %uint %x{n} %e{n} %x{next} %c{n}
                    OpLoopMerge %m{n} %c{n} None; OpBranch %c{n}
                    %c{n} = OpLabel; %x{next} = OpIAdd %uint %i{n} %u1; %j{n} = OpBitwiseAnd %uint %x{next} %u3
                    %q{n} = OpIEqual %bool %j{n} %u0; OpBranchConditional %q{n} %m{n} %h{n}; %m{n} = OpLabel"
                )
            }),
            Self::Exits => {
                let exits = repeat(2, &|n, next| {
                    format!(
                        "{}; OpSelectionMerge %m{n} None; OpBranchConditional %p{n} %a{n} %m{n}
                        %a{n} = OpLabel; OpStore %out %x{n}; OpBranch %end
                        %m{n} = OpLabel; %x{next} = OpISub %uint %x{n} %u1",
                        test(n)
                    )
                });
                format!(
                    "OpBranch %head; %head = OpLabel; OpLoopMerge %end %latch None; OpBranch %if; %if = OpLabel
                    OpSelectionMerge %endif None; OpBranchConditional %odd %then %endif; %then = OpLabel
                    {exits}OpBranch %endif; %endif = OpLabel; OpBranch %latch
                    %latch = OpLabel; OpBranchConditional %true %end %head; %end = OpLabel\n"
                )
            }
            Self::Switches => repeat(1000, &|n, next| {
                let labels: String = (0..1000).map(|case| format!(" {case} %c{n}_{case}")).collect();
                let case = |case: usize| {
                    let onward = if case.is_multiple_of(2) { format!("%c{n}_{}", case + 1) } else { format!("%m{n}") };
                    format!("%c{n}_{case} = OpLabel; OpStore %out %u{}; OpBranch {onward}\n", case % 16)
                };
                let cases: String = (0..1000).map(case).collect();
                format!(
                    "OpSelectionMerge %m{n} None; OpSwitch %x{n} %m{n}{labels}
                    {cases}%m{n} = OpLabel; %x{next} = OpLoad %uint %out"
                )
            }),
        };
        kernel("", &(body + "OpReturn"))
    }
}

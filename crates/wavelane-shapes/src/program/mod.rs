//! Random kernels that mix structured control flow with subgroup operations, as a front end would write them.

mod statements;
mod subgroups;
mod values;
mod variables;
mod writer;

use fastrand::Rng;

use statements::{Place, Return};
use variables::{Source, Variables};
use writer::{Id, Writer};

/// How many workgroups a [`program`] runs in.
pub const PROGRAM_GROUPS: u32 = 4;
/// The size of each of a [`program`]'s two buffers.
pub const PROGRAM_BYTES: usize = 4096;

/// The assembly of a kernel that reads binding 0 and writes binding 1, which must start as zeros.
///
/// It has nested selections, loops and switches on uniform and on divergent conditions, with breaks, continues, early
/// returns and calls. Words, booleans, 64-bit numbers, vectors and an array are live across all of them, and subgroup
/// operations show which lanes are active. Under maximal reconvergence, SPIR-V defines every bit of the output at any
/// subgroup size from 8 to 64.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    // Some kernels have many live values, for the register allocator.
    let counts = [[3, 2], [3, 2], [3, 2], [8, 5], [24, 12]][rng.usize(..5)];
    let mut out = Writer::default();
    let variables = Variables::new(counts, &mut out);
    let mut generator = Generator { rng, out, variables, counters: Vec::new(), helpers: Vec::new() };
    let parameters: String = generator.variables.all().map(|(_, ty)| format!(" %local_{ty}")).collect();
    generator.out.add(&format!("%helper_type = OpTypeFunction %void{parameters}"));
    for _ in 0..generator.rng.u8(..3) {
        generator.helper();
        generator.variables = Variables::new(counts, &mut generator.out);
    }
    generator.main();
    include_str!("frame.spvasm").to_owned() + &generator.out.finish()
}

struct Generator {
    rng: Rng,
    out: Writer,
    /// The variables of the function that is being written.
    variables: Variables,
    /// The counters of the loops that are open.
    counters: Vec<Id>,
    /// The functions written so far. Each takes a pointer to every variable.
    helpers: Vec<Id>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn helper(&mut self) {
        let function = self.out.chain("OpFunction %void None %helper_type");
        for (id, ty) in self.variables.all() {
            self.out.add(&format!("{id} = OpFunctionParameter %local_{ty}"));
        }
        self.out.chain("OpLabel");
        self.block(Place::outermost(2, Return::ToCaller));
        self.out.add("OpReturn; OpFunctionEnd");
        self.helpers.push(function);
    }

    fn main(&mut self) {
        self.out.add("%main = OpFunction %void None %main_type; %entry = OpLabel");
        for (id, ty) in self.variables.all() {
            self.out.add(&format!("{id} = OpVariable %local_{ty} Function"));
        }
        let group = self.out.chain("OpLoad %uvec3 %group; OpCompositeExtract %uint $ 0");
        let first = self.out.chain(&format!("OpIMul %uint {group} #64"));
        self.out.add(&format!("%local = OpLoad %uint %index; %invocation = OpIAdd %uint {first} %local"));
        self.initialise_variables(group);
        // No lane returns before the last block, so all are active between these.
        for _ in 0..self.rng.u8(1..3) {
            self.block(Place::outermost(3, Return::Never));
            self.exchange();
        }
        self.block(Place::outermost(3, Return::WithResults));
        self.store_results();
        self.out.add("OpReturn; OpFunctionEnd");
    }

    /// A statement that needs every lane of the workgroup.
    fn exchange(&mut self) {
        let value = if self.rng.u8(..4) > 0 {
            self.permutation()
        } else {
            let [stored, index] = [Source::Divergent, Source::Any].map(|source| self.read(source));
            let own = self.out.chain("OpAccessChain %shared_uint %tile %local");
            let barrier = "OpControlBarrier #2 #2 #264";
            self.out.add(&format!("OpStore {own} {stored}; {barrier}"));
            let loaded = self
                .out
                .chain(&format!("OpBitwiseAnd %uint {index} #63; OpAccessChain %shared_uint %tile $; OpLoad %uint $"));
            self.out.add(barrier);
            loaded
        };
        self.accumulate(Source::Divergent, value);
    }
}

//! Kernels on cooperative matrices, in a short form of assembly.
//!
//! | Operand | Stands for |
//! |---|---|
//! | `#N` | The 32-bit constant N |
//! | `A:f16:16x8`, and the same with `B` or `C` | A matrix type, with its use, its element, its rows and its columns |
//! | `N:TYPE[INDEX]` | A pointer into binding N, taken as an array of TYPE |
//! | `tile:TYPE[INDEX]` | The same for a shared array of 1024 elements. Each name and type is a variable of its own. |
//! | `rows`, `columns` | The two layouts |
//!
//! `load`, `store` and `multiply` are the matrix instructions.

use wavelane_interp::{Dispatch, Error, Fault, MatrixUnit, Options, Program, View};
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

use crate::common::dispatch;
use crate::numbers::{TYPES, width};

/// A subgroup size, and the unit that lays out its matrices.
pub type Machine = (u32, Option<&'static MatrixUnit>);

pub const RDNA3: Machine = (32, Some(&MatrixUnit::RDNA3));
pub const MACHINES: [Machine; 8] = [
    RDNA3,
    (64, Some(&MatrixUnit::RDNA3)),
    (32, Some(&MatrixUnit::RDNA4)),
    (64, Some(&MatrixUnit::RDNA4)),
    (64, Some(&MatrixUnit::CDNA3)),
    (8, Some(&MatrixUnit::RDNA3)),
    (16, None),
    (64, None),
];

#[derive(Default)]
struct Expansion {
    decorations: String,
    globals: String,
    pointers: usize,
}

impl Expansion {
    /// Returns the id, and whether this is its first use.
    fn declare(&mut self, name: &str, definition: &str) -> (String, bool) {
        let is_new = !self.globals.contains(&format!(";%{name} ="));
        if is_new {
            self.globals += &format!(";%{name} = {definition}");
        }
        (format!("%{name}"), is_new)
    }

    fn number(&mut self, number: &str) -> String {
        self.declare(&format!("n{number}"), &format!("OpConstant %uint {number}")).0
    }

    /// The access chain to an element.
    fn pointer(&mut self, place: &str, ty: &str, index: &str) -> String {
        let is_buffer = place.parse::<u32>().is_ok();
        let (class, name) = (if is_buffer { "StorageBuffer" } else { "Workgroup" }, format!("{place}.{ty}"));
        let size = if ty == "uvec4" { 16 } else { width(ty) / 8 };
        let length = self.number("1024");
        let array = if is_buffer { format!("OpTypeRuntimeArray %{ty}") } else { format!("OpTypeArray %{ty} {length}") };
        let (array, is_new) = self.declare(&format!("{name}.array"), &array);
        let block = self.declare(&format!("{name}.block"), &format!("OpTypeStruct {array}")).0;
        let to_block = self.declare(&format!("{name}.to_block"), &format!("OpTypePointer {class} {block}")).0;
        let to_element = self.declare(&format!("{name}.to"), &format!("OpTypePointer {class} %{ty}")).0;
        let variable = self.declare(&name, &format!("OpVariable {to_block} {class}")).0;
        if is_new && is_buffer {
            self.decorations +=
                &format!("OpDecorate {array} ArrayStride {size}; OpDecorate {variable} Binding {place};");
        }
        let index = if index.starts_with('%') { index.into() } else { self.number(index) };
        format!("OpAccessChain {to_element} {variable} %u0 {index}")
    }

    fn statement(&mut self, text: &str) -> String {
        let (mut before, mut tokens) = (String::new(), Vec::new());
        for token in text.split_whitespace() {
            tokens.push(match (token, &token.split([':', '[', ']']).collect::<Vec<_>>()[..]) {
                ("load", _) => "OpCooperativeMatrixLoadKHR".into(),
                ("store", _) => "OpCooperativeMatrixStoreKHR".into(),
                ("multiply", _) => "OpCooperativeMatrixMulAddKHR".into(),
                ("rows", _) => "%u0".into(),
                ("columns", _) => "%u1".into(),
                _ if token.starts_with('#') => self.number(&token[1..]),
                (_, [role, element, size]) => {
                    let (rows, columns) = size.split_once('x').unwrap();
                    let (rows, columns, role) = (self.number(rows), self.number(columns), "ABC".find(role).unwrap());
                    self.declare(token, &format!("OpTypeCooperativeMatrixKHR %{element} %u3 {rows} {columns} %u{role}"))
                        .0
                }
                (_, [place, ty, index, ""]) => {
                    self.pointers += 1;
                    let chain = self.pointer(place, ty, index);
                    before += &format!("%pointer{} = {chain};", self.pointers);
                    format!("%pointer{}", self.pointers)
                }
                _ => token.into(),
            });
        }
        before + &tokens.join(" ") + ";"
    }
}

/// A kernel of one subgroup, unless `lanes` says otherwise.
#[derive(Clone, Copy, Default)]
pub struct Kernel<'a> {
    pub decorations: &'a str,
    pub globals: &'a str,
    pub body: &'a str,
    pub lanes: Option<u32>,
}

impl<'a> Kernel<'a> {
    pub fn new(body: &'a str) -> Self {
        Self { body, ..Self::default() }
    }

    pub fn spirv(&self, subgroup_size: u32) -> Vec<u8> {
        let mut expansion = Expansion::default();
        for text in self.globals.split([';', '\n']) {
            let statement = expansion.statement(text);
            expansion.globals += &format!(";{statement}");
        }
        let body: String = self.body.split([';', '\n']).map(|text| expansion.statement(text)).collect();
        let end = if body.contains("OpReturnValue") { "" } else { "OpReturn" };
        let text = kernel(&format!("{TYPES}; %uvec4 = OpTypeVector %uint 4{}", expansion.globals), &(body + end))
            .replace("LocalSize 64", &format!("LocalSize {}", self.lanes.unwrap_or(subgroup_size)))
            .replace("OpDecorate %index", &format!("{}{}; OpDecorate %index", expansion.decorations, self.decorations));
        assemble(&text)
    }

    pub fn decode(&self, (subgroup_size, matrix_unit): Machine) -> Result<Program, Error> {
        let options = Options { subgroup_size, matrix_unit, ..Options::default() };
        Program::new(Module::parse(&self.spirv(subgroup_size)).unwrap().into(), &options)
    }

    /// Runs with every check on, and returns the last buffer.
    pub fn try_run(
        &self,
        machine: Machine,
        buffers: &[Vec<u8>],
        adjust: impl Fn(&mut Dispatch),
    ) -> Result<Vec<u8>, Fault> {
        let views: Vec<_> = buffers.iter().map(|bytes| View::copy_of(bytes).unwrap()).collect();
        let mut dispatch = dispatch(1, &views.iter().collect::<Vec<_>>());
        dispatch.checks.undefined_values = true;
        adjust(&mut dispatch);
        self.decode(machine).unwrap().run(&dispatch, &mut ()).map(|_| views.last().unwrap().to_vec())
    }

    #[track_caller]
    pub fn run(&self, machine: Machine, buffers: &[Vec<u8>]) -> Vec<u8> {
        self.try_run(machine, buffers, |_| {}).unwrap_or_else(|fault| panic!("{fault}"))
    }
}

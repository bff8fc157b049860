//! A quick look at how an entry point's functions use each variable, before any of them is read in earnest.
//!
//! Pointers that may be derived from one another, by access chains, copies and calls, share one record.

use spirv::{AddressingModel, Capability, GlslStd450Op, Op, StorageClass};
use wavelane_spirv::raw::{Function, Inst};
use wavelane_spirv::{Id, Module};

use super::Result;

/// A set of the ways in which a variable is used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uses(u32);

impl Uses {
    pub const NAMED: Uses = Uses(1);
    pub const WRITTEN: Uses = Uses(2 | 1);
    /// With an index that is not a constant.
    pub const INDEXED: Uses = Uses(4 | 1);
    /// By `OpArrayLength`.
    pub const MEASURED: Uses = Uses(8 | 1);

    #[inline]
    pub fn has(self, uses: Uses) -> bool {
        self.0 & uses.0 == uses.0
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    /// The id whose record counts for this one, or 0.
    parent: Id,
    /// The one composite constant that is stored to this very variable. Such stores are not among the `uses`.
    filling: Id,
    uses: Uses,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    records: Vec<Record>,
    pending: Vec<Id>,
    /// Whether pointers to buffers may be chosen at run time, where they cannot be followed.
    pub variable_pointers: bool,
    has_addresses: bool,
    /// Whether anything is written through a buffer device address.
    pub writes_by_address: bool,
    /// Whether an image is written that did not come straight from its variable.
    pub writes_unknown_image: bool,
}

impl Survey {
    pub fn run(&mut self, entry: Function<'_>) -> Result {
        let module = entry.module();
        self.records.clear();
        self.records.resize(module.bound() as usize, Record::default());
        self.variable_pointers = module.capabilities().any(|capability| {
            use Capability::*;
            matches!(capability, VariablePointers | VariablePointersStorageBuffer | UntypedPointersKHR)
        });
        self.has_addresses = module.addressing_model() == Some(AddressingModel::PhysicalStorageBuffer64);
        (self.writes_by_address, self.writes_unknown_image) = (false, false);
        self.pending.clear();
        self.reach(entry.id());
        while let Some(id) = self.pending.pop() {
            let function = module.function(id)?;
            let mut insts = function.insts();
            while let Some(inst) = insts.next_where(may_use_pointers) {
                self.visit(module, inst)?;
            }
            if self.variable_pointers {
                let insts = function.insts().filter(|&inst| !module.is_non_semantic(inst));
                insts.for_each(|inst| module.visit_ids(inst, |id| self.name(id)));
            }
        }
        Ok(())
    }

    pub fn uses(&mut self, id: Id) -> Uses {
        let root = self.root(id);
        self.records[root].uses
    }

    pub fn filling(&self, variable: Id) -> Option<Id> {
        Some(self.records[variable as usize].filling).filter(|&id| id != 0)
    }

    #[inline]
    fn visit(&mut self, module: &Module, inst: Inst<'_>) -> Result {
        let Some(op) = inst.op() else { return Ok(()) };
        match (op, inst.operands()) {
            (Op::Load | Op::AtomicLoad | Op::CooperativeMatrixLoadKHR, &[pointer, ..]) => self.name(pointer),
            (Op::CooperativeMatrixStoreKHR | Op::ImageTexelPointer, &[pointer, ..]) => self.write(module, pointer),
            (Op::ImageWrite, &[image, ..]) => match module.get(image).filter(|source| source.is(Op::Load)) {
                Some(load) => self.write(module, load.operand(0)?),
                None => self.writes_unknown_image = true,
            },
            (Op::Store, &[pointer, value, ..]) => self.store(module, pointer, value),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [base, indices @ ..])
            | (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, [_, base, indices @ ..]) => {
                let is_constant = |&id: &Id| is_constant_index(module, id);
                let uses = if indices.iter().all(is_constant) { Uses::NAMED } else { Uses::INDEXED };
                self.unite(inst.id(), *base);
                self.note(*base, uses);
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, ..])
            | (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, &[_, base, ..]) => {
                self.unite(inst.id(), base);
                self.note(base, Uses::INDEXED);
            }
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                for (parameter, &argument) in module.function(*callee)?.parameters().zip(arguments) {
                    self.unite(parameter.id(), argument);
                    self.note(argument, Uses::NAMED);
                }
                self.reach(*callee);
            }
            (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ..]) => {
                self.write(module, target);
                self.note(source, Uses::NAMED);
            }
            (Op::ArrayLength, &[pointer, ..]) | (Op::UntypedArrayLengthKHR, &[_, pointer, ..]) => {
                self.note(pointer, Uses::MEASURED);
            }
            (Op::ExtInst, &[_, number, _, pointer])
                if [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32].contains(&number)
                    && !module.is_non_semantic(inst) =>
            {
                self.write(module, pointer)
            }
            (_, &[pointer, ..]) if super::atomics::is_atomic(op) => self.write(module, pointer),
            _ => {}
        }
        Ok(())
    }

    fn reach(&mut self, function: Id) {
        if !self.uses(function).has(Uses::NAMED) {
            self.note(function, Uses::NAMED);
            self.pending.push(function);
        }
    }

    #[inline]
    fn store(&mut self, module: &Module, pointer: Id, value: Id) {
        if module.get(value).is_some_and(|inst| inst.is(Op::ConstantComposite) || inst.is(Op::SpecConstantComposite))
            && module.get(pointer).is_some_and(|inst| inst.is(Op::Variable))
            && self.filling(pointer).is_none_or(|filling| filling == value)
        {
            self.records[pointer as usize].filling = value;
            self.name(pointer);
        } else {
            self.write(module, pointer);
        }
    }

    #[inline]
    fn write(&mut self, module: &Module, pointer: Id) {
        self.note(pointer, Uses::WRITTEN);
        let is_address = |ty: Inst<'_>| ty.operands().first() == Some(&(StorageClass::PhysicalStorageBuffer as u32));
        self.writes_by_address |= self.has_addresses && module.type_of(pointer).is_ok_and(is_address);
    }

    /// A pointer that shares another's record has been named already.
    #[inline]
    fn name(&mut self, id: Id) {
        if let Some(record) = self.records.get_mut(id as usize) {
            record.uses.0 |= Uses::NAMED.0;
        }
    }

    #[inline]
    fn note(&mut self, id: Id, uses: Uses) {
        let root = self.root(id);
        self.records[root].uses.0 |= uses.0;
    }

    #[inline(always)]
    fn unite(&mut self, derived: Id, base: Id) {
        let (derived, base) = (self.root(derived), self.root(base));
        if derived != base {
            self.records[derived].parent = base as Id;
            self.records[base].uses.0 |= self.records[derived].uses.0;
        }
    }

    /// Ids that are out of range share the record of 0, which is no id.
    #[inline]
    fn root(&mut self, id: Id) -> usize {
        let mut index = if (id as usize) < self.records.len() { id as usize } else { 0 };
        while index != 0
            && let parent @ 1.. = self.records[index].parent
        {
            if let grandparent @ 1.. = self.records[parent as usize].parent {
                self.records[index].parent = grandparent;
            }
            index = self.records[index].parent as usize;
        }
        index
    }
}

/// A quick test that arithmetic, control flow and most debug info fail.
#[inline(always)]
fn may_use_pointers(opcode: u16, words: usize) -> bool {
    const WORDS_OF_MODF: usize = 7;
    let within = |first: Op, last: Op| (first as u16..=last as u16).contains(&opcode);
    let is_plain = within(Op::CompositeConstruct, Op::CompositeInsert)
        | within(Op::ConvertFToU, Op::BitCount)
        | within(Op::Phi, Op::Unreachable);
    !is_plain & ((opcode != Op::ExtInst as u16) | (words == WORDS_OF_MODF))
}

#[inline]
fn is_constant_index(module: &Module, id: Id) -> bool {
    let op = module.get(id).and_then(Inst::op);
    matches!(op, Some(Op::Constant | Op::SpecConstant | Op::ConstantNull | Op::SpecConstantOp))
}

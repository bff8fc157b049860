//! The kernel as a file for `llvm-mc`, which assembles it to the same code, descriptor and metadata.

use std::fmt::{self, Display, Formatter};

use wavelane_isa::{Encoding, Inst, Op, Operand, Text, Type};

use super::layout::Padding;
use super::lines::{self, Line};
use super::slot::{Place, Role};
use super::{Finished, descriptor, metadata};

/// With the comment for each origin.
pub struct Assembly<'a>(pub &'a Finished<'a>, pub &'a dyn Fn(u32) -> Option<String>);

impl Display for Assembly<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Finished { kernel, launch, cost, .. } = self.0;
        let symbol = kernel.symbol();
        writeln!(f, "\t.amdgcn_target \"amdgcn-amd-amdhsa--{}\"", kernel.target.name)?;
        writeln!(f, "\t.amdhsa_code_object_version 5")?;
        writeln!(f, "\t.text\n\t.globl {symbol}\n\t.protected {symbol}\n\t.type {symbol},@function\n\t.p2align 8")?;
        writeln!(f, "{symbol}:")?;
        self.code(f, &symbol)?;
        writeln!(f, "\t.size {symbol}, .-{symbol}")?;
        let Padding { word, alignment, bytes } = Padding::of(kernel.target);
        writeln!(f, "\t.p2alignl {}, {word:#x}\n\t.fill {}, 4, {word:#x}", alignment.ilog2(), bytes / 4)?;

        let data = &kernel.interface.constant_data;
        writeln!(f, "\t.type {symbol}.data,@object\n\t.size {symbol}.data, {}\n{symbol}.data:", data.len())?;
        for row in data.chunks(16) {
            writeln!(f, "\t.byte {}", row.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))?;
        }

        writeln!(f, "\n\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {symbol}")?;
        let mut result = Ok(());
        descriptor::for_each_field(kernel, launch, cost, |field| {
            result = result.and_then(|()| writeln!(f, "\t\t.amdhsa_{} {}", field.directive, field.value));
        });
        result?;
        writeln!(f, "\t.end_amdhsa_kernel\n")?;
        writeln!(f, "\t.amdgpu_metadata\n---\n{}\n...\n\t.end_amdgpu_metadata", metadata::yaml(kernel, &symbol, cost))
    }
}

impl Assembly<'_> {
    pub(super) fn code(&self, f: &mut Formatter<'_>, symbol: &str) -> fmt::Result {
        let (target, wave) = (self.0.kernel.target, self.0.kernel.wave);
        let (mut pcs, mut last_comment) = (0, None);
        lines::for_each(&self.0.code.slots, target, |line| {
            if let Line::Before(.., slot) | Line::Slot(slot, _) = line
                && let Some(comment) = self.1(slot.origin).filter(|comment| last_comment.as_ref() != Some(comment))
            {
                writeln!(f, "; {}", last_comment.insert(comment))?;
            }
            let (slot, dual) = match line {
                Line::Label(label) => return writeln!(f, ".L{}:", label.0),
                Line::Before(op, immediate, _) => {
                    return writeln!(
                        f,
                        "\t{}",
                        Inst::immediate(op, immediate.into()).display(Encoding::Full, target, wave)
                    );
                }
                Line::Slot(slot, dual) => (slot, dual),
            };
            let (inst, mnemonic) = (&slot.inst, slot.inst.op.mnemonic(target.generation));
            match (slot.role, inst.defs[0]) {
                (Role::Branch(label), _) if inst.op.info().srcs[0] == Type::None => {
                    writeln!(f, "\t{mnemonic} .L{}", label.0)
                }
                (Role::Distance(Place::Label(label)), Operand::Sgpr(low)) => {
                    writeln!(f, "\t{mnemonic} s{low}, s{low}, (.L{}-.Lpc{pcs})&0xffffffff", label.0)
                }
                (Role::Distance(Place::Data(offset)), Operand::Sgpr(low)) => {
                    writeln!(f, "\t{mnemonic} s{low}, s{low}, {symbol}.data+{offset}-.Lpc{pcs}")
                }
                _ if inst.op == Op::SGetpcB64 => {
                    pcs += 1;
                    writeln!(f, "\t{}\n.Lpc{pcs}:", inst.display(Encoding::Full, target, wave))
                }
                _ => writeln!(f, "\t{}", Text { inst, dual, encoding: slot.encoding(), target, wave }),
            }
        })
    }
}

//! A dump with the sections of LLVM's `print<uniformity>`.

use std::fmt::{self, Display, Formatter};

use crate::{Context, Cycle, Cycles, Id, Uniformity};

/// The text of an IR, for [`Uniformity::display`].
pub trait Names: Context {
    /// A block's label.
    fn block_name(&self, block: Self::Block) -> impl Display;
    /// A value's name.
    fn value_name(&self, value: Self::Value) -> impl Display;
    /// A whole instruction, on one line.
    fn inst_text(&self, inst: Self::Inst) -> impl Display;
}

impl<Block: Id> Cycles<'_, Block> {
    /// One cycle as LLVM prints it: `depth=1: entries(header other) rest`.
    pub fn display(self, cycle: Cycle, names: &impl Names<Block = Block>) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "depth={}: entries({}", self.depth(cycle), names.block_name(self.header(cycle)))?;
            for entry in self.entries(cycle).skip(1) {
                write!(f, " {}", names.block_name(entry))?;
            }
            f.write_str(")")?;
            let mut entries = self.entries(cycle).peekable();
            for block in self.blocks(cycle) {
                if entries.next_if(|entry| entry.index() == block.index()).is_none() {
                    write!(f, " {}", names.block_name(block))?;
                }
            }
            Ok(())
        })
    }
}

impl<C: Names> Uniformity<C> {
    /// All verdicts as text, in the sections of LLVM's `print<uniformity>`.
    pub fn display(&self, context: &C) -> impl Display {
        fmt::from_fn(move |f| {
            let is_uniform = |block| {
                !self.has_divergent_terminator(block)
                    && context.instructions(block).all(|inst| !self.defines_divergent(context, inst))
            };
            let arguments: Vec<_> = context.inputs().filter(|&(value, _)| self.is_divergent_at_def(value)).collect();
            if arguments.is_empty() && context.blocks().all(is_uniform) {
                return writeln!(f, "ALL VALUES UNIFORM");
            }
            if !arguments.is_empty() {
                writeln!(f, "DIVERGENT ARGUMENTS:")?;
            }
            for (value, _) in arguments {
                writeln!(f, "{}{}", margin(true), context.value_name(value))?;
            }
            self.write_cycles(f, context)?;
            self.write_temporal(f, context)?;
            context.blocks().try_for_each(|block| self.write_block(f, context, block))
        })
    }

    fn defines_divergent(&self, context: &C, inst: C::Inst) -> bool {
        context.results(inst).any(|value| self.is_divergent_at_def(value))
    }

    fn write_cycles(&self, f: &mut Formatter, context: &C) -> fmt::Result {
        let cycles = self.cycles();
        let (mut assumed, mut exited) = (Vec::new(), Vec::new());
        for cycle in cycles.iter() {
            if !self.is_assumed_divergent(cycle) {
                exited.extend(self.has_divergent_exit(cycle).then_some(cycle));
            } else if !cycles.parent(cycle).is_some_and(|parent| self.is_assumed_divergent(parent)) {
                assumed.push(cycle);
            }
        }
        for (title, list) in [("CYCLES ASSUMED DIVERGENT", assumed), ("CYCLES WITH DIVERGENT EXIT", exited)] {
            if !list.is_empty() {
                writeln!(f, "{title}:")?;
            }
            list.into_iter().try_for_each(|cycle| writeln!(f, "  {}", cycles.display(cycle, context)))?;
        }
        Ok(())
    }

    fn write_temporal(&self, f: &mut Formatter, context: &C) -> fmt::Result {
        let list = self.temporal_divergence(context);
        if !list.is_empty() {
            writeln!(f, "\nTEMPORAL DIVERGENCE LIST:")?;
        }
        for item in list {
            match self.storage.values.get(item.value.index() as u32).inst {
                crate::tables::NONE => writeln!(f, "Value         :  {}", context.value_name(item.value))?,
                def => writeln!(f, "Value         :  {}", context.inst_text(Id::from_index(def as usize)))?,
            }
            writeln!(f, "Used by       :  {}", context.inst_text(item.at.into().0))?;
            writeln!(f, "Outside cycle :{}\n", self.cycles().display(item.cycle, context))?;
        }
        Ok(())
    }

    fn write_block(&self, f: &mut Formatter, context: &C, block: C::Block) -> fmt::Result {
        writeln!(f, "\nBLOCK {}\nDEFINITIONS", context.block_name(block))?;
        let mut insts = context.instructions(block).peekable();
        while let Some(inst) = insts.next() {
            let is_last = insts.peek().is_none();
            if !is_last || context.results(inst).next().is_some() {
                writeln!(f, "{}  {}", margin(self.defines_divergent(context, inst)), context.inst_text(inst))?;
            }
            if is_last {
                let margin = margin(self.has_divergent_terminator(block));
                writeln!(f, "TERMINATORS\n{margin}  {}", context.inst_text(inst))?;
            }
        }
        writeln!(f, "END BLOCK")
    }
}

fn margin(is_divergent: bool) -> &'static str {
    if is_divergent { "  DIVERGENT: " } else { "             " }
}

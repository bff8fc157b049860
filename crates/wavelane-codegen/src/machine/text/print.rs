//! Prints the machine IR. Values are numbered as they first appear, so that equal code gives equal text.

use std::cell::RefCell;
use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::{AXES, FORMS, MARKS, NAMED_OPERANDS, NUMBERED_OPERANDS, PSEUDOS, REGISTER_CLASSES, SCOPES, name_of};
use crate::machine::{BlockId, Class, Code, Form, Inst, Kind, LaneExit, Operand, Reg, VCC, Vgprs, WaveExit};

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer { code: self, numbers: RefCell::default() };
        printer.header(f)?;
        self.blocks.indices().try_for_each(|block| printer.block(f, block))
    }
}

impl Code {
    /// An instruction as it appears in the text of the whole code.
    pub fn describe(&self, block: BlockId, inst: &Inst) -> String {
        let printer = Printer { code: self, numbers: RefCell::default() };
        fmt::from_fn(|f| self.blocks.indices().try_for_each(|block| printer.block(f, block))).to_string();
        format!("`{}` in {block}", printer.inst(inst))
    }
}

struct Printer<'a> {
    code: &'a Code,
    numbers: RefCell<FxHashMap<Reg, usize>>,
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// Without the absent ones at the end.
fn present(operands: &[Operand]) -> impl Iterator<Item = Operand> {
    let count = operands.iter().rposition(|&operand| operand != Operand::NONE).map_or(0, |last| last + 1);
    operands[..count].iter().copied()
}

impl Printer<'_> {
    fn header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let code = self.code;
        writeln!(f, "target {} wave{}", code.target.name, code.wave.lanes())?;
        writeln!(f, "form {}", name_of(&FORMS, code.form).unwrap_or_default())?;
        for (name, needed) in [("workgroup_id", code.launch.workgroup_id), ("local_id", code.launch.local_id)] {
            if needed.contains(&true) {
                let axes: String = AXES.into_iter().zip(needed).filter_map(|(axis, is)| is.then_some(axis)).collect();
                writeln!(f, "{name} {axes}")?;
            }
        }
        if code.launch.wave_index {
            writeln!(f, "wave_index")?;
        }
        let settings =
            |Vgprs { limit, goal, planned }| [("vgpr_limit", limit), ("vgpr_goal", goal), ("vgprs_planned", planned)];
        let usual = settings(Vgprs::of(code.target, code.wave));
        for (name, vgprs) in settings(code.vgprs).into_iter().filter(|setting| !usual.contains(setting)) {
            writeln!(f, "{name} {vgprs}")?;
        }
        if code.array_words != 0 {
            writeln!(f, "array_words {}", code.array_words)?;
        }
        if code.array_words != 0 && code.form >= Form::Allocated {
            writeln!(f, "array_vgpr {}", code.array_vgpr)?;
        }
        if code.private_bytes != 0 {
            writeln!(f, "private_bytes {}", code.private_bytes)?;
        }
        if code.insts.iter().any(|inst| inst.defs[0].class == Class::ScalarSlot) {
            writeln!(f, "spill_vgpr {}", code.spill_vgpr)?;
        }
        Ok(())
    }

    fn block(&self, f: &mut Formatter<'_>, id: BlockId) -> fmt::Result {
        let (code, block) = (self.code, &self.code.blocks[id]);
        write!(f, "{id}")?;
        if !block.params.is_empty() {
            let prefix = |is_union| if is_union { "union " } else { "" };
            let params = code.params_of(id).iter();
            write!(f, "({})", list(params.map(|it| format!("{}{}", prefix(it.is_union), self.def(it.value)))))?;
        }
        if let Some(fork) = block.fork {
            write!(f, " fork {fork}")?;
        }
        writeln!(f, ":")?;
        for inst in code.insts_of(id) {
            writeln!(f, "  {}", self.inst(inst))?;
        }
        match block.lanes {
            LaneExit::None => {}
            LaneExit::Branch(first, second) => writeln!(f, "  lanes {first}, {second}")?,
            LaneExit::Jump(target) if block.args.is_empty() => writeln!(f, "  lanes {target}")?,
            LaneExit::Jump(target) => {
                let args = code.args_of(id).iter();
                let args = list(args.map(|arg| format!("{} = {}", self.source(arg.to), self.source(arg.from))));
                writeln!(f, "  lanes {target}({args})")?;
            }
        }
        match block.wave {
            WaveExit::Next => Ok(()),
            WaveExit::Jump(target) => writeln!(f, "  wave {target}"),
            WaveExit::Branch(op, target) => writeln!(f, "  wave {} {target}", op.name()),
            WaveExit::End => writeln!(f, "  wave end"),
        }
    }

    fn inst(&self, inst: &Inst) -> String {
        let mut text = list(present(&inst.defs).map(|def| self.def(def)));
        if !text.is_empty() {
            text += " = ";
        }
        text += match inst.kind {
            Kind::Launch { .. } => "launch",
            Kind::Fence(_) => "fence",
            kind => name_of(&PSEUDOS, kind).unwrap_or(inst.op.name()),
        };
        let sources = list(present(&inst.srcs).map(|source| self.source(source)));
        if !sources.is_empty() {
            text += &format!(" {sources}");
        }
        match attributes(inst).join(" ") {
            attributes if attributes.is_empty() => text,
            attributes => format!("{text} {{{attributes}}}"),
        }
    }

    fn def(&self, operand: Operand) -> String {
        if !operand.is_register() {
            return self.source(operand);
        }
        let info = self.code.regs[operand.reg()];
        let class = name_of(&REGISTER_CLASSES, info.class).unwrap_or_default();
        self.register(operand, &format!(":{class}{}{}", info.words, if info.prefers_vcc { ".vcc" } else { "" }))
    }

    fn source(&self, operand: Operand) -> String {
        if operand.is_register() {
            return self.register(operand, "");
        }
        let name = match (operand.as_const(), name_of(&NUMBERED_OPERANDS, operand.class)) {
            (Some(bits), _) if (bits as i32).unsigned_abs() <= 4096 => (bits as i32).to_string(),
            (Some(bits), _) => format!("{bits:#x}"),
            (None, Some(name)) => format!("{name}{}", operand.number()),
            (None, None) => name_of(&NAMED_OPERANDS, operand.class).unwrap_or_default().into(),
        };
        if operand.words == 1 { name } else { format!("{name}*{}", operand.words) }
    }

    /// As in assembly.
    fn place(&self, operand: Operand) -> String {
        let (file, first) = (if operand.is_vector() { 'v' } else { 's' }, self.code.places[operand.reg()]);
        match (file, first, operand.words) {
            ('s', VCC, words) if words == self.code.wave.mask_dwords() => "vcc".into(),
            (.., 1) => format!("{file}{first}"),
            (.., words) => format!("{file}[{first}:{}]", usize::from(first) + usize::from(words) - 1),
        }
    }

    fn register(&self, operand: Operand, ty: &str) -> String {
        if self.code.form == Form::Physical {
            return self.place(operand);
        }
        let info = self.code.regs[operand.reg()];
        let mut numbers = self.numbers.borrow_mut();
        let next = numbers.len();
        let number = *numbers.entry(self.code.value_of(operand).reg()).or_insert(next);
        let slice = match operand.words {
            words if words == info.words => String::new(),
            1 => format!("[{}]", info.index),
            words => format!("[{}:{}]", info.index, info.index + words - 1),
        };
        let place = match (self.code.form == Form::Allocated).then(|| self.code.places[operand.reg()]) {
            None => String::new(),
            Some(number) if operand.is_vector() => format!("@v{number}"),
            Some(VCC) => "@vcc".into(),
            Some(number) => format!("@s{number}"),
        };
        format!("{}{number}{ty}{slice}{place}", if info.is_variable { '$' } else { '%' })
    }
}

fn attributes(inst: &Inst) -> Vec<String> {
    let (mods, constraints) = (inst.mods, inst.constraints);
    let mut all: Vec<String> = name_of(&MARKS, inst.kind).into_iter().map(String::from).collect();
    let mut flags = vec![
        ("tied", constraints.tied),
        ("early", constraints.early[0]),
        ("early_second", constraints.early[1]),
        ("not_last", constraints.not_last),
        ("pairs", constraints.pairs),
        ("clamp", mods.clamp),
    ];
    match inst.kind {
        Kind::Narrow { inverse } => all.push(format!("narrow:{}", inverse.name())),
        Kind::Launch { register } => all.push(format!("register:{register}")),
        Kind::Fence(fence) => {
            all.push(format!("scope:{}", name_of(&SCOPES, fence.scope).unwrap_or_default()));
            flags.extend([("acquire", fence.acquire), ("release", fence.release)]);
            flags.extend([("shared", fence.shared), ("global", fence.global)]);
        }
        _ => {}
    }
    all.extend(flags.into_iter().filter(|&(_, is_set)| is_set).map(|(name, _)| name.into()));
    let numbers = [
        ("offset", mods.offset),
        ("neg", mods.neg.into()),
        ("abs", mods.abs.into()),
        ("op_sel", mods.op_sel.into()),
        ("op_sel_hi", mods.op_sel_hi.into()),
        ("omod", mods.omod.into()),
        ("cache", mods.cache.0.into()),
    ];
    all.extend(numbers.into_iter().filter(|&(_, number)| number != 0).map(|(name, number)| format!("{name}:{number}")));
    // It has spaces of its own, so it comes last.
    all.extend(mods.dpp.map(|dpp| format!("dpp:{dpp}")));
    all
}

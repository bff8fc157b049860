//! Passes a pointer to part of a variable, as in `f(&v.x)`, on which naga's SPIR-V writer panics.
//!
//! The part is copied to a variable of its own before the call, and back after it. WGSL forbids every alias that could
//! tell the difference.

use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Range, Span,
    Statement, Type, TypeInner,
};

/// What a pointer parameter points to.
type Pointee = (Handle<Type>, AddressSpace);

/// Returns whether it changed anything.
pub(super) fn copy_in_and_out(module: &mut Module) -> bool {
    let pointee = |ty| match module.types[ty].inner {
        TypeInner::Pointer { base, space: space @ (AddressSpace::Function | AddressSpace::Private) } => {
            Some((base, space))
        }
        _ => None,
    };
    let parameters = |function: &Function| function.arguments.iter().map(|argument| pointee(argument.ty)).collect();
    let callees: Vec<Vec<_>> = module.functions.iter().map(|(_, function)| parameters(function)).collect();
    let mut changed = false;
    for function in super::functions(&mut module.functions, &mut module.entry_points) {
        let Function { body, expressions, local_variables, .. } = function;
        let mut copier = Copier { expressions, locals: local_variables, globals: &mut module.global_variables };
        super::for_each_block(body, |block| {
            for (mut statement, span) in std::mem::take(block).span_into_iter() {
                let mut after = Block::new();
                if let Statement::Call { function, arguments, .. } = &mut statement {
                    for (argument, pointee) in arguments.iter_mut().zip(&callees[function.index()]) {
                        let Some(pointee) = pointee.filter(|_| copier.is_part(*argument)) else { continue };
                        let copy = copier.variable(pointee, span);
                        let part = std::mem::replace(argument, copy);
                        copier.copy(part, copy, span, block);
                        copier.copy(copy, part, span, &mut after);
                        changed = true;
                    }
                }
                block.push(statement, span);
                block.append(&mut after);
            }
        });
    }
    changed
}

struct Copier<'a> {
    expressions: &'a mut Arena<Expression>,
    locals: &'a mut Arena<LocalVariable>,
    globals: &'a mut Arena<GlobalVariable>,
}

impl Copier<'_> {
    fn is_part(&self, pointer: Handle<Expression>) -> bool {
        matches!(self.expressions[pointer], Expression::Access { .. } | Expression::AccessIndex { .. })
    }

    fn variable(&mut self, (ty, space): Pointee, span: Span) -> Handle<Expression> {
        let pointer = if space == AddressSpace::Function {
            Expression::LocalVariable(self.locals.append(LocalVariable { name: None, ty, init: None }, span))
        } else {
            let memory_decorations = naga::MemoryDecorations::empty();
            let global = GlobalVariable { name: None, space, binding: None, ty, init: None, memory_decorations };
            Expression::GlobalVariable(self.globals.append(global, span))
        };
        self.expressions.append(pointer, span)
    }

    fn copy(&mut self, from: Handle<Expression>, to: Handle<Expression>, span: Span, block: &mut Block) {
        let value = self.expressions.append(Expression::Load { pointer: from }, span);
        block.push(Statement::Emit(Range::new_from_bounds(value, value)), span);
        block.push(Statement::Store { pointer: to, value }, span);
    }
}

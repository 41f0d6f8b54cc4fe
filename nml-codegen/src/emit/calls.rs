//! Calls of routines and of the runtime's intrinsics.

use nml_ir::{Expr, FloatFormat, FloatOp, FunctionId, Intrinsic, Role};
use nml_runtime::AccessKind;
use quote::quote;

use super::Context;
use super::code::{Code, atom, ident};
use super::printer::Printer;
use super::repr::{convert, debug_name, mask, number, resize};

impl Context<'_> {
    /// A call of a routine on the hart `cpu`, which gives a `Result` if the routine can stop.
    pub fn call(&self, function: FunctionId, cpu: Code, arguments: Vec<Code>) -> Code {
        let effects = &self.program.callees.routines[&function].effects;
        let name = &self.names.routines[&function];
        let cpu = self.cpu_type(effects).map(|_| cpu);
        let bus = effects.uses_bus.then(|| atom!(bus));
        let arguments = cpu.into_iter().chain(bus).chain(arguments);
        atom!(routines::#name(#(#arguments),*))
    }
}

impl Printer<'_> {
    pub(super) fn call(&self, function: FunctionId, arguments: &[Expr]) -> Code {
        let arguments: Vec<_> = arguments.iter().map(|it| self.expr(it)).collect();
        if self.is_planning {
            let name = &self.context.names.planning_functions[&function];
            return atom!(planning::#name(at, #(#arguments),*));
        }
        let call = self.context.call(function, atom!(cpu), arguments);
        let routine = &self.context.program.callees.routines[&function];
        if routine.effects.stops {
            atom!(#call?)
        } else {
            call
        }
    }

    pub(super) fn intrinsic(&self, intrinsic: Intrinsic, operands: &[Expr], width: u32) -> Code {
        let operand = |position: usize, width| self.expr(&operands[position].zero_extend(width));
        let is_plain = intrinsic.is_plain_access(operands, width);
        let sized_bus = if self.has_dyn_bus {
            quote!(&mut &mut *bus)
        } else {
            quote!(bus)
        };
        let kind = |kind: AccessKind| {
            let kind = debug_name(kind);
            quote!(AccessKind::#kind)
        };
        match intrinsic {
            Intrinsic::Float(op, format) => self.float(op, format, operands, width),
            Intrinsic::Load(access) => {
                let (address, size, kind) = (operand(0, 64), number(width / 8), kind(access));
                if is_plain {
                    convert(
                        atom!(memory::load(cpu, #sized_bus, #address, #size)?),
                        64,
                        width,
                    )
                } else {
                    convert(
                        atom!(memory::load_as(cpu, bus, #kind, #address, #size)?),
                        128,
                        width,
                    )
                }
            }
            Intrinsic::Store(access) => {
                let (address, kind) = (operand(0, 64), kind(access));
                let size = number(operands[1].width() / 8);
                let value = operand(1, if is_plain { 64 } else { 128 });
                if is_plain {
                    atom!(memory::store(cpu, #sized_bus, #address, #size, #value)?)
                } else {
                    atom!(memory::store_as(cpu, bus, #kind, #address, #size, #value)?)
                }
            }
            Intrinsic::Fence => {
                let (before, after) = (operand(0, 8), operand(1, 8));
                atom!(memory::fence(bus, #before, #after)?)
            }
            Intrinsic::Unit(..) | Intrinsic::Barrier => unreachable!("only the passes see these"),
            Intrinsic::CancelReservation => atom!(bus.cancel_reservation()),
            Intrinsic::FlushTranslations => atom!(bus.flush_translations()),
            Intrinsic::DoNotCacheTranslation => atom!(bus.do_not_cache_translation()),
            Intrinsic::RetiredInstructions => atom!(bus.retired_instructions(cpu.progress.retired)),
            Intrinsic::AnnounceContext => {
                atom!(bus.set_translation_context(cpu.translation_context()))
            }
        }
    }

    fn float(&self, op: FloatOp, format: FloatFormat, operands: &[Expr], width: u32) -> Code {
        let mut arguments: Vec<_> = operands.iter().map(|it| self.expr(it)).collect();
        let mut formats = vec![debug_name(format)];
        match op {
            FloatOp::Convert(to) => formats.push(debug_name(to)),
            FloatOp::FromSigned => arguments[1] = self.signed(&operands[1]),
            FloatOp::ToSigned | FloatOp::ToUnsigned => arguments.push(number(width)),
            _ => {}
        }
        if op.raises_flags() {
            let flags = self.context.role(atom!(cpu), Role::FloatFlags);
            arguments.push(flags.prefix(quote!(&mut)));
        }
        let name = ident(float_function(op));
        let call = atom!(float::#name::<#(float::#formats),*>(#(#arguments),*));
        match op {
            FloatOp::ToSigned => {
                let word = width.max(2);
                mask(
                    convert(call.cast(super::repr::rust_type(word)), word, width),
                    width,
                )
            }
            FloatOp::ToUnsigned => resize(call, 64, width),
            _ => call,
        }
    }
}

fn float_function(op: FloatOp) -> &'static str {
    match op {
        FloatOp::Add => "add",
        FloatOp::Subtract => "sub",
        FloatOp::Multiply => "mul",
        FloatOp::Divide => "div",
        FloatOp::Remainder => "rem",
        FloatOp::SquareRoot => "sqrt",
        FloatOp::MultiplyAdd => "mul_add",
        FloatOp::Round => "round",
        FloatOp::Convert(_) => "convert",
        FloatOp::FromSigned => "from_signed",
        FloatOp::FromUnsigned => "from_unsigned",
        FloatOp::ToSigned => "to_signed",
        FloatOp::ToUnsigned => "to_unsigned",
        FloatOp::Equal => "eq",
        FloatOp::Less => "lt",
        FloatOp::LessOrEqual => "le",
        FloatOp::IsNan => "is_nan",
        FloatOp::IsSignalingNan => "is_signaling_nan",
    }
}

//! Built-ins for byte-addressed memory.

use nml_ir::{Expr, ExprKind, Intrinsic, Span, Type};
use nml_runtime::AccessKind::{self, Atomic, Conditional, Load, Physical, Reserve, Store, Walk};

use super::{Builtin, builtin};
use crate::check::Checker;
use crate::check::conventions::is_access_width;
use crate::check::meaning::{Meaning, Term, Ty};
use crate::report::Fallible;

const LOAD: &str = "T, address";
const STORE: &str = "address, value";

pub const TABLE: &[Builtin] = &[
    builtin("load", LOAD, |checker, arguments| {
        load(checker, arguments, Load)
    }),
    builtin("atomic_load", LOAD, |checker, arguments| {
        load(checker, arguments, Atomic)
    }),
    builtin("load_reserved", LOAD, |checker, arguments| {
        load(checker, arguments, Reserve)
    }),
    builtin("physical_load", LOAD, |checker, arguments| {
        load(checker, arguments, Physical)
    }),
    builtin("walk_load", LOAD, |checker, arguments| {
        load(checker, arguments, Walk)
    }),
    builtin("store", STORE, |checker, arguments| {
        store(checker, arguments, Store)
    }),
    builtin("atomic_store", STORE, |checker, arguments| {
        store(checker, arguments, Atomic)
    }),
    builtin("store_conditional", STORE, |checker, arguments| {
        store(checker, arguments, Conditional)
    }),
    builtin("physical_store", STORE, |checker, arguments| {
        store(checker, arguments, Physical)
    }),
    builtin("walk_store", STORE, |checker, arguments| {
        store(checker, arguments, Walk)
    }),
    builtin("fence", "before, after", |checker, arguments| {
        let sets = checker.each(arguments, |checker, set| {
            Ok(checker.value_as(set, Type::Card(2).into())?.expr)
        })?;
        Ok(Meaning::call(
            ExprKind::Intrinsic(Intrinsic::Fence, sets),
            None,
        ))
    }),
    builtin("cancel_reservation", "", |_, _| {
        signal(Intrinsic::CancelReservation)
    }),
    builtin("flush_translations", "", |_, _| {
        signal(Intrinsic::FlushTranslations)
    }),
    builtin("do_not_cache_translation", "", |_, _| {
        signal(Intrinsic::DoNotCacheTranslation)
    }),
];

fn signal(intrinsic: Intrinsic) -> Fallible<Meaning> {
    Ok(Meaning::call(
        ExprKind::Intrinsic(intrinsic, Vec::new()),
        None,
    ))
}

fn load(checker: &mut Checker<'_>, arguments: &[Term], kind: AccessKind) -> Fallible<Meaning> {
    let ty = checker.as_type(&arguments[0])?;
    require_size(checker, ty, arguments[0].span)?;
    let operands = vec![address(checker, &arguments[1])?];
    Ok(Meaning::call(
        ExprKind::Intrinsic(Intrinsic::Load(kind), operands),
        Some(ty),
    ))
}

fn store(checker: &mut Checker<'_>, arguments: &[Term], kind: AccessKind) -> Fallible<Meaning> {
    let (address, value) = (
        address(checker, &arguments[0]),
        checker.value(&arguments[1])?,
    );
    require_size(checker, value.ty, arguments[1].span)?;
    let result = (kind == Conditional).then_some(Type::Bool.into());
    Ok(Meaning::call(
        ExprKind::Intrinsic(Intrinsic::Store(kind), vec![address?, value.expr]),
        result,
    ))
}

fn address(checker: &mut Checker<'_>, term: &Term) -> Fallible<Expr> {
    let address = checker.unsigned_operand(term)?;
    if address.width() > 64 {
        return checker.fail_at(
            term.span,
            format!(
                "an address has at most 64 bits, but this has {}",
                address.width()
            ),
        );
    }
    checker.stores.byte_access.get_or_insert(term.span);
    Ok(address.zero_extend(64))
}

fn require_size(checker: &mut Checker<'_>, ty: Ty, span: Span) -> Fallible<()> {
    if !is_access_width(ty.width()) {
        return checker.fail_at(
            span,
            format!("an access has 1, 2, 4, 8 or 16 bytes, so its type cannot be `{ty}`"),
        );
    }
    Ok(())
}

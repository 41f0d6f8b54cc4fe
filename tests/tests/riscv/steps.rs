//! Generated executors against the evaluator, on the fast bus and on one that stalls.

use std::collections::{BTreeSet, HashSet};

use nml_ir::Bits;
use nml_runtime::{AccessKind, Step};
use nml_tests::differential::{
    Event, Generated, Observation, Reference, check_encodings, check_steps,
};
use nml_tests::riscv::{Xlen, bytes, reference, states};

use crate::csrs;

const CASES_PER_FORM: usize = 120;

const ALWAYS_TRAPPING: [&str; 4] = ["ecall", "ebreak", "c_ebreak", "c_unimp"];

for_both_models!(every_instruction_agrees, every_csr_agrees);

fn every_instruction_agrees<M: Generated>() {
    let xlen = Xlen::of::<M>();
    let reference = reference(xlen);
    let cases = check_steps::<M>(&reference, CASES_PER_FORM, |state, random| {
        states::prepare(state, random, xlen);
    });
    assert_forms_retire_and_trap(&reference, &cases);
    assert_every_trap_is_taken(&reference, &cases);
    assert_every_request_stalls(&cases);
    let is_uncached = |it: &Observation| it.events.contains(&Event::DoNotCacheTranslation);
    assert!(cases.iter().any(is_uncached), "no PMP region split a page");
    let retired = cases.iter().filter(|it| has_retired(it)).count();
    let forms = reference.form_names().len();
    println!(
        "{xlen:?}: {forms} forms, {} cases, {retired} retired",
        cases.len()
    );
}

/// Random operands seldom name any one CSR, so each is read and swapped, first in a random state and
/// then in one that can reach them all.
fn every_csr_agrees<M: Generated>() {
    let xlen = Xlen::of::<M>();
    let reference = reference(xlen);
    // `csrrs a0, csr, zero` and `csrrw a0, csr, a1`.
    let read_and_swap = |csr: u64| [0x0_2573, 0x5_9573].map(|it| bytes((csr as u32) << 20 | it));
    let numbers = members(&reference, "Csr");
    let encodings: Vec<_> = numbers.iter().copied().flat_map(read_and_swap).collect();
    check_encodings::<M>(&reference, &encodings, 1, |state, random| {
        states::prepare(state, random, xlen);
    });
    let cases = check_encodings::<M>(&reference, &encodings, 1, |state, _| {
        states::give_full_rights(state, xlen);
    });
    for (position, csr) in numbers.into_iter().enumerate() {
        let retires =
            |first: usize| (cases[first..].iter().step_by(encodings.len())).any(has_retired);
        let exists = csrs::exists(csr as u32, xlen);
        assert_eq!(retires(2 * position), exists, "reading {csr:#x}");
        assert_eq!(
            retires(2 * position + 1),
            exists && csr < 0xc00,
            "writing {csr:#x}"
        );
    }
}

fn has_retired(case: &Observation) -> bool {
    case.outcome == Ok(Step::Retired)
}

fn members(reference: &Reference, enumeration: &str) -> BTreeSet<u64> {
    let mut tables = reference.spec().enums.iter();
    let table = tables.find(|it| it.declaration.name == enumeration);
    let members = table.expect("the specification has it").members.iter();
    members.map(|(_, value)| value.low_u64()).collect()
}

fn assert_forms_retire_and_trap(reference: &Reference, cases: &[Observation]) {
    for (form, name) in reference.form_names().into_iter().enumerate() {
        let own = || cases.iter().filter(|it| it.form == Some(form));
        let retires = own().any(|it| has_retired(it) && !it.stalls.is_empty());
        let traps = own().any(|it| matches!(it.outcome, Ok(Step::Trapped(_))));
        assert_eq!(
            retires,
            !ALWAYS_TRAPPING.contains(&name),
            "`{name}` retires"
        );
        assert!(traps, "`{name}` never trapped");
    }
}

/// The three kinds of `ecall` also show that every mode ran.
fn assert_every_trap_is_taken(reference: &Reference, cases: &[Observation]) {
    for (exception, codes) in [("Trap", "Cause"), ("Interrupt", "Line")] {
        let code = |case: &Observation| match &case.outcome {
            Ok(Step::Trapped(it))
                if reference.spec()[it.exception].declaration.name == exception =>
            {
                it.values.first().map(Bits::low_u64)
            }
            _ => None,
        };
        let taken: BTreeSet<_> = cases.iter().filter_map(code).collect();
        assert_eq!(taken, members(reference, codes), "each {codes} is taken");
    }
}

fn assert_every_request_stalls(cases: &[Observation]) {
    use AccessKind::{Atomic, Conditional, Fetch, Load, Reserve, Store, Walk};
    let (mut reads, mut writes, mut fences) = (HashSet::new(), HashSet::new(), 0);
    for case in cases {
        for &position in &case.stalls {
            match case.events[position] {
                Event::Read(kind, ..) => reads.extend([kind]),
                Event::Write(kind, ..) => writes.extend([kind]),
                _ => fences += 1,
            }
        }
    }
    assert_eq!(reads, [Fetch, Load, Atomic, Reserve, Walk].into());
    assert_eq!(writes, [Store, Atomic, Conditional, Walk].into());
    assert!(fences > 0, "no fence stalled");
}

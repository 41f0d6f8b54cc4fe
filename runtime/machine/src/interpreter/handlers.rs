//! Threaded code: each record starts with a handler, which runs it and tail-calls the next.
//!
//! The handlers pass along a budget. At position `p` in a block, the hart has retired
//! `core.horizon - budget + p` instructions, so nothing is counted until control leaves the block.
//! A link that would make the budget negative returns to the dispatcher instead.
//!
//! Every `unsafe fn` here has the same contract: `record` points to a record of the type that the
//! function reads, inside `core.code`, which keeps the invariants that [`Code`] lists.
//!
//! [`Code`]: super::code::Code
#![allow(unsafe_code)]

use std::hint::cold_path;
use std::mem::offset_of;

use nml_runtime::{AccessKind, Bus, BusError, Model, Operation, Stop};

use super::code::{MarkId, Word};
use super::hart::{Core, Exit};
use crate::System;

pub type Handler<M> = unsafe fn(*const Word, &mut Core<M>, &mut System, i64);

/// The record of an operation after which the instruction goes on.
#[repr(C, packed(8))]
pub struct Plain<M: Model, O> {
    pub handler: Handler<M>,
    pub operation: O,
}

/// The record of an operation that can leave the block.
#[repr(C, packed(8))]
pub struct Leaving<M: Model, O> {
    pub handler: Handler<M>,
    /// How many words away the target of a linked branch is.
    pub distance: i32,
    /// What leaving takes from the budget, or [`UNLINKED`].
    pub cost: i16,
    pub operation: O,
}

/// More than any budget, so that one test catches both a missing link and a spent budget.
pub const UNLINKED: i16 = i16::MAX;

/// The size of a record.
pub const fn words_of<R>() -> usize {
    size_of::<R>().div_ceil(size_of::<Word>())
}

/// The bus of the hot handlers. It has only the TLB, so they need no stack frame.
struct Hurried<'a>(&'a mut System);

impl Bus for Hurried<'_> {
    fn read(&mut self, _: AccessKind, _: u64, _: &mut [u8]) -> Result<(), BusError> {
        Err(BusError::Pending)
    }

    fn write(&mut self, _: AccessKind, _: u64, _: &[u8]) -> Result<(), BusError> {
        Err(BusError::Pending)
    }

    #[inline(always)]
    fn load_cached(&mut self, address: u64, size: usize) -> Option<u64> {
        self.0.load_cached(address, size)
    }

    #[inline(always)]
    fn store_cached(&mut self, address: u64, size: usize, value: u64) -> bool {
        self.0.store_directly(address, size, value)
    }

    #[inline(always)]
    fn is_hurried(&self) -> bool {
        true
    }
}

/// A kind of record: where its operation lies, and where its result leads.
pub trait Shape<M: Model>: 'static {
    type Operation: Operation<M>;

    /// How many bytes into the record the operation lies.
    const OFFSET: usize;

    /// Moves on from a record whose operation gave `output`. `N` runs the record that follows it.
    unsafe fn go_on<N: Next<M>>(
        output: Output<M, Self>,
        record: *const Word,
        core: &mut Core<M>,
        system: &mut System,
        budget: i64,
    );
}

type Output<M, S> = <<S as Shape<M>>::Operation as Operation<M>>::Output;

/// A way to run the record that follows another.
pub trait Next<M: Model> {
    unsafe fn enter(record: *const Word, core: &mut Core<M>, system: &mut System, budget: i64);
}

/// Calls its handler.
struct Any;
/// Knows its shape, and so runs it without an indirect jump.
struct Known<S>(S);

impl<M: Model> Next<M> for Any {
    #[inline(always)]
    unsafe fn enter(record: *const Word, core: &mut Core<M>, system: &mut System, budget: i64) {
        // SAFETY: It is a record.
        unsafe { dispatch(record, core, system, budget) }
    }
}

impl<M: Model, S: Shape<M>> Next<M> for Known<S> {
    #[inline(always)]
    unsafe fn enter(record: *const Word, core: &mut Core<M>, system: &mut System, budget: i64) {
        // SAFETY: It is a record, and a pair is installed only before a record of its second shape.
        unsafe {
            // The budget is negative whenever a pause may have replaced the handler.
            if budget < 0 {
                cold_path();
                return dispatch(record, core, system, budget);
            }
            hurry::<M, S, Any>(record, core, system, budget)
        }
    }
}

/// A [`Plain`] record.
pub struct Run<O>(O);
/// A [`Leaving`] record that follows its link if the operation says so.
pub struct Branch<O>(O);
/// A [`Leaving`] record that looks up the address that the operation gives.
pub struct Jump<O>(O);

impl<M: Model, O: Operation<M, Output = ()>> Shape<M> for Run<O> {
    type Operation = O;
    const OFFSET: usize = offset_of!(Plain<M, O>, operation);

    #[inline(always)]
    unsafe fn go_on<N: Next<M>>(
        (): (),
        record: *const Word,
        core: &mut Core<M>,
        system: &mut System,
        budget: i64,
    ) {
        // SAFETY: Another record follows one that can fall through.
        unsafe { N::enter(record.add(words_of::<Plain<M, O>>()), core, system, budget) }
    }
}

impl<M: Model, O: Operation<M, Output = bool>> Shape<M> for Branch<O> {
    type Operation = O;
    const OFFSET: usize = offset_of!(Leaving<M, O>, operation);

    #[inline(always)]
    unsafe fn go_on<N: Next<M>>(
        is_taken: bool,
        record: *const Word,
        core: &mut Core<M>,
        system: &mut System,
        budget: i64,
    ) {
        let size = words_of::<Leaving<M, O>>();
        // SAFETY: The record has this type. Its distance always leads to a record, and another
        // follows one that can fall through.
        unsafe {
            if !is_taken {
                return N::enter(record.add(size), core, system, budget);
            }
            let branch = record.cast::<Leaving<M, O>>();
            let left = budget - i64::from((*branch).cost);
            if left < 0 {
                return leave_by_branch(record, core, system, left);
            }
            let target = record.offset((*branch).distance as isize);
            dispatch(target, core, system, left)
        }
    }
}

impl<M: Model, O: Operation<M, Output = u64>> Shape<M> for Jump<O> {
    type Operation = O;
    const OFFSET: usize = offset_of!(Leaving<M, O>, operation);

    #[inline(always)]
    unsafe fn go_on<N: Next<M>>(
        address: u64,
        record: *const Word,
        core: &mut Core<M>,
        system: &mut System,
        budget: i64,
    ) {
        // SAFETY: The record has this type.
        let cost = unsafe { (*record.cast::<Leaving<M, O>>()).cost };
        let left = budget - i64::from(cost);
        match core.code.jump_target(address) {
            // SAFETY: The jump cache holds only records.
            Some((target, position)) if left >= 0 => unsafe {
                dispatch(target, core, system, left + i64::from(position))
            },
            _ => leave_by_jump(record, core, address, budget),
        }
    }
}

#[inline(always)]
pub unsafe fn dispatch<M: Model>(
    record: *const Word,
    core: &mut Core<M>,
    system: &mut System,
    budget: i64,
) {
    // SAFETY: A record starts with a handler that reads its type.
    unsafe { record.cast::<Handler<M>>().read()(record, core, system, budget) }
}

#[inline(always)]
unsafe fn execute<M: Model, S: Shape<M>>(
    record: *const Word,
    cpu: &mut M,
    bus: &mut impl Bus,
) -> Result<Output<M, S>, Stop<M::Exception>> {
    // SAFETY: The record has this shape, so it holds the operation, aligned to at most a word.
    unsafe {
        let operation = record.byte_add(S::OFFSET).cast::<S::Operation>();
        // A copy would be loaded as one number and then taken apart, which is slower.
        if const { align_of::<S::Operation>() <= align_of::<Word>() } {
            (*operation).execute(cpu, bus)
        } else {
            operation.read_unaligned().execute(cpu, bus)
        }
    }
}

/// The handler for records of a shape.
pub fn handler<M: Model, S: Shape<M>>() -> Handler<M> {
    if const { S::Operation::RESTARTABLE } {
        hot::<M, S, Any>
    } else {
        cold::<M, S>
    }
}

/// The handler for a record of shape `S` that is followed by one of shape `T`.
pub fn pair_handler<M: Model, S: Shape<M>, T: Shape<M>>() -> Handler<M> {
    if const { S::Operation::RESTARTABLE && T::Operation::RESTARTABLE } {
        hot::<M, S, Known<T>>
    } else {
        handler::<M, S>()
    }
}

unsafe fn hot<M: Model, S: Shape<M>, N: Next<M>>(
    record: *const Word,
    core: &mut Core<M>,
    system: &mut System,
    budget: i64,
) {
    // SAFETY: The record has this shape.
    unsafe { hurry::<M, S, N>(record, core, system, budget) }
}

#[inline(always)]
unsafe fn hurry<M: Model, S: Shape<M>, N: Next<M>>(
    record: *const Word,
    core: &mut Core<M>,
    system: &mut System,
    budget: i64,
) {
    // SAFETY: The record has this shape.
    unsafe {
        match execute::<M, S>(record, &mut core.cpu.0, &mut Hurried(system)) {
            Ok(output) => S::go_on::<N>(output, record, core, system, budget),
            Err(_) => {
                cold_path();
                cold::<M, S>(record, core, system, budget)
            }
        }
    }
}

/// Runs the operation from its start on the whole bus.
#[inline(never)]
unsafe fn cold<M: Model, S: Shape<M>>(
    record: *const Word,
    core: &mut Core<M>,
    system: &mut System,
    mut budget: i64,
) {
    // SAFETY: The record has this shape.
    unsafe {
        if let Some(output) = attempt::<M, S>(record, core, system, budget) {
            if system.needs_attention() {
                budget = core.wind_down(core.code.owner(record), budget);
            }
            S::go_on::<Any>(output, record, core, system, budget)
        }
    }
}

/// Kept apart from [`cold`], because a local whose address is taken would rule out its tail call.
#[inline(never)]
unsafe fn attempt<M: Model, S: Shape<M>>(
    record: *const Word,
    core: &mut Core<M>,
    system: &mut System,
    budget: i64,
) -> Option<Output<M, S>> {
    let mark = core.code.owner(record);
    let retired = core.retired_before(mark, budget);
    system.unreported = retired.wrapping_sub(core.cpu.0.progress().retired);
    // SAFETY: The record has this shape.
    let result = unsafe { execute::<M, S>(record, &mut core.cpu.0, system) };
    system.unreported = 0;
    result.map_err(|stop| core.stop(mark, retired, stop)).ok()
}

#[cold]
#[inline(never)]
unsafe fn leave_by_branch<M: Model>(
    record: *const Word,
    core: &mut Core<M>,
    _: &mut System,
    left: i64,
) {
    // SAFETY: Every record that can leave starts alike.
    let cost = unsafe { (*record.cast::<Leaving<M, ()>>()).cost };
    let mark = core.code.owner(record);
    let target = core.code.mark(mark).target;
    core.leave(mark, left + i64::from(cost), target, Exit::Branched(mark));
}

#[cold]
#[inline(never)]
fn leave_by_jump<M: Model>(record: *const Word, core: &mut Core<M>, address: u64, budget: i64) {
    core.leave(core.code.owner(record), budget, address, Exit::Arrived);
}

/// Stands in for the handler of the first record of the instruction before which a run has to stop.
pub fn paused<M: Model>(_: *const Word, core: &mut Core<M>, _: &mut System, budget: i64) {
    let mark: Option<MarkId> = core.code.resume();
    core.arrive(
        mark.expect("this handler is in place only during a pause"),
        budget,
    );
}

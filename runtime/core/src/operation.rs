//! Instructions in the form that engines run: short lists of operations with their operands ready.

use super::{Bus, ByteOrder, Encoding, Model, Stop};

/// Where an instruction lies and what it looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// Its virtual address.
    pub address: u64,
    /// Its length in bytes, or 0 if it could not be fetched.
    pub length: u8,
    /// The low 64 bits of its image.
    pub bits: u64,
}

impl Site {
    /// The site of these bytes.
    pub fn new(address: u64, encoding: &Encoding, order: ByteOrder) -> Self {
        Self {
            address,
            length: encoding.as_bytes().len() as u8,
            bits: encoding.low_bits(order),
        }
    }

    /// The site of an instruction that was not fetched.
    pub fn unfetched(address: u64) -> Self {
        Self {
            address,
            length: 0,
            bits: 0,
        }
    }
}

/// The part of an instruction that is left for run time. Its fields were worked out by
/// [`Model::plan`].
pub trait Operation<M: Model>: Copy + 'static {
    /// What it tells the engine: `()`, whether a branch is taken, or the address of a jump.
    type Output;

    /// Whether it may be tried on a hurried bus, and run again from its start after any
    /// [`Stop`]. Such an operation uses nothing of the bus but ordinary loads and stores,
    /// `fence`, `register_written` and `is_hurried`.
    const RESTARTABLE: bool = true;

    /// Runs the operation. It neither needs nor moves the program counter.
    fn execute(&self, cpu: &mut M, bus: &mut impl Bus) -> Result<Self::Output, Stop<M::Exception>>;
}

/// Takes the operations of one instruction, to run them at once or to keep them for later.
pub trait Planner<M: Model> {
    /// The hart. Only its context and configuration are read, and before the first operation.
    fn cpu(&self) -> &M;

    /// The instruction may change the context, the translations or what the `interrupt` hook
    /// reads, so the engine has to look at them before the next one. Comes before the ending.
    fn end_block(&mut self);

    /// An operation after which the instruction goes on.
    fn run(&mut self, operation: impl Operation<M, Output = ()>) -> Result<(), Stop<M::Exception>>;

    /// The ending when the next address is known.
    fn go_to(&mut self, address: u64) -> Result<(), Stop<M::Exception>>;

    /// The ending when an operation chooses between two known addresses.
    fn branch(
        &mut self,
        operation: impl Operation<M, Output = bool>,
        taken: u64,
        not_taken: u64,
    ) -> Result<(), Stop<M::Exception>>;

    /// The ending when an operation computes the next address.
    fn jump(
        &mut self,
        operation: impl Operation<M, Output = u64>,
    ) -> Result<(), Stop<M::Exception>>;
}

/// Is shown types of operation, by the [`Planner`] method that takes them.
pub trait OperationVisitor<M: Model> {
    /// One that goes to [`Planner::run`].
    fn run<O: Operation<M, Output = ()>>(&mut self);

    /// One that goes to [`Planner::branch`].
    fn branch<O: Operation<M, Output = bool>>(&mut self);

    /// One that goes to [`Planner::jump`].
    fn jump<O: Operation<M, Output = u64>>(&mut self);
}

/// Which part of an operand's action is being planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// All that it does at once.
    Now,
    /// What it has deferred to the end of the instruction.
    Deferred,
}

/// An index known to be below `N`, so that an operation needs no bounds check.
#[derive(Clone, Copy, Debug)]
pub struct Slot<const N: usize, I = u8>(I);

mod sealed {
    pub trait Index: Copy + Default + Into<usize> {}
    impl Index for u8 {}
    impl Index for u16 {}
}

impl<const N: usize, I: sealed::Index> Slot<N, I> {
    /// Wraps an index, or else 0 if it is out of range.
    #[inline]
    pub fn new(index: I) -> Self {
        const { assert!(N > 0) };
        Self(if index.into() < N {
            index
        } else {
            I::default()
        })
    }

    /// The index.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn index(self) -> usize {
        let index = self.0.into();
        // SAFETY: `new` is the only constructor, and it keeps only an index below `N`.
        unsafe { std::hint::assert_unchecked(index < N) };
        index
    }
}

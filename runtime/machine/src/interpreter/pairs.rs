//! Handlers that run two common operations in a row.
//!
//! An indirect jump costs more than most operations do, and a pair saves one. The jump that is left
//! is also easier to predict, because it follows only that pair.

use std::any::TypeId;
use std::marker::PhantomData;

use nml_runtime::{Model, Operation, OperationVisitor};
use rustc_hash::FxHashMap;

use super::code::Always;
use super::handlers::{Branch, Handler, Jump, Run, Shape, pair_handler};

/// A handler for each pair of the shapes of [`Model::common_operations`].
pub struct Pairs<M: Model> {
    numbers: FxHashMap<TypeId, usize>,
    /// By first shape and then by second. A shape that nothing can follow has an empty row.
    rows: Vec<Vec<Handler<M>>>,
}

impl<M: Model> Pairs<M> {
    pub fn new() -> Self {
        let mut pairs = Self {
            numbers: FxHashMap::default(),
            rows: Vec::new(),
        };
        M::common_operations(&mut pairs);
        pairs.add_row(TypeId::of::<Branch<Always>>(), Vec::new());
        pairs
    }

    /// The number of a shape, if it is a common one.
    pub fn number(&self, shape: TypeId) -> Option<usize> {
        self.numbers.get(&shape).copied()
    }

    pub fn handler(&self, first: usize, second: usize) -> Option<Handler<M>> {
        self.rows[first].get(second).copied()
    }

    fn add<S: Shape<M>>(&mut self) {
        let mut row = Row::<M, S>(Vec::new(), PhantomData);
        M::common_operations(&mut row);
        row.branch::<Always>();
        self.add_row(TypeId::of::<S>(), row.0);
    }

    #[inline(never)]
    fn add_row(&mut self, shape: TypeId, row: Vec<Handler<M>>) {
        self.numbers.insert(shape, self.rows.len());
        self.rows.push(row);
    }
}

impl<M: Model> OperationVisitor<M> for Pairs<M> {
    fn run<O: Operation<M, Output = ()>>(&mut self) {
        self.add::<Run<O>>();
    }

    fn branch<O: Operation<M, Output = bool>>(&mut self) {
        self.add::<Branch<O>>();
    }

    fn jump<O: Operation<M, Output = u64>>(&mut self) {
        self.add_row(TypeId::of::<Jump<O>>(), Vec::new());
    }
}

/// The handlers of the pairs that start with `S`.
struct Row<M: Model, S>(Vec<Handler<M>>, PhantomData<S>);

impl<M: Model, S: Shape<M>> OperationVisitor<M> for Row<M, S> {
    fn run<O: Operation<M, Output = ()>>(&mut self) {
        append(&mut self.0, pair_handler::<M, S, Run<O>>());
    }

    fn branch<O: Operation<M, Output = bool>>(&mut self) {
        append(&mut self.0, pair_handler::<M, S, Branch<O>>());
    }

    fn jump<O: Operation<M, Output = u64>>(&mut self) {
        append(&mut self.0, pair_handler::<M, S, Jump<O>>());
    }
}

/// Inlining this for every pair would take longer to compile than the handlers do.
#[inline(never)]
fn append<T>(row: &mut Vec<T>, handler: T) {
    row.push(handler);
}

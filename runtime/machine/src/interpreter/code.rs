//! The store of threaded code, and what is known about each instruction in it.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::num::NonZeroU16;

use nml_runtime::{Bus, Model, Operation, Site, Stop};

use super::handlers::{
    self, Branch, Handler, Jump, Leaving, Plain, Run, UNLINKED, handler, words_of,
};
use super::hart::Core;
use super::jumps::{JumpCache, Landing};
use super::pairs::Pairs;
use crate::System;

/// The unit of a record's size and alignment.
pub type Word = MaybeUninit<u64>;

/// The position of a [`Mark`].
pub type MarkId = u32;

/// The code is thrown away when it reaches either of these sizes, about 100 MB in all.
const MAX_MARKS: usize = 1 << 20;
const MAX_WORDS: usize = 1 << 21;

/// The start of an instruction, or of the branch that closes a block. Only slow paths read it.
#[derive(Clone, Copy)]
pub struct Mark {
    /// The closing branch has the address that it goes to, and no length.
    pub site: Site,
    /// Where its branch goes.
    pub target: u64,
    /// The same for the marks that were decoded together from one mapping of one page.
    pub page: MarkId,
    /// How many instructions come before it in its block.
    pub position: u8,
    /// Its first record, or the next mark's if it has none.
    record: u32,
    /// The record of its branch, if that may be linked.
    branch: Option<u32>,
}

impl Mark {
    /// How many instructions of the block have retired when control leaves from here.
    pub fn position_after(&self) -> u8 {
        self.position + u8::from(self.site.length > 0)
    }
}

/// Blocks of records. A block runs on through branches that are not taken, and can be entered at any
/// of its instructions.
///
/// The handlers rely on these invariants, which hold whenever `is_open` is false: a record that can
/// fall through has another after it; and marks, links and the jump cache lead only to records.
pub struct Code<M: Model> {
    words: Vec<Word>,
    /// The mark that each word belongs to.
    owners: Vec<MarkId>,
    marks: Vec<Mark>,
    jumps: JumpCache,
    pairs: Pairs<M>,
    /// The last record with its number in `pairs`, if it has one.
    pairable: Option<(u32, usize)>,
    is_open: bool,
    /// The mark at which a run stops, and the handler that its record had.
    pause: Option<(MarkId, Handler<M>)>,
}

/// The condition of the branch that closes a block.
#[derive(Clone, Copy)]
pub struct Always;

impl<M: Model> Operation<M> for Always {
    type Output = bool;

    #[inline(always)]
    fn execute(&self, _: &mut M, _: &mut impl Bus) -> Result<bool, Stop<M::Exception>> {
        Ok(true)
    }
}

impl<M: Model> Code<M> {
    /// The low bits of an address that all instructions are likely to share.
    const ALIGNMENT_BITS: u32 = M::INFO.shortest_instruction.trailing_zeros();

    pub fn new() -> Self {
        Self {
            words: Vec::new(),
            owners: Vec::new(),
            marks: Vec::new(),
            jumps: JumpCache::new(),
            pairs: Pairs::new(),
            pairable: None,
            is_open: false,
            pause: None,
        }
    }

    pub fn is_full(&self) -> bool {
        self.marks.len() >= MAX_MARKS || self.words.len() >= MAX_WORDS
    }

    pub fn clear(&mut self) {
        self.resume();
        self.words.clear();
        self.owners.clear();
        self.marks.clear();
        self.jumps.clear();
        self.pairable = None;
    }

    pub fn mark(&self, mark: MarkId) -> &Mark {
        &self.marks[mark as usize]
    }

    /// The mark that is added next.
    pub fn next_mark(&self) -> MarkId {
        self.marks.len() as MarkId
    }

    /// The mark that a record belongs to.
    pub fn owner(&self, record: *const Word) -> MarkId {
        self.owners[(record.addr() - self.words.as_ptr().addr()) / size_of::<Word>()]
    }

    /// Starts a mark. The records that follow belong to it.
    pub fn begin(&mut self, site: Site, page: MarkId, position: u8) {
        self.is_open = true;
        self.marks.push(Mark {
            site,
            target: 0,
            page,
            position,
            record: self.words.len() as u32,
            branch: None,
        });
    }

    pub fn push_run<O: Operation<M, Output = ()>>(&mut self, operation: O) {
        let handler = handler::<M, Run<O>>();
        self.push(TypeId::of::<Run<O>>(), Plain::<M, O> { handler, operation });
    }

    /// Unless it `may_link`, the branch always returns to the dispatcher when it is taken.
    pub fn push_branch<O: Operation<M, Output = bool>>(
        &mut self,
        operation: O,
        target: u64,
        may_link: bool,
    ) {
        let record = self.push(
            TypeId::of::<Branch<O>>(),
            Leaving::<M, O> {
                handler: handler::<M, Branch<O>>(),
                distance: 0,
                cost: UNLINKED,
                operation,
            },
        );
        let mark = self.last_mark();
        (mark.target, mark.branch) = (target, may_link.then_some(record));
    }

    /// Closes the block with a branch that is always taken.
    pub fn close_with_branch(&mut self, target: u64, may_link: bool) {
        self.push_branch(Always, target, may_link);
        self.is_open = false;
    }

    /// Closes the block with a jump, which always returns to the dispatcher unless it `may_link`.
    pub fn close_with_jump<O: Operation<M, Output = u64>>(&mut self, operation: O, may_link: bool) {
        let retired = self.last_mark().position_after();
        self.push(
            TypeId::of::<Jump<O>>(),
            Leaving::<M, O> {
                handler: handler::<M, Jump<O>>(),
                distance: 0,
                cost: if may_link { retired.into() } else { UNLINKED },
                operation,
            },
        );
        self.is_open = false;
    }

    fn last_mark(&mut self) -> &mut Mark {
        self.marks.last_mut().expect("a record belongs to a mark")
    }

    fn push<R>(&mut self, shape: TypeId, record: R) -> u32 {
        let start = self.grow(shape, words_of::<R>());
        // SAFETY: The words from `start` on were just added, and are as long as the record.
        unsafe { (self.word(start).cast::<R>()).write_unaligned(record) };
        start
    }

    /// Makes room for a record, and pairs the one before with it if there is a handler for that.
    #[inline(never)]
    fn grow(&mut self, shape: TypeId, words: usize) -> u32 {
        self.is_open = true;
        let start = self.words.len();
        self.words.resize(start + words, Word::uninit());
        self.owners.resize(start + words, self.next_mark() - 1);

        let number = self.pairs.number(shape);
        if let Some((previous, first)) = self.pairable
            && let Some(handler) = number.and_then(|second| self.pairs.handler(first, second))
        {
            // SAFETY: A record starts with its handler, and this one is for these two shapes.
            unsafe { self.word(previous).cast::<Handler<M>>().write(handler) };
        }
        self.pairable = number.map(|number| (start as u32, number));
        start as u32
    }

    #[inline(always)]
    fn word(&mut self, index: u32) -> *mut Word {
        self.words.as_mut_ptr().wrapping_add(index as usize)
    }

    /// The first record that runs from a mark.
    fn record(&mut self, mark: MarkId) -> *mut Word {
        assert!(!self.is_open, "the last block is not closed");
        self.word(self.mark(mark).record)
    }

    /// Makes a mark's branch go straight to another mark. Returns whether that changed anything.
    pub fn link(&mut self, from: MarkId, to: MarkId) -> bool {
        let (source, target) = (*self.mark(from), *self.mark(to));
        let Some(branch) = source.branch else {
            return false;
        };
        let distance = target.record as i32 - branch as i32;
        let cost = i16::from(source.position_after()) - i16::from(target.position);
        self.replace_link(branch, distance, cost) == UNLINKED
    }

    pub fn unlink(&mut self, from: MarkId) {
        if let Some(branch) = self.mark(from).branch {
            self.replace_link(branch, 0, UNLINKED);
        }
    }

    /// Gives the old cost.
    fn replace_link(&mut self, branch: u32, distance: i32, cost: i16) -> i16 {
        let record = self.word(branch).cast::<Leaving<M, ()>>();
        // SAFETY: `Mark::branch` names a record that can leave, and those all start alike.
        unsafe {
            let old = (*record).cost;
            ((*record).distance, (*record).cost) = (distance, cost);
            old
        }
    }

    /// Jumps belong to the context with this number from now on.
    pub fn set_context(&mut self, context: NonZeroU16) {
        self.jumps.set_context(context);
    }

    /// Lets jumps go straight to this mark.
    pub fn remember_jump(&mut self, mark: MarkId) {
        let mark = *self.mark(mark);
        let landing = Landing {
            record: mark.record,
            position: mark.position,
        };
        (self.jumps).insert(mark.site.address, Self::ALIGNMENT_BITS, landing);
    }

    pub fn forget_jumps(&mut self) {
        self.jumps.clear();
    }

    /// The record that a jump goes to, and the position of its instruction.
    #[inline(always)]
    pub fn jump_target(&mut self, address: u64) -> Option<(*const Word, u8)> {
        let landing = self.jumps.get(address, Self::ALIGNMENT_BITS)?;
        Some((self.word(landing.record), landing.position))
    }

    /// The mark that a jump goes to.
    pub fn jump_mark(&mut self, address: u64) -> Option<MarkId> {
        let (record, position) = self.jump_target(address)?;
        // Instructions without records may lie between the mark and the owner of its record.
        let owner = self.owner(record);
        Some(owner - MarkId::from(self.mark(owner).position - position))
    }

    /// Makes the run stop `count` instructions after `start`, if the block goes on that far.
    pub fn pause(&mut self, start: MarkId, count: u8) {
        self.resume();
        let mark = start + MarkId::from(count);
        let position = self.mark(start).position.checked_add(count);
        if (self.marks.get(mark as usize)).is_some_and(|it| Some(it.position) == position) {
            let record = self.record(mark).cast::<Handler<M>>();
            // SAFETY: A record starts with its handler, and `paused` reads nothing of it.
            self.pause = Some((mark, unsafe { record.replace(handlers::paused) }));
        }
    }

    /// Takes back the pause, and says where it was.
    pub fn resume(&mut self) -> Option<MarkId> {
        let (mark, handler) = self.pause.take()?;
        // SAFETY: This is the handler that the record started with.
        unsafe { self.record(mark).cast::<Handler<M>>().write(handler) };
        Some(mark)
    }

    /// Runs from a mark until a handler returns.
    pub fn run(core: &mut Core<M>, system: &mut System, mark: MarkId, budget: i64) {
        let record = core.code.record(mark);
        // SAFETY: `record` checked that the invariants hold, and no handler adds or removes code.
        unsafe { handlers::dispatch(record, core, system, budget) };
        core.code.resume();
    }
}

//! Finding decoded instructions by address, and dropping what no longer holds.

use std::mem;
use std::num::NonZeroU16;

use nml_runtime::Model;
use nml_runtime::memory::PAGE_SIZE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, MarkId};
use crate::System;
use crate::system::page_of;

/// All that the meaning of a page's instructions depends on, apart from its bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mapping {
    context: NonZeroU16,
    pub page: u64,
    pub frame: u64,
    /// An instruction that crosses into the next page has a mapping of its own, with that frame.
    pub next_frame: Option<u64>,
}

/// The instructions that were decoded from one mapping.
pub struct Page {
    /// Its first mark.
    pub id: MarkId,
    /// Whether the frame's code was overwritten before.
    pub is_restless: bool,
    marks: FxHashMap<u16, MarkId>,
}

impl Page {
    pub fn get(&self, address: u64) -> Option<MarkId> {
        self.marks.get(&offset_of(address)).copied()
    }

    pub fn add(&mut self, address: u64, mark: MarkId) {
        self.marks.insert(offset_of(address), mark);
    }
}

/// The index of a [`Code`].
///
/// A link within a page lasts as long as the page, which can be reached only through a lookup that
/// checks its mapping. Links between pages, and the jump cache, skip that check, so they are undone
/// whenever translations are flushed or any page is dropped.
#[derive(Default)]
pub struct Directory {
    pages: FxHashMap<Mapping, Page>,
    restless_frames: FxHashSet<u64>,
    far_links: Vec<MarkId>,
    context_numbers: FxHashMap<u128, NonZeroU16>,
    context: Option<(u128, NonZeroU16)>,
}

impl Directory {
    /// Catches up with the system and the hart's context. Returns whether marks that were found
    /// earlier are still good.
    #[inline]
    pub fn refresh<M: Model>(
        &mut self,
        code: &mut Code<M>,
        system: &mut System,
        context: u128,
    ) -> bool {
        let is_full = code.is_full() || self.context_numbers.len() == usize::from(u16::MAX);
        let is_stale = is_full || system.was_flushed || !system.overwritten.is_empty();
        if is_full {
            // The system still guards the frames, which at worst drops a page once for nothing.
            *self = Self::default();
            code.clear();
        }
        if is_stale {
            self.drop_stale(code, system);
        }
        if self.context.is_none_or(|(current, _)| current != context) {
            code.set_context(self.enter_context(context));
        }
        !is_stale
    }

    fn drop_stale<M: Model>(&mut self, code: &mut Code<M>, system: &mut System) {
        system.was_flushed = false;
        for frame in mem::take(&mut system.overwritten) {
            (self.pages).retain(|it, _| it.frame != frame && it.next_frame != Some(frame));
            self.restless_frames.insert(frame);
        }
        for mark in self.far_links.drain(..) {
            code.unlink(mark);
        }
        code.forget_jumps();
    }

    fn enter_context(&mut self, context: u128) -> NonZeroU16 {
        let next = NonZeroU16::MIN.saturating_add(self.context_numbers.len() as u16);
        let number = *self.context_numbers.entry(context).or_insert(next);
        self.context = Some((context, number));
        number
    }

    /// The mapping of an instruction's first and last bytes, if its code can be kept.
    pub fn mapping(&self, system: &System, first: u64, last: u64) -> Option<Mapping> {
        let crosses = page_of(first) != page_of(last);
        Some(Mapping {
            context: self.context?.1,
            page: page_of(first),
            frame: system.code_frame(first)?,
            next_frame: match crosses {
                true => Some(system.code_frame(last)?),
                false => None,
            },
        })
    }

    pub fn find(&self, mapping: &Mapping, address: u64) -> Option<MarkId> {
        self.pages.get(mapping)?.get(address)
    }

    /// The page of a mapping. If it is new, `next_mark` is its first.
    pub fn page(&mut self, mapping: Mapping, next_mark: MarkId) -> &mut Page {
        self.pages.entry(mapping).or_insert_with(|| Page {
            id: next_mark,
            is_restless: self.restless_frames.contains(&mapping.frame),
            marks: FxHashMap::default(),
        })
    }

    pub fn link<M: Model>(&mut self, code: &mut Code<M>, from: MarkId, to: MarkId) {
        if code.link(from, to) && code.mark(from).page != code.mark(to).page {
            self.far_links.push(from);
        }
    }
}

fn offset_of(address: u64) -> u16 {
    (address % PAGE_SIZE) as u16
}

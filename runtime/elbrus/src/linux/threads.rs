//! Threads, each on a hart of its own, and the futexes on which they wait.

use std::ops::Range;

use nml_machine::Service;

use super::memory::map_stack;
use super::{Answer, Call, Errno};
use crate::registers::{self, Stack, THREAD_POINTER};

const CLONE_VM: u64 = 0x100;
const CLONE_THREAD: u64 = 0x1_0000;
const CLONE_SETTLS: u64 = 0x8_0000;
const CLONE_PARENT_SETTID: u64 = 0x10_0000;
const CLONE_CHILD_CLEARTID: u64 = 0x20_0000;
const CLONE_CHILD_SETTID: u64 = 0x100_0000;

const FUTEX_WAIT: u64 = 0;
const FUTEX_WAKE: u64 = 1;
/// The bits of a futex operation that are no options.
const FUTEX_COMMAND: u64 = 0x7f;

/// The room that a new thread has on each stack, beyond the frames that it inherits.
const STACK_ROOM: [(Stack, u64); 2] = [(Stack::PROCEDURE, 4 << 20), (Stack::CHAIN, 1 << 20)];

pub struct Thread {
    /// Threads are dealt to the cores in turn, and stay there.
    pub core: u64,
    /// What is unmapped when it ends.
    pub stacks: Vec<Range<u64>>,
    /// The futex that is cleared and woken when it ends.
    pub cleared_at_exit: Option<u64>,
}

pub struct Waiter {
    thread: usize,
    futex: u64,
    has_timeout: bool,
}

/// The id of the thread on the hart with this number.
pub fn id_of(thread: usize) -> u64 {
    1000 + thread as u64
}

impl Call<'_> {
    /// Starts a thread with a copy of the caller's registers and frames. There is no `fork`.
    pub(super) fn clone(
        &mut self,
        flags: u64,
        stack: u64,
        parent_id: u64,
        child_id: u64,
        thread_pointer: u64,
    ) -> Answer {
        if !flags & (CLONE_VM | CLONE_THREAD) != 0 {
            return Err(Errno::NO_SUCH_CALL);
        }
        let has = |flag: u64| flags & flag != 0;
        let mut stacks = Vec::new();
        let child = self.start_thread(&mut stacks).inspect_err(|_| {
            stacks.drain(..).for_each(|pages| self.unmap(pages));
        })?;
        let hart = self.harts.hart_mut(child);
        if stack != 0 {
            registers::set(hart, "usd_lo", 0, stack);
        }
        if has(CLONE_SETTLS) {
            registers::set_plain(hart, THREAD_POINTER, thread_pointer);
        }
        self.answer(child, Ok(0));
        let thread = Thread {
            core: self.next_core(),
            stacks,
            cleared_at_exit: has(CLONE_CHILD_CLEARTID).then_some(child_id),
        };
        self.process.threads.insert(child, thread);
        self.process.started += 1;
        for (flag, address) in [
            (CLONE_PARENT_SETTID, parent_id),
            (CLONE_CHILD_SETTID, child_id),
        ] {
            if has(flag) {
                // As in Linux, a bad address is ignored.
                self.put_word(address, id_of(child)).unwrap_or(());
            }
        }
        Ok(id_of(child))
    }

    /// Adds a hart that continues as the caller does, and lists the stacks that it maps for it.
    fn start_thread(&mut self, stacks: &mut Vec<Range<u64>>) -> Result<usize, Errno> {
        let parent = self.harts.hart(self.harts.current());
        let space = &mut self.process.space;
        for (stack, room) in STACK_ROOM {
            let used = stack.used(parent);
            let frames = space.read(self.system, used.start, used.end - used.start)?;
            let pages = map_stack(space, self.system, frames.len() as u64 + room)?;
            stacks.push(pages.clone());
            space.write(self.system, pages.start, &frames)?;
        }
        let (saved, pc) = (registers::save(parent), parent.pc());
        let child = self.harts.add(self.next_core(), pc, self.system);
        let child = child.and_then(Result::ok).ok_or(Errno::AGAIN)?;
        let hart = self.harts.hart_mut(child);
        for (name, index, value) in saved {
            registers::set(hart, name, index, value);
        }
        for ((stack, _), pages) in STACK_ROOM.into_iter().zip(stacks) {
            stack.place(hart, pages.clone());
        }
        Ok(child)
    }

    fn next_core(&self) -> u64 {
        self.process.started % self.process.cores
    }

    /// Ends the calling thread. The process ends with its last one, and with the code of its first.
    pub(super) fn exit(&mut self, code: u64) -> Service {
        let number = self.harts.current();
        if number == 0 {
            self.process.exit_code = code;
        }
        let thread = self.process.threads.remove(&number);
        let thread = thread.expect("each hart runs a thread");
        if self.process.threads.is_empty() {
            return Service::Exit(self.process.exit_code);
        }
        thread.stacks.into_iter().for_each(|it| self.unmap(it));
        if let Some(futex) = thread.cleared_at_exit
            && self.put_word(futex, 0).is_ok()
        {
            self.wake(futex, 1);
        }
        self.harts.end();
        self.time_out();
        Service::Done
    }

    pub(super) fn futex(&mut self, futex: u64, operation: u64, value: u64, timeout: u64) -> Answer {
        match operation & FUTEX_COMMAND {
            FUTEX_WAIT | FUTEX_WAKE if !futex.is_multiple_of(4) => Err(Errno::INVALID),
            FUTEX_WAKE => Ok(self.wake(futex, (value as i32).max(1) as usize)),
            FUTEX_WAIT => {
                if self.process.space.read(self.system, futex, 4)? != (value as u32).to_le_bytes() {
                    return Err(Errno::AGAIN);
                }
                self.process.waiters.push(Waiter {
                    thread: self.harts.current(),
                    futex,
                    has_timeout: timeout != 0,
                });
                self.harts.wait();
                Ok(0)
            }
            _ => Err(Errno::NO_SUCH_CALL),
        }
    }

    /// Gives the number of threads that it has woken.
    fn wake(&mut self, futex: u64, most: usize) -> u64 {
        let waiting = self.process.waiters.extract_if(.., |it| it.futex == futex);
        let woken = waiting.take(most).map(|it| self.harts.wake(it.thread));
        woken.count() as u64
    }

    /// There is no clock, so a wait times out only when no thread can run.
    pub(super) fn time_out(&mut self) {
        let waiters = &mut self.process.waiters;
        if !self.harts.has_ready()
            && let Some(position) = waiters.iter().position(|it| it.has_timeout)
        {
            let thread = waiters.remove(position).thread;
            self.harts.wake(thread);
            self.answer(thread, Err(Errno::TIMED_OUT));
        }
    }

    pub(super) fn sched_yield(&mut self) -> Answer {
        self.harts.give_way();
        Ok(0)
    }

    /// All cores count as one node.
    pub(super) fn getcpu(&mut self, core_at: u64, node_at: u64) -> Answer {
        let core = self.process.threads[&self.harts.current()].core;
        for (address, value) in [(core_at, core), (node_at, 0)] {
            if address != 0 {
                self.put_word(address, value)?;
            }
        }
        Ok(0)
    }

    fn put_word(&mut self, address: u64, value: u64) -> Result<(), Errno> {
        (self.process.space).write(self.system, address, &(value as u32).to_le_bytes())
    }
}

//! A Linux process in user mode. It has a console, memory and threads, and no files.

mod memory;
mod space;
mod threads;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use nml_machine::{Console, Harts, Host, LoadError, Machine, Service, Setup, System};

use self::space::{Protection, Space};
use self::threads::{Thread, Waiter};
use crate::registers::{self, Stack};

/// The entry through which 64-bit programs call the kernel.
const ENTRY: u64 = 3;

// The numbers of system calls.
const EXIT: u64 = 1;
const READ: u64 = 3;
const WRITE: u64 = 4;
const GETPID: u64 = 20;
const BRK: u64 = 45;
const MMAP: u64 = 90;
const MUNMAP: u64 = 91;
const CLONE: u64 = 120;
const MPROTECT: u64 = 125;
const SCHED_YIELD: u64 = 158;
const GETTID: u64 = 244;
const FUTEX: u64 = 248;
const EXIT_GROUP: u64 = 300;
const GETCPU: u64 = 327;

/// A longer read or write is cut short, so that the host's work for one instruction is bounded.
const LONGEST_TRANSFER: u64 = 1 << 20;

// The stacks of the first thread.
const DATA_STACK: u64 = 8 << 20;
const PROCEDURE_STACK: u64 = 16 << 20;
const CHAIN_STACK: u64 = 4 << 20;

/// Zeros above the data stack, which read as no arguments and no environment.
const ARGUMENT_BYTES: u64 = 64;

#[derive(Clone, Copy)]
struct Errno(u64);

impl Errno {
    const IO: Self = Self(5);
    const BAD_FILE: Self = Self(9);
    const AGAIN: Self = Self(11);
    const NO_MEMORY: Self = Self(12);
    const FAULT: Self = Self(14);
    const INVALID: Self = Self(22);
    const NO_SUCH_CALL: Self = Self(38);
    const TIMED_OUT: Self = Self(110);
}

type Answer = Result<u64, Errno>;

struct Process {
    space: Space,
    /// From the end of the program to the program break.
    heap: Range<u64>,
    /// By the number of their hart.
    threads: BTreeMap<usize, Thread>,
    /// Those that have waited longest come first.
    waiters: Vec<Waiter>,
    cores: u64,
    /// How many threads have started.
    started: u64,
    /// The code with which the first thread ended.
    exit_code: u64,
}

/// A process that is in a system call.
struct Call<'a> {
    process: &'a mut Process,
    harts: &'a mut Harts,
    system: &'a mut System,
}

/// One thread at the entry point, in user mode and with translation on.
pub fn machine(setup: Setup) -> Result<Machine, LoadError> {
    let ram = setup.system.ram_ranges().next().unwrap_or_default();
    let mut machine = Machine::without_loading(setup.processor, setup.system, setup.program)?;
    let mut space = Space::new(&ram);
    let no_room = |what: &str| LoadError::Board(format!("there is no room for {what}"));

    let mut end = 0;
    for segment in &setup.program.segments {
        let system = machine.system_mut();
        let loaded = Space::pages_of(segment.address, segment.size).and_then(|pages| {
            end = end.max(pages.end);
            space.map(system, pages, Protection::ALL)?;
            space.write(system, segment.address, segment.bytes)
        });
        loaded.map_err(|_| no_room(&format!("the segment at {:#x}", segment.address)))?;
    }
    let [data, procedure, chain] = [DATA_STACK, PROCEDURE_STACK, CHAIN_STACK].map(|size| {
        memory::map_stack(&mut space, machine.system_mut(), size)
            .map_err(|_| no_room("the stacks, which take 28 MiB of RAM"))
    });
    let (data, procedure, chain) = (data?, procedure?, chain?);

    let hart = machine.hart_mut();
    Stack::PROCEDURE.place(hart, procedure.clone());
    Stack::CHAIN.place(hart, chain.clone());
    registers::set_ram(hart, &ram);
    for (name, value) in [
        ("usd_lo", data.end - ARGUMENT_BYTES),
        ("root_ptb", space.root),
        ("mmu_cr", 1),
        ("privileged", 0),
    ] {
        registers::set(hart, name, 0, value);
    }
    let first = Thread {
        core: 0,
        stacks: vec![procedure, chain],
        cleared_at_exit: None,
    };
    machine.set_host(Box::new(Process {
        space,
        heap: end..end,
        threads: BTreeMap::from([(0, first)]),
        waiters: Vec::new(),
        cores: setup.harts as u64,
        started: 1,
        exit_code: 0,
    }));
    Ok(machine)
}

impl Host for Process {
    fn serve(
        &mut self,
        harts: &mut Harts,
        system: &mut System,
        console: &mut Console,
    ) -> io::Result<Service> {
        let thread = harts.current();
        let hart = harts.hart_mut(thread);
        let get = |name| registers::get(hart, name, 0);
        if get("system_call_waits") == 0 || get("system_call_entry") != ENTRY {
            return Ok(Service::Declined);
        }
        let base = get("system_call_base");
        let [number, a, b, c, d, e] =
            std::array::from_fn(|at| registers::get(hart, "R", base + at as u64));
        registers::set(hart, "system_call_waits", 0, 0);

        let mut call = Call {
            process: self,
            harts,
            system,
        };
        let answer = match number {
            EXIT => return Ok(call.exit(a & 0xff)),
            EXIT_GROUP => return Ok(Service::Exit(a & 0xff)),
            READ => call.read(console, a, b, c)?,
            WRITE => call.write(console, a, b, c)?,
            BRK => Ok(call.brk(a)),
            MMAP => call.mmap(a, b, c, d),
            MUNMAP => call.munmap(a, b),
            MPROTECT => call.mprotect(a, b, c),
            CLONE => call.clone(a, b, c, d, e),
            FUTEX => call.futex(a, b, c, d),
            SCHED_YIELD => call.sched_yield(),
            GETCPU => call.getcpu(a, b),
            GETPID => Ok(threads::id_of(0)),
            GETTID => Ok(threads::id_of(thread)),
            _ => Err(Errno::NO_SUCH_CALL),
        };
        call.answer(thread, answer);
        call.time_out();
        Ok(Service::Done)
    }
}

impl Call<'_> {
    /// Gives the result of a thread's last call.
    fn answer(&mut self, thread: usize, answer: Answer) {
        let hart = self.harts.hart_mut(thread);
        let value = answer.unwrap_or_else(|errno| errno.0.wrapping_neg());
        let result = registers::get(hart, "system_call_base", 0);
        registers::set_plain(hart, result, value);
    }

    fn read(&mut self, console: &mut Console, file: u64, at: u64, size: u64) -> io::Result<Answer> {
        let (space, size) = (&self.process.space, size.min(LONGEST_TRANSFER));
        if file as u32 != 0 {
            return Ok(Err(Errno::BAD_FILE));
        } else if let Err(errno) = space.parts(at, size, Protection::DATA) {
            return Ok(Err(errno));
        }
        // A prompt has to show before the wait for its answer.
        console.output.flush()?;
        let mut bytes = vec![0; size as usize];
        let count = console.input.read(&mut bytes).map_err(|_| Errno::IO);
        Ok(count.and_then(|count| {
            space.write(self.system, at, &bytes[..count])?;
            Ok(count as u64)
        }))
    }

    fn write(&self, console: &mut Console, file: u64, at: u64, size: u64) -> io::Result<Answer> {
        let size = size.min(LONGEST_TRANSFER);
        match (file as u32, self.process.space.read(self.system, at, size)) {
            (1, Ok(bytes)) => console.output.write_all(&bytes)?,
            (2, Ok(bytes)) => {
                console.output.flush()?;
                console.errors.write_all(&bytes)?;
            }
            (1 | 2, Err(errno)) => return Ok(Err(errno)),
            _ => return Ok(Err(Errno::BAD_FILE)),
        }
        Ok(Ok(size))
    }
}

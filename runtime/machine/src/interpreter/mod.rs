//! The interpreter: a dispatcher that finds or builds threaded code, runs it, and takes traps.

mod builder;
mod code;
mod directory;
mod handlers;
mod hart;
mod jumps;
mod pairs;

use nml_runtime::{Bus, Configured, Fetched, Hart, Model, Site, Step, Stop};

use self::code::MarkId;
use self::directory::Directory;
use self::hart::{Core, Exit};
use crate::stuck::{self, Location, Spin, Stuck, TrapLog};
use crate::{Engine, Processor, System};

/// About how many handlers may call one another before they return to the dispatcher. Rust does not
/// promise tail calls, and without them each handler holds a stack frame until then.
const LONGEST_CHAIN: u16 = if cfg!(debug_assertions) { 256 } else { 8192 };

/// The engine that runs one hart on threaded code.
pub struct Interpreter<M: Model> {
    core: Core<M>,
    directory: Directory,
    traps: TrapLog<M>,
    /// [`LONGEST_CHAIN`] in instructions, at the most operations that any has had.
    chain: u16,
}

/// How the next instruction can be run.
enum Found<I> {
    Kept(MarkId),
    /// It comes from a device, or from a page whose translation cannot be cached.
    Passing(Fetched<I>),
}

impl<M: Model> Interpreter<M> {
    pub fn new(cpu: M) -> Self {
        Self {
            core: Core::new(cpu),
            directory: Directory::default(),
            traps: TrapLog::default(),
            chain: LONGEST_CHAIN,
        }
    }

    /// Takes an interrupt or runs up to `limit` instructions. `branch` is the mark whose branch led
    /// here, and the result is the one that leads on.
    fn advance(
        &mut self,
        system: &mut System,
        limit: u64,
        mut branch: Option<MarkId>,
    ) -> Result<Option<MarkId>, Stuck> {
        let cpu = &mut self.core.cpu.0;
        let address = cpu.pc();
        system.set_translation_context(cpu.translation_context());
        let found = (cpu.interrupt(system)).and_then(|()| self.find(system, address, &mut branch));
        let exit = match found {
            Ok(Found::Kept(mark)) => {
                if let Some(branch) = branch {
                    self.directory.link(&mut self.core.code, branch, mark);
                }
                self.core.run(system, mark, limit, self.chain)
            }
            Ok(Found::Passing(fetched)) => {
                let site = Site::new(address, &fetched.encoding, M::INFO.instruction_order);
                let mut bus: &mut dyn Bus = system;
                let step = fetched.execute(&mut self.core.cpu.0, &mut bus, site);
                return self.note(site, step).map(|()| None);
            }
            Err(stop) => Exit::Stopped(Site::unfetched(address), stop),
        };
        match exit {
            Exit::Arrived => Ok(None),
            Exit::Branched(mark) => Ok(Some(mark)),
            Exit::Stopped(site, stop) => {
                let step = nml_runtime::recover(&mut self.core.cpu.0, system, site, stop);
                self.note(site, step).map(|()| None)
            }
        }
    }

    fn note(
        &mut self,
        site: Site,
        step: Result<Step<M::Exception>, Stop<M::Exception>>,
    ) -> Result<(), Stuck> {
        self.traps.note(&self.core.cpu.0, site, step)
    }

    #[inline]
    fn refresh(&mut self, system: &mut System, branch: &mut Option<MarkId>) {
        let context = self.core.cpu.0.context();
        if !self.directory.refresh(&mut self.core.code, system, context) {
            *branch = None;
        }
    }

    #[inline]
    fn find(
        &mut self,
        system: &mut System,
        address: u64,
        branch: &mut Option<MarkId>,
    ) -> Result<Found<M::Instruction>, Stop<M::Exception>> {
        self.refresh(system, branch);
        if let Some(mark) = self.core.code.jump_mark(address) {
            return Ok(Found::Kept(mark));
        }
        let mapping = self.directory.mapping(system, address, address);
        let found = match mapping.and_then(|mapping| self.directory.find(&mapping, address)) {
            Some(mark) => Found::Kept(mark),
            None => self.fetch(system, address, branch)?,
        };
        if let Found::Kept(mark) = found {
            self.core.code.remember_jump(mark);
        }
        Ok(found)
    }

    /// Fetches the instruction as a single step would, with the same faults and page walks.
    #[inline(never)]
    fn fetch(
        &mut self,
        system: &mut System,
        address: u64,
        branch: &mut Option<MarkId>,
    ) -> Result<Found<M::Instruction>, Stop<M::Exception>> {
        let fetched = nml_runtime::fetch(&mut self.core.cpu.0, system, address)?;
        // A page walk may have stored to a frame that holds code.
        self.refresh(system, branch);
        let length = fetched.encoding.as_bytes().len() as u64;
        let last = address.wrapping_add(length - 1) & M::INFO.address_mask();
        let Some(mapping) = self.directory.mapping(system, address, last) else {
            return Ok(Found::Passing(fetched));
        };
        let page = self.directory.page(mapping, self.core.code.next_mark());
        let mark = page.get(address).unwrap_or_else(|| {
            let built = builder::build(&mut self.core, system, mapping, page, fetched);
            self.chain = self.chain.min(LONGEST_CHAIN / built.widest);
            built.start
        });
        Ok(Found::Kept(mark))
    }
}

impl<M: Model> Engine for Interpreter<M> {
    fn hart(&self) -> &dyn Hart {
        &self.core.cpu
    }

    fn hart_mut(&mut self) -> &mut dyn Hart {
        &mut self.core.cpu
    }

    fn run(&mut self, system: &mut System, until: u64) -> Result<(), Stuck> {
        let mut branch = None;
        loop {
            let limit = until.saturating_sub(self.core.cpu.0.progress().retired);
            if limit == 0 || system.has_news {
                return Ok(());
            }
            branch = self.advance(system, limit, branch)?;
        }
    }

    fn sibling(
        &self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Result<Box<dyn Engine>, Stop<String>> {
        Configured::<M>(self.core.cpu.0.config().clone()).interpreter(hart_id, pc, system)
    }

    fn spin(&self, system: &System) -> Option<Spin> {
        stuck::find_spin(&self.core.cpu.0, system, &self.traps)
    }

    fn skip(&mut self, instructions: u64) {
        self.core.cpu.0.progress_mut().retired += instructions;
    }

    fn location(&self, system: &System) -> Location {
        stuck::locate(&self.core.cpu.0, system)
    }
}

//! A bare board of our own design: cores that share RAM, and one device.

use nml_machine::{Device, LoadError, Machine, Reply, Setup};

use crate::registers::{self, Stack};

/// The physical address of the device's page.
const DEVICE: u64 = 0xff_0000_0000;

// Its registers.
const CONSOLE: u64 = 0;
const FINISH: u64 = 8;
const CORES: u64 = 16;
const DEVICE_SIZE: u64 = 24;

// The stacks of one core, from the lowest address up.
const DATA_STACK: u64 = 512 << 10;
const PROCEDURE_STACK: u64 = 384 << 10;
const CHAIN_STACK: u64 = 128 << 10;
const STACKS: u64 = DATA_STACK + PROCEDURE_STACK + CHAIN_STACK;

struct Controller {
    cores: u64,
}

impl Device for Controller {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Reply {
        match (offset, self.cores.to_le_bytes().get(..bytes.len())) {
            (CORES, Some(cores)) => bytes.copy_from_slice(cores),
            _ => return Reply::Refused,
        }
        Reply::Done
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Reply {
        let value = nml_runtime::ByteOrder::Little.number(bytes) as u64;
        match offset {
            CONSOLE => Reply::Print(value as u8),
            FINISH => Reply::Exit(value),
            _ => Reply::Refused,
        }
    }
}

/// Every core starts at the entry point, with its stacks below those of the one before it at the
/// top of the first range of RAM.
pub fn machine(mut setup: Setup) -> Result<Machine, LoadError> {
    let cores = setup.harts as u64;
    let ram = setup.system.ram_ranges().next().unwrap_or_default();
    let segments = setup.program.segments.iter();
    let used = segments
        .filter(|it| ram.contains(&it.address))
        .map(|it| it.address.saturating_add(it.size));
    let free = ram.end.saturating_sub(used.max().unwrap_or(ram.start));

    let controller = Box::new(Controller { cores });
    setup
        .system
        .attach(DEVICE..DEVICE + DEVICE_SIZE, controller);
    let machine = Machine::new(setup.processor, setup.system, setup.program)?;
    let mut machine = machine.with_harts(setup.harts)?;
    if free < cores * STACKS {
        let message = format!("the stacks need {cores} MiB of RAM above the program");
        return Err(LoadError::Board(message));
    }
    for core in 0..setup.harts {
        let hart = machine.harts_mut().hart_mut(core);
        let end = ram.end - core as u64 * STACKS;
        let chain = end - CHAIN_STACK;
        let procedure = chain - PROCEDURE_STACK;
        Stack::CHAIN.place(hart, chain..end);
        Stack::PROCEDURE.place(hart, procedure..chain);
        registers::set(hart, "usd_lo", 0, procedure);
        registers::set_ram(hart, &ram);
    }
    Ok(machine)
}

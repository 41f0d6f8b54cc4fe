//! The host-target interface: a console and a way to exit, through two words of RAM.

use std::io;

use nml_runtime::ByteOrder;

use crate::{Console, System};

/// How many instructions a guest has to finish a request that it stores in parts. One that leaves
/// the upper half alone is served this late.
const PATIENCE: u64 = 256;

const WORD: u64 = 8;
const PAYLOAD_BITS: u32 = 48;

// The top 16 bits of a request: a device and a command.
const SYSTEM: u64 = 0x0000;
const PUT_CHARACTER: u64 = 0x0101;

// The system calls and error numbers are those of Linux on RISC-V.
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const BAD_FILE: i64 = -9;
const BAD_ADDRESS: i64 = -14;
const NO_SUCH_CALL: i64 = -38;

/// A longer write is cut short, so that the host's work for one instruction is bounded.
const LONGEST_WRITE: u64 = 1 << 20;

/// What comes of a request that ends the run.
pub(crate) enum Ending {
    Exit(u64),
    /// The arguments of a system call are said to lie at this address, which is not RAM.
    BadArguments(u64),
}

pub(crate) struct Htif {
    tohost: u64,
    fromhost: Option<u64>,
    order: ByteOrder,
    /// A bit for each byte of `tohost` that the current request has stored.
    written: u8,
    /// The instruction count at which a partly stored request is served as it is.
    pub deadline: Option<u64>,
    /// The system calls that wait for `fromhost` to be cleared before they are acknowledged.
    unacknowledged: u64,
    /// The latest request that no device took.
    pub ignored: Option<u64>,
}

impl Htif {
    /// Fails with the address of a word that is not RAM.
    pub fn new(
        system: &mut System,
        tohost: u64,
        fromhost: Option<u64>,
        order: ByteOrder,
    ) -> Result<Self, u64> {
        for address in [tohost].into_iter().chain(fromhost) {
            system.peek(address, WORD).ok_or(address)?;
            system.add_mailbox(address);
        }
        Ok(Self {
            tohost,
            fromhost,
            order,
            written: 0,
            deadline: None,
            unacknowledged: 0,
            ignored: None,
        })
    }

    /// Serves a request that is complete or overdue when `now` instructions have retired.
    pub fn poll(
        &mut self,
        system: &mut System,
        console: &mut Console,
        now: u64,
    ) -> io::Result<Option<Ending>> {
        self.written |= system.take_written(self.tohost);
        let mut ending = None;
        if self.written != 0 {
            let deadline = *self.deadline.get_or_insert(now.saturating_add(PATIENCE));
            if self.written == u8::MAX || now >= deadline {
                (self.written, self.deadline) = (0, None);
                ending = self.serve(system, console)?;
            }
        }
        if let Some(fromhost) = self.fromhost
            && self.unacknowledged > 0
            && self.read(system, fromhost) == Some([0])
        {
            self.unacknowledged -= 1;
            self.write(system, fromhost, 1);
        }
        Ok(ending)
    }

    fn serve(&mut self, system: &mut System, console: &mut Console) -> io::Result<Option<Ending>> {
        let [request] = self.read(system, self.tohost).unwrap_or_default();
        self.write(system, self.tohost, 0);
        let payload = request % (1 << PAYLOAD_BITS);
        match request >> PAYLOAD_BITS {
            SYSTEM if payload % 2 == 1 => return Ok(Some(Ending::Exit(payload / 2))),
            SYSTEM if payload != 0 => return self.system_call(system, console, payload),
            SYSTEM => {}
            PUT_CHARACTER => console.output.write_all(&[payload as u8])?,
            // As on Spike, other devices ignore requests. So does a console with no input.
            _ => self.ignored = Some(request),
        }
        Ok(None)
    }

    fn system_call(
        &mut self,
        system: &mut System,
        console: &mut Console,
        arguments: u64,
    ) -> io::Result<Option<Ending>> {
        let result = match self.read(system, arguments) {
            None => return Ok(Some(Ending::BadArguments(arguments))),
            Some([EXIT, code, _, _]) => return Ok(Some(Ending::Exit(code))),
            Some([WRITE, file, address, size]) => {
                write_file(console, file, system.peek(address, size.min(LONGEST_WRITE)))?
            }
            Some(_) => NO_SUCH_CALL,
        };
        self.write(system, arguments, result as u64);
        self.unacknowledged += 1;
        Ok(None)
    }

    fn read<const N: usize>(&self, system: &System, address: u64) -> Option<[u64; N]> {
        let (words, _) = system.peek(address, N as u64 * WORD)?.as_chunks();
        Some(std::array::from_fn(|index| match self.order {
            ByteOrder::Little => u64::from_le_bytes(words[index]),
            ByteOrder::Big => u64::from_be_bytes(words[index]),
        }))
    }

    fn write(&self, system: &mut System, address: u64, value: u64) {
        let bytes = match self.order {
            ByteOrder::Little => value.to_le_bytes(),
            ByteOrder::Big => value.to_be_bytes(),
        };
        (system.poke(address, &bytes)).expect("the word was read from RAM");
    }
}

/// The result of the `write` call.
fn write_file(console: &mut Console, file: u64, bytes: Option<&[u8]>) -> io::Result<i64> {
    let Some(bytes) = bytes else {
        return Ok(BAD_ADDRESS);
    };
    match file {
        1 => console.output.write_all(bytes)?,
        2 => {
            // The two often go to one terminal, and should keep their order there.
            console.output.flush()?;
            console.errors.write_all(bytes)?;
        }
        _ => return Ok(BAD_FILE),
    }
    Ok(bytes.len() as i64)
}

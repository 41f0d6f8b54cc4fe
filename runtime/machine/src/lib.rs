//! Memory, devices and the interpreter for any generated instruction set.
//!
//! A [`Platform`] gives a [`Processor`]. That, a [`System`] and a program make a [`Machine`]:
//!
//! ```
//! use std::error::Error;
//! use std::io;
//!
//! use nml_asm::Program;
//! use nml_machine::{Console, Machine, Outcome, Platform, System};
//!
//! fn run(platform: &dyn Platform, elf: &[u8]) -> Result<Outcome, Box<dyn Error>> {
//!     let processor = platform.processor("rv64gc").ok_or("not this platform")??;
//!     let system = System::new(&[platform.ram()])?;
//!     let mut machine = Machine::new(&*processor, system, &Program::from_elf(elf)?)?;
//!     let (input, output, errors) = (&mut io::stdin(), &mut io::stdout(), &mut io::stderr());
//!     Ok(machine.run(Some(1_000_000), &mut Console { input, output, errors })?)
//! }
//! ```

mod engine;
mod harts;
mod host;
mod htif;
mod interpreter;
mod machine;
mod platform;
mod stuck;
mod system;

pub use self::engine::{Engine, Processor};
pub use self::harts::{DEFAULT_QUANTUM, Harts, MAX_HARTS};
pub use self::host::{Console, Host, Service};
pub use self::machine::{LoadError, Machine, Outcome};
pub use self::platform::{Plain, Platform, Setup, suggest};
pub use self::stuck::{Location, Spin, Stuck};
pub use self::system::{Device, RamError, Reply, System};

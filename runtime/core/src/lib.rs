//! All that code generated from nML needs at run time.
//!
//! Generated code implements [`Model`] for its `Cpu`, which executes instructions against a
//! [`Bus`]. Tools that serve any instruction set take a [`dyn Isa`](Isa) instead.

pub mod bits;
mod bus;
pub mod codec;
pub mod float;
pub mod grammar;
mod info;
mod isa;
pub mod layout;
pub mod memory;
mod model;
mod operation;
pub mod package;
mod ram;
mod stall;
mod step;
mod storage;
pub mod text;
pub mod wide;

pub use self::bus::{AccessKind, Bus, BusError};
pub use self::codec::{DecodeError, EncodeError, Encoding, Syntax};
pub use self::info::{ByteOrder, Info, RegisterInfo, SettingInfo};
pub use self::isa::{Configured, Erased, Hart, Isa};
pub use self::model::{Halt, Hooks, Model, Progress, Stop};
pub use self::operation::{Operation, OperationVisitor, Phase, Planner, Site, Slot};
pub use self::ram::Ram;
pub use self::stall::Replay;
pub use self::step::{Fetched, Step, fetch, recover};
pub use self::storage::{Register, Sparse, Spill};
pub use self::wide::Wide;

//! The Elbrus model against the answers of outside tools, and its two boards.

mod board;
mod command;
mod encodings;
mod faults;
mod linux;
mod paging;
mod programs;
mod results;
mod stalling;
mod support;

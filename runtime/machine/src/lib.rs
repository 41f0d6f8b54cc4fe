//! Memory, devices and the interpreter for any generated instruction set.

//! The RV32 and RV64 models, generated from the RISC-V specification.

//! The RV32 and RV64 models against the evaluator and the manual.

/// Makes a test for each model of every function named.
macro_rules! for_both_models {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn rv32() {
                super::$test::<nml_riscv::rv32::Cpu>();
            }

            #[test]
            fn rv64() {
                super::$test::<nml_riscv::rv64::Cpu>();
            }
        }
    )*};
}

mod csrs;
mod decoder;
mod floats;
mod hart;
mod memory;
mod steps;
mod traps;

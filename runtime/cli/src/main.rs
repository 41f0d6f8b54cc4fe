//! The `nml` command, for the instruction sets that come with the toolchain.

fn main() -> std::process::ExitCode {
    nml_commands::main(&[&nml_riscv::RiscV, &nml_elbrus::Elbrus])
}

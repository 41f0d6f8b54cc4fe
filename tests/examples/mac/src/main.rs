pub mod mac {
    include!(concat!(env!("OUT_DIR"), "/mac.rs"));
}

fn main() -> std::process::ExitCode {
    nml_commands::main(&[&nml_riscv::Extended::<mac::Cpu>::default()])
}

pub mod tiny {
    include!(concat!(env!("OUT_DIR"), "/tiny.rs"));
}

fn main() -> std::process::ExitCode {
    nml_commands::main(&[&nml_commands::Plain::<tiny::Cpu>::default()])
}

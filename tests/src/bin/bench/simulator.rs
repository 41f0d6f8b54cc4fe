//! Finding each simulator, and its command line.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use nml_tests::binaries;
use nml_tests::process::find_on_path;
use nml_tests::workloads::Variant;

/// A simulator that runs the workloads.
#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    #[value(skip)]
    Nml,
    Spike,
    Qemu,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nml => "nml",
            Self::Spike => "spike",
            Self::Qemu => "qemu",
        }
    }
}

/// A simulator that is installed.
pub struct Simulator {
    kind: Kind,
    path: PathBuf,
}

impl Simulator {
    pub fn find(kind: Kind) -> Option<Self> {
        let path = match kind {
            Kind::Nml => binaries::nml().into(),
            Kind::Spike => match env::var_os("NML_SPIKE") {
                Some(path) => Some(PathBuf::from(path)).filter(|path| path.is_file())?,
                None => find_on_path("spike")?,
            },
            Kind::Qemu => find_on_path("qemu-system-riscv64")?,
        };
        Some(Self { kind, path })
    }

    pub fn name(&self) -> &'static str {
        self.kind.name()
    }

    pub fn command(&self, variant: Variant, program: &Path) -> Command {
        let mut command;
        match self.kind {
            Kind::Nml => {
                command = Command::new(&self.path);
                command.args(["run", "--isa", variant.isa()]);
            }
            Kind::Spike => {
                command = Command::new(&self.path);
                command.arg(format!("--isa={}", variant.isa()));
            }
            Kind::Qemu => {
                let binary = format!("qemu-system-riscv{}", variant.xlen());
                command = Command::new(self.path.with_file_name(binary));
                command.args(["-M", "spike", "-bios", "none", "-nographic"]);
                command.args(["-nic", "none", "-kernel"]);
            }
        }
        command.arg(program);
        command
    }
}

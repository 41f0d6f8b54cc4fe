//! Where MicroTESK's specifications lie, and the options that they need.

use std::path::PathBuf;

use nml_front::Options;
use nml_tests::process::corpus;

pub const NAMES: [&str; 7] = ["cpu", "vliw", "minimips", "x86", "vmem", "riscv", "mips64"];

pub struct Source {
    pub root: PathBuf,
    pub options: Options,
}

impl Source {
    pub fn of(name: &str) -> Self {
        assert!(NAMES.contains(&name));
        let folder = match name {
            "riscv" => corpus("NML_MICROTESK_RISCV", "MicroTESK for RISC-V").join("src/main/arch"),
            "mips64" => corpus("NML_MICROTESK_MIPS64", "MicroTESK for MIPS64")
                .join("microtesk-mips64/src/main/arch"),
            _ => corpus("NML_MICROTESK", "MicroTESK").join("src/main/arch/demo"),
        };
        let (revision, big) = match name {
            "minimips" => (None, Some("BYTE_ORDER")),
            "x86" => (Some("I8086"), Some("INSTRUCTION_ORDER")),
            "riscv" => (Some("RV64FULL"), None),
            "mips64" => (Some("MIPS64_R5"), None),
            _ => (None, None),
        };
        let folder = folder.join(name);
        Self {
            root: folder.join("model").join(name).with_extension("nml"),
            options: Options {
                defines: Vec::from_iter(big.map(|it| (it.into(), "big".into()))),
                revision: revision.map(|it| (folder.join("revisions.xml"), it.into())),
                ..Options::default()
            },
        }
    }
}

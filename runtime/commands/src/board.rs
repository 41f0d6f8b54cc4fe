//! The options that describe a machine and its program, and the machine that they make.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use nml_asm::{Architecture, Program};
use nml_machine::{Machine, Platform, Processor, RamError, System, suggest};

use crate::failure::Failure;
use crate::values;

/// Keeps a file without an end, such as `/dev/zero`, from filling the host's memory.
const LARGEST_FILE: u64 = 1 << 30;

type Choice<'a> = (&'a dyn Platform, Box<dyn Processor>);

#[derive(Args)]
pub struct BoardOptions {
    /// The instruction set, such as rv64gc or rv32imac_zicsr [default: from the ELF header]
    #[arg(long)]
    isa: Option<String>,
    /// Set a `config` value of the specification; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::setting)]
    set: Vec<(String, u64)>,
    /// Where RAM lies, such as 0x1000:64K; may be repeated [default for RISC-V: 0x80000000:2G]
    #[arg(long, value_name = "BASE:SIZE", value_delimiter = ',', value_parser = values::range)]
    memory: Vec<Range<u64>>,
    /// Where a flat image is loaded and starts [default: the start of RAM]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    base: Option<u64>,
    /// The word through which the program prints and exits [default: the symbol `tohost`]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    tohost: Option<u64>,
    /// The word that acknowledges its system calls [default: the symbol `fromhost`]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    fromhost: Option<u64>,
    /// An ELF executable, or a flat image if --isa is given
    program: PathBuf,
}

/// A machine that is ready to run.
pub struct Board {
    pub machine: Machine,
    /// Whether the program has a way to exit.
    pub has_tohost: bool,
}

impl BoardOptions {
    pub fn build(&self, platforms: &[&dyn Platform]) -> Result<Board, Failure> {
        let named = self.isa.as_deref().map(|isa| named(platforms, isa));
        let named = named.transpose()?;
        let file = read(&self.program).map_err(|error| self.in_program(error))?;
        let elf = self.elf(&file)?;
        let (platform, mut processor) = match named {
            Some(choice) => choice,
            None => self.implied(platforms, elf.as_ref().and_then(|elf| elf.architecture))?,
        };
        for (name, value) in &self.set {
            configure(&mut *processor, name, *value).map_err(Failure::usage)?;
        }

        let default_ram = [platform.ram()];
        let ram = match &self.memory[..] {
            [] => &default_ram,
            given => given,
        };
        let system = System::new(ram).map_err(|error| match error {
            RamError::NotPages(_) => Failure::usage(error),
            RamError::Host(..) => Failure::own(error),
        })?;

        let base = self.base.unwrap_or(ram[0].start);
        let mut program = elf.unwrap_or_else(|| Program::flat(&file, base));
        let given = [("tohost", self.tohost), ("fromhost", self.fromhost)];
        let given = given.into_iter().filter_map(|(name, at)| Some((name, at?)));
        program.symbols.splice(..0, given);
        Ok(Board {
            machine: Machine::new(&*processor, system, &program)
                .map_err(|error| self.in_program(error))?,
            has_tohost: program.symbol("tohost").is_some(),
        })
    }

    /// The program, unless it is a flat image.
    fn elf<'a>(&self, file: &'a [u8]) -> Result<Option<Program<'a>>, Failure> {
        if !nml_asm::is_elf(file) {
            return Ok(None);
        }
        if self.base.is_some() {
            let message = "--base is for flat images; an ELF file has its own addresses";
            return Err(Failure::usage(message));
        }
        (Program::from_elf(file).map(Some)).map_err(|error| self.in_program(error))
    }

    /// The processor that the program's header asks for.
    fn implied<'a>(
        &self,
        platforms: &[&'a dyn Platform],
        architecture: Option<Architecture>,
    ) -> Result<Choice<'a>, Failure> {
        let architecture = architecture.ok_or_else(|| {
            self.in_program("this is not an ELF file; to run it as a flat image, give --isa")
        })?;
        (platforms.iter())
            .find_map(|&platform| Some((platform, platform.processor_for(architecture)?)))
            .ok_or_else(|| {
                let known = member_names(platforms).join(", ");
                self.in_program(format_args!(
                    "the program is for {architecture}, but this emulator runs {known}"
                ))
            })
    }

    fn in_program(&self, message: impl std::fmt::Display) -> Failure {
        Failure::in_file(&self.program, message)
    }
}

fn named<'a>(platforms: &[&'a dyn Platform], isa: &str) -> Result<Choice<'a>, Failure> {
    for &platform in platforms {
        if let Some(processor) = platform.processor(isa) {
            let refuse = |error| Failure::usage(format_args!("bad ISA `{isa}`: {error}"));
            return Ok((platform, processor.map_err(refuse)?));
        }
    }
    let names = member_names(platforms);
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let hint = suggest(isa, &names);
    Err(Failure::usage(format_args!("unknown ISA `{isa}`; {hint}")))
}

fn member_names(platforms: &[&dyn Platform]) -> Vec<String> {
    let members = platforms.iter().flat_map(|platform| platform.members());
    members.map(|(name, _)| name).collect()
}

fn configure(processor: &mut dyn Processor, name: &str, value: u64) -> Result<(), String> {
    let info = processor.info();
    let position = info.setting(name).ok_or_else(|| {
        let names: Vec<_> = info.settings.iter().map(|setting| setting.name).collect();
        format!("unknown setting `{name}`; {}", suggest(name, &names))
    })?;
    let largest = u64::MAX >> (u64::BITS - info.settings[position].width);
    if value > largest {
        return Err(format!("`{name}` can be at most {largest}, not {value}"));
    }
    processor.configure(position, value);
    Ok(())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (File::open(path)?.take(LARGEST_FILE + 1)).read_to_end(&mut bytes)?;
    match bytes.len() as u64 {
        0 => Err(io::Error::other("the file is empty")),
        1..=LARGEST_FILE => Ok(bytes),
        _ => Err(io::Error::other("the file is larger than 1 GiB")),
    }
}

//! The options that describe a machine and its program, and the machine that they make.

use std::ops::Range;
use std::path::PathBuf;

use clap::{Args, value_parser};
use nml_asm::{Architecture, Program};
use nml_machine::{
    DEFAULT_QUANTUM, MAX_HARTS, Machine, Platform, RamError, Setup, System, suggest,
};

use crate::failure::{Failure, OWN_ERROR};
use crate::processors::{self, Choice};
use crate::{asm, files, values};

pub const SOURCE_NAME_HINT: &str = "assembly source has to be named `.s` or `.S`";

#[derive(Args)]
pub struct BoardOptions {
    /// The instruction set, such as rv64gc or rv32imac_zicsr [default: from the ELF header; rv64gc for source]
    #[arg(long)]
    isa: Option<String>,
    /// The machine around the processor: htif for RISC-V; linux or bare for e2k [default: the first]
    #[arg(long, value_name = "NAME")]
    board: Option<String>,
    /// The number of cores
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=MAX_HARTS as u64))]
    harts: u64,
    /// How many instructions a hart runs before the next one's turn
    #[arg(long, value_name = "N", default_value_t = DEFAULT_QUANTUM, value_parser = value_parser!(u64).range(1..))]
    quantum: u64,
    /// Set a `config` value of the specification; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::setting)]
    set: Vec<(String, u64)>,
    /// Where RAM lies, such as 0x1000:64K; may be repeated [default for RISC-V: 0x80000000:2G]
    #[arg(long, value_name = "BASE:SIZE", value_delimiter = ',', value_parser = values::range)]
    memory: Vec<Range<u64>>,
    /// Where a flat image or assembly source is loaded [default: as for `nml asm`, or the start of RAM if --memory leaves that out]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    base: Option<u64>,
    /// The word through which the program prints and exits [default: the symbol `tohost`]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    tohost: Option<u64>,
    /// The word that acknowledges its system calls [default: the symbol `fromhost`]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    fromhost: Option<u64>,
    /// An ELF executable, assembly source (.s or .S), or a flat image if --isa is given
    program: PathBuf,
}

/// A machine that is ready to run.
pub struct Board {
    pub machine: Machine,
    /// Whether the program needs the symbol `tohost` to exit, and lacks it.
    pub lacks_tohost: bool,
    /// Whether the program is a flat image that looks like source.
    pub runs_text: bool,
}

impl BoardOptions {
    pub fn build(&self, platforms: &[&dyn Platform]) -> Result<Board, Failure> {
        let named = self
            .isa
            .as_deref()
            .map(|isa| processors::named(platforms, isa));
        let named = named.transpose()?;
        let file = files::read(&self.program).map_err(|error| self.in_program(error))?;
        let is_source = asm::is_source(&self.program);
        let mut elf = if is_source { None } else { self.elf(&file)? };
        let runs_text = !is_source && is_text(&file);
        let (platform, mut processor) = match named {
            Some(choice) => choice,
            None if is_source => processors::first(platforms)?,
            None if runs_text => {
                let message = format_args!("this is not an ELF file; {SOURCE_NAME_HINT}");
                return Err(self.in_program(message));
            }
            None => self.implied(platforms, elf.as_ref().and_then(|elf| elf.architecture))?,
        };
        for (name, value) in &self.set {
            processors::configure(&mut *processor, name, *value).map_err(Failure::usage)?;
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

        let mut dialect = platform.dialect(&*processor);
        let is_left_out =
            !self.memory.is_empty() && !ram.iter().any(|range| range.contains(&dialect.base));
        let default_base = if is_left_out {
            ram[0].start
        } else {
            dialect.base
        };
        let base = self.base.unwrap_or(default_base);
        let assembled;
        if is_source {
            if self.base.is_some() || !self.memory.is_empty() {
                dialect = dialect.placed_at(base);
            }
            let assembler = nml_asm::Assembler::new(&*processor, dialect);
            let executable = asm::assemble(&assembler, &self.program, &file[..]);
            let executable = executable.map_err(|failure| failure.with_code(OWN_ERROR))?;
            if executable.sections.is_empty() {
                return Err(self.in_program("this source has no code to run"));
            }
            assembled = executable.to_elf();
            elf = Some(Program::from_elf(&assembled).map_err(|error| self.in_program(error))?);
        }
        let mut program = elf.unwrap_or_else(|| Program::flat(&file, base));
        let given = [("tohost", self.tohost), ("fromhost", self.fromhost)];
        let given = given.into_iter().filter_map(|(name, at)| Some((name, at?)));
        program.symbols.splice(..0, given);
        let board = self.board(platform)?;
        let machine = platform.machine(Setup {
            board,
            processor: &*processor,
            harts: self.harts as usize,
            system,
            program: &program,
        });
        let mut machine = machine.map_err(|error| self.in_program(error))?;
        machine.harts_mut().set_quantum(self.quantum);
        Ok(Board {
            machine,
            lacks_tohost: board == Setup::HTIF && program.symbol("tohost").is_none(),
            runs_text,
        })
    }

    fn board(&self, platform: &dyn Platform) -> Result<&str, Failure> {
        let known = platform.boards();
        match self.board.as_deref() {
            None => Ok(known[0]),
            Some(name) if known.contains(&name) => Ok(name),
            Some(name) => {
                let hint = suggest(name, known);
                Err(Failure::usage(format_args!(
                    "unknown board `{name}`; {hint}"
                )))
            }
        }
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
        processors::suited(platforms, architecture).map_err(|error| self.in_program(error))
    }

    fn in_program(&self, message: impl std::fmt::Display) -> Failure {
        Failure::in_file(&self.program, message)
    }
}

fn is_text(file: &[u8]) -> bool {
    let is_printed = |it: char| !it.is_control() || it.is_ascii_whitespace();
    str::from_utf8(file).is_ok_and(|text| text.contains('\n') && text.chars().all(is_printed))
}

//! `nml asm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use nml_asm::{Assembler, Executable};
use nml_machine::Platform;

use crate::failure::{BAD_USAGE, Failure, WRONG_INPUT};
use crate::{files, processors, values};

const AFTER_HELP: &str = "\
The exit code is 1 if the source has errors, and 2 for bad usage or a file that cannot be used.

Examples:
  nml asm --isa rv64gc hello.s -o hello.elf
  nml asm --isa rv32i --raw --base 0x1000 boot.s -o boot.bin";

/// Assemble one source file into a program
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    /// The instruction set, such as rv64gc or rv32imac_zicsr
    #[arg(long)]
    isa: String,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write a flat image of memory, not an ELF executable
    #[arg(long)]
    raw: bool,
    /// The address of the first section [default: that of the instruction set, where `nml run` loads a flat image]
    #[arg(long, value_name = "ADDR", value_parser = values::number)]
    base: Option<u64>,
    /// Search this folder for the files of .include and .incbin; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The assembly source
    #[arg(value_name = "IN")]
    input: PathBuf,
}

/// Gives the exit code.
pub fn run(options: &Options, platforms: &[&dyn Platform]) -> Result<u8, Failure> {
    let Options { input, output, .. } = options;
    let (platform, processor) = processors::named(platforms, &options.isa)?;
    let unusable = |path, error: io::Error| Failure::in_file(path, error).with_code(BAD_USAGE);
    let text = files::read(input).map_err(|error| unusable(input, error))?;
    let replaced = output.canonicalize().ok().filter(|path| path.is_file());
    let is_replaced = |path: &Path| replaced.is_some() && path.canonicalize().ok() == replaced;
    if is_replaced(input) {
        return Err(Failure::usage("the output would replace the source"));
    }
    let mut dialect = platform.dialect(&*processor);
    if let Some(base) = options.base {
        dialect = dialect.placed_at(base);
    }
    let mut assembler = Assembler::new(&*processor, dialect);
    options
        .include
        .iter()
        .for_each(|folder| assembler.search(folder));
    let executable = assemble(&assembler, input, text)?;
    if executable.included.iter().any(|path| is_replaced(path)) {
        let message = "the output would replace a file that the source includes";
        return Err(Failure::usage(message));
    }
    let bytes = if options.raw {
        executable.to_raw()
    } else {
        executable.to_elf()
    };
    files::write(output, &bytes, !options.raw).map_err(|error| unusable(output, error))?;
    Ok(0)
}

/// Whether a file is named as assembly source is.
pub fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("s"))
}

/// Assembles a text, and prints its errors.
pub fn assemble(
    assembler: &Assembler,
    path: &Path,
    text: impl Into<Vec<u8>>,
) -> Result<Executable, Failure> {
    let text = text.into();
    if nml_asm::is_elf(&text) {
        return Err(
            Failure::in_file(path, "this is an ELF file, not assembly source").with_code(BAD_USAGE),
        );
    }
    assembler.assemble(path, text).map_err(|errors| {
        for error in &errors {
            // If that fails, there is nowhere left to say so.
            let _ = writeln!(io::stderr(), "{error}");
        }
        Failure::in_file(path, "cannot be assembled").with_code(WRONG_INPUT)
    })
}

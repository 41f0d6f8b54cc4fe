//! `nml disasm`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use nml_asm::{Disassembler, Listing};
use nml_machine::Platform;

use crate::failure::{BAD_USAGE, Failure};
use crate::{files, processors, values};

const AFTER_HELP: &str = "\
Each line has an address, a tab, the bytes, a tab and the text.

Examples:
  nml disasm hello.elf
  nml disasm --isa rv32i --raw --base 0x1000 --no-aliases boot.bin";

/// Print the instructions in a file
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    /// The instruction set, such as rv64gc or rv32imac_zicsr [default: from the ELF header]
    #[arg(long)]
    isa: Option<String>,
    /// Read the file as a flat image of memory
    #[arg(long, requires = "isa")]
    raw: bool,
    /// The address of a flat image [default: where `nml asm` puts one]
    #[arg(long, value_name = "ADDR", value_parser = values::number, requires = "raw")]
    base: Option<u64>,
    /// Print each instruction under its own name
    #[arg(long)]
    no_aliases: bool,
    /// An ELF file of any kind, or a flat image
    file: PathBuf,
}

/// Gives the exit code.
pub fn run(options: &Options, platforms: &[&dyn Platform]) -> Result<u8, Failure> {
    let unusable =
        |error: &dyn Display| Failure::in_file(&options.file, error).with_code(BAD_USAGE);
    let named = options
        .isa
        .as_deref()
        .map(|isa| processors::named(platforms, isa));
    let named = named.transpose()?;
    let file = files::read(&options.file).map_err(|error| unusable(&error))?;
    let listing = match &named {
        Some((platform, processor)) if options.raw => Listing::flat(
            &file,
            options.base.unwrap_or(platform.dialect(&**processor).base),
        ),
        _ if nml_asm::is_elf(&file) => {
            Listing::from_elf(&file).map_err(|error| unusable(&error))?
        }
        _ => {
            return Err(unusable(
                &"this is not an ELF file; to read it as a flat image, give --raw and --isa",
            ));
        }
    };
    let (_, processor) = match (named, listing.architecture) {
        (Some(choice), _) => choice,
        (None, Some(architecture)) => {
            processors::suited(platforms, architecture).map_err(|error| unusable(&error))?
        }
        (None, None) => processors::first(platforms)?,
    };
    let disassembler = Disassembler {
        isa: &*processor,
        uses_aliases: !options.no_aliases,
    };
    let mut out = io::stdout().lock();
    let written = disassembler
        .write(&listing, &mut out)
        .and_then(|()| out.flush());
    written.map_err(|error| Failure::output(error).with_code(BAD_USAGE))?;
    Ok(0)
}

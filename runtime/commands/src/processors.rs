//! Choosing an instruction set among those of the platforms.

use nml_asm::Architecture;
use nml_machine::{Platform, Processor, suggest};

use crate::failure::Failure;

pub type Choice<'a> = (&'a dyn Platform, Box<dyn Processor>);

/// The first member of the first platform.
pub fn first<'a>(platforms: &[&'a dyn Platform]) -> Result<Choice<'a>, Failure> {
    let first =
        |&platform: &&'a dyn Platform| Some((platform, platform.members().into_iter().next()?.1));
    (platforms.iter().find_map(first)).ok_or_else(|| Failure::usage("there is no instruction set"))
}

/// The processor that a file's header asks for.
pub fn suited<'a>(
    platforms: &[&'a dyn Platform],
    architecture: Architecture,
) -> Result<Choice<'a>, String> {
    (platforms.iter())
        .find_map(|&platform| Some((platform, platform.processor_for(architecture)?)))
        .ok_or_else(|| {
            let known = member_names(platforms).join(", ");
            format!("the program is for {architecture}, but this emulator runs {known}")
        })
}

pub fn named<'a>(platforms: &[&'a dyn Platform], isa: &str) -> Result<Choice<'a>, Failure> {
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

pub fn configure(processor: &mut dyn Processor, name: &str, value: u64) -> Result<(), String> {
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

//! Whole programs, against their output under qemu-e2k.

use std::fs;

use nml_asm::{Program, Segment};
use nml_machine::{Machine, Outcome};

use crate::stalling;
use crate::support::*;

/// It runs in full only from its image. Elsewhere it makes `FEW_TURNS`, not 300 million.
const SPEED: &str = "90_speed";
const FEW_TURNS: u64 = 3000;

fn names() -> Vec<String> {
    let files = fs::read_dir(data_path("programs")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let names = Vec::from_iter(files.filter_map(|it| it.strip_suffix(".s").map(String::from)));
    assert_eq!(names.len(), 14);
    names
}

fn file(name: &str, kind: &str) -> String {
    data(&format!("programs/{name}.{kind}"))
}

fn answer(name: &str) -> (Outcome, String) {
    let code = file(name, "exit").trim().parse().unwrap();
    (Outcome::Exited(code), file(name, "stdout"))
}

fn from_image(name: &str) -> Machine {
    let (mut entry, mut sections) = (0, Vec::<(u64, Vec<u8>)>::new());
    for line in file(name, "image").lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["entry", address] => entry = number(address),
            ["section", _, base, size] => {
                sections.push((number(base), vec![0; number(size) as usize]))
            }
            [address, digits] => {
                let (base, contents) = sections.last_mut().unwrap();
                let start = (number(address) - *base) as usize;
                contents[start..][..digits.len() / 2].copy_from_slice(&bytes(digits));
            }
            _ => panic!("{line}"),
        }
    }
    let segments = sections.iter().map(|(address, bytes)| Segment {
        address: *address,
        bytes,
        size: bytes.len() as u64,
    });
    let program = Program {
        segments: segments.collect(),
        ..Program::flat(&[], entry)
    };
    machine_for(&program, "linux", 1)
}

/// The machine, and how it has to end.
fn from_source(name: &str) -> (Machine, (Outcome, String)) {
    let text = file(name, "s");
    if name != SPEED {
        return (machine(&text, "linux", 1), answer(name));
    }
    let text = text.replace("300000000", &FEW_TURNS.to_string());
    let turns = (1..=FEW_TURNS).rev();
    let (sum, mix) = turns.fold((1, 0), |(sum, mix), turn| (sum + turn, mix ^ sum));
    let output = format!("{sum:016x}\n{mix:016x}\n");
    (machine(&text, "linux", 1), (Outcome::Exited(0), output))
}

#[test]
fn the_vendor_s_images_run() {
    for name in names() {
        let found = run_for(&mut from_image(&name), b"", 1_000_000_000);
        assert_eq!(found, answer(&name), "{name}");
    }
}

#[test]
fn the_sources_assemble_and_run() {
    for name in names() {
        let (mut machine, answer) = from_source(&name);
        assert_eq!(run(&mut machine), answer, "{name}");
    }
}

#[test]
fn a_bus_that_stalls_changes_nothing() {
    for name in names() {
        let (mut machine, answer) = from_source(&name);
        stalling::install(&mut machine);
        assert_eq!(run(&mut machine), answer, "{name}");
    }
}

#[test]
fn locked_updates_survive_any_quantum() {
    for quantum in [1, 3, 7] {
        let mut machine = from_image("13_threads");
        machine.harts_mut().set_quantum(quantum);
        assert_eq!(run(&mut machine), answer("13_threads"), "{quantum}");
    }
}

#[test]
fn the_benchmark_kernel_assembles_and_runs() {
    let text = data("kernel.s").replace("100000", "10");
    assert_eq!(run(&mut machine(&text, "linux", 1)).0, Outcome::Exited(0));
}

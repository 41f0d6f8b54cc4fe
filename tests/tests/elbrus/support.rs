//! What the tests share: the data, the assembler, and running a program to its end.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use nml_asm::{Assembler, Dialect, Executable, Program};
use nml_elbrus::Elbrus;
use nml_elbrus::e2k::Cpu;
use nml_machine::{Console, Machine, Outcome, Platform, Processor, Setup, System};
use nml_runtime::{Hart, Model};
use nml_tests::binaries::workspace;

/// No test program runs longer, unless it says so.
const LIMIT: u64 = 50_000_000;

pub static PROCESSOR: LazyLock<Box<dyn Processor>> = LazyLock::new(|| Elbrus.members().remove(0).1);

pub fn data_path(name: &str) -> PathBuf {
    workspace().join("tests/elbrus").join(name)
}

pub fn data(name: &str) -> String {
    fs::read_to_string(data_path(name)).unwrap()
}

/// The cells of a row, by the names of their columns.
pub type Row = BTreeMap<String, String>;

pub fn rows(name: &str) -> Vec<Row> {
    let text = data(name);
    let cells = |line: &str| Vec::from_iter(line.split('\t').map(String::from));
    let mut lines = text.lines().map(cells);
    let names = lines.next().unwrap();
    (lines.map(|cells| names.iter().cloned().zip(cells).collect())).collect()
}

pub fn number(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap()
}

pub fn bytes(digits: &str) -> Vec<u8> {
    let pairs = (0..digits.len()).step_by(2);
    pairs.map(|at| number(&digits[at..at + 2]) as u8).collect()
}

/// Panics with the first few of the complaints, if there are any.
#[track_caller]
pub fn assert_none(complaints: impl IntoIterator<Item = String>) {
    let all = Vec::from_iter(complaints);
    let first = all[..all.len().min(12)].join("\n");
    assert!(all.is_empty(), "{} are wrong:\n{first}", all.len());
}

pub fn assembler() -> Assembler<'static> {
    let dialect: Dialect = Elbrus.dialect(&**PROCESSOR);
    Assembler::new(&**PROCESSOR, dialect)
}

/// A program with this text, or the messages about it.
pub fn try_assemble(assembler: &Assembler, text: &str) -> Result<Executable, String> {
    let assembled = assembler.assemble("test.s", format!(".ignore ld_st_style\n{text}\n"));
    assembled.map_err(|errors| String::from_iter(errors.iter().map(|it| it.message.as_str())))
}

pub fn machine_for(program: &Program, board: &str, harts: usize) -> Machine {
    let machine = Elbrus.machine(Setup {
        board,
        processor: &**PROCESSOR,
        harts,
        system: System::new(&[Elbrus.ram()]).unwrap(),
        program,
    });
    machine.unwrap()
}

#[track_caller]
pub fn machine(text: &str, board: &str, harts: usize) -> Machine {
    let elf = try_assemble(&assembler(), text).unwrap().to_elf();
    machine_for(&Program::from_elf(&elf).unwrap(), board, harts)
}

/// The outcome, and all that was printed.
pub fn run_for(machine: &mut Machine, mut input: &[u8], limit: u64) -> (Outcome, String) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let mut console = Console {
        input: &mut input,
        output: &mut output,
        errors: &mut errors,
    };
    let outcome = machine.run(Some(limit), &mut console).unwrap();
    (
        outcome,
        String::from_utf8([output, errors].concat()).unwrap(),
    )
}

pub fn run(machine: &mut Machine) -> (Outcome, String) {
    run_for(machine, b"", LIMIT)
}

/// Why a program is stuck.
#[track_caller]
pub fn cause(machine: &mut Machine) -> String {
    match run(machine).0 {
        Outcome::Stuck(stuck) => stuck.cause.replace("unhandled exception: ", ""),
        other => panic!("the program ended with {other:?}"),
    }
}

/// Ends a program on the bare board.
pub const FINISH: &str = "{ std,2 0, 0xff00000008, %dg31, mas = 1 }";

/// The first registers of the window, after a text has run to its end on the bare board.
#[track_caller]
pub fn registers_after<const N: usize>(text: &str) -> [u64; N] {
    window_after(&mut machine(&format!("{text}\n{FINISH}"), "bare", 1))
}

#[track_caller]
pub fn window_after<const N: usize>(machine: &mut Machine) -> [u64; N] {
    assert_eq!(run(machine).0, Outcome::Exited(0));
    std::array::from_fn(|index| get(machine.hart(), "R", index as u64))
}

pub fn get(hart: &dyn Hart, name: &str, index: u64) -> u64 {
    let register = hart.register(Cpu::INFO.register(name).unwrap());
    register.unwrap().get(index, 0)
}

pub fn set(hart: &mut dyn Hart, name: &str, index: u64, value: u64) {
    let register = hart.register_mut(Cpu::INFO.register(name).unwrap());
    register.unwrap().set(index, 0, value);
}

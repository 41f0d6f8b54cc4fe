//! What single instructions compute, against qemu-e2k and against the evaluator.

use std::collections::BTreeMap;

use nml_elbrus::e2k::Cpu;
use nml_machine::System;
use nml_runtime::{Hart, Step, Stop};
use nml_tests::binaries::workspace;
use nml_tests::differential::{Reference, check_encodings};
use rand::RngExt;
use serde_json::Value;

use crate::support::*;

const CODE: u64 = 0x2_0000;
const DATA: u64 = 0x400_0000;
const GLOBALS: u64 = 224;

/// A core with a little RAM, on which one instruction after another runs.
struct Bench {
    system: System,
    hart: Box<dyn Hart>,
}

impl Bench {
    fn new() -> Self {
        let mut system = System::new(&[CODE..CODE + 4096, DATA..DATA + 4096]).unwrap();
        let mut hart = PROCESSOR.hart(0, CODE, &mut system).unwrap();
        for (name, value) in [
            ("wsz", 32),
            ("rbs", 16),
            ("rsz", 7),
            ("ram_start", DATA),
            ("ram_end", DATA + 4096),
        ] {
            set(&mut *hart, name, 0, value);
        }
        Self { system, hart }
    }

    fn step(&mut self, image: &[u8]) -> Result<Step<String>, Stop<String>> {
        self.system.poke(CODE, image).unwrap();
        self.hart.set_pc(CODE);
        self.hart.step(&mut self.system)
    }

    /// The element of `R` with a name such as `b5`.
    fn index(&self, name: &str) -> u64 {
        let number: u64 = name[1..].parse().unwrap();
        match &name[..1] {
            "r" => number,
            "g" => GLOBALS + number,
            _ => 32 + (number + 2 * get(&*self.hart, "rcur", 0)) % 16,
        }
    }

    fn put(&mut self, name: &str, digits: &str) {
        if name == "mem" {
            self.system.poke(DATA, &bytes(digits)).unwrap();
        } else if let Some(predicate) = name.strip_prefix("pred") {
            let low = 2 * predicate.parse::<u32>().unwrap();
            let others = get(&*self.hart, "PREDICATES", 0) & !(3 << low);
            set(
                &mut *self.hart,
                "PREDICATES",
                0,
                others | number(digits) << low,
            );
        } else {
            let index = self.index(name);
            set(&mut *self.hart, "R", index, number(digits));
        }
    }

    /// The registers with their tags, the predicates and the memory.
    fn state(&self) -> (Vec<[u64; 2]>, u64, Vec<u8>) {
        let register = |index| ["R", "TAGS"].map(|name| get(&*self.hart, name, index));
        let memory = self.system.peek(DATA, 4096).unwrap().to_vec();
        let predicates = get(&*self.hart, "PREDICATES", 0);
        (
            (0..GLOBALS + 32).map(register).collect(),
            predicates,
            memory,
        )
    }
}

fn check_vectors(rows: &[Row], answer: &str) {
    let (mut bench, assembler, mut images) = (Bench::new(), assembler(), BTreeMap::new());
    assert_none(rows.iter().filter_map(|row| {
        let is_compare = row["op"].starts_with("cmp");
        let mut operands = Vec::new();
        for (column, register) in [
            ("a", "r1"),
            ("b", "r2"),
            ("c", "r3"),
            ("", "r0"),
            ("pred", "pred1"),
        ] {
            match row.get(column).map_or("a5a5a5a55a5a5a5a", String::as_str) {
                "-" => continue,
                digits => bench.put(register, digits),
            }
            operands.push(if is_compare && column.is_empty() {
                "pred0"
            } else {
                register
            });
        }
        let text = format!("{} %{}", row["op"], operands.join(", %"));
        let assemble = |text: &String| try_assemble(&assembler, text).expect(text).to_raw();
        set(&mut *bench.hart, "dbl", 0, u64::from(row["dbl"] == "1"));
        let found = match bench.step(images.entry(text).or_insert_with_key(assemble)) {
            Ok(_) if is_compare => format!("{:x}", get(&*bench.hart, "PREDICATES", 0) & 3),
            Ok(_) => format!("{:x}", get(&*bench.hart, "R", 0)),
            Err(Stop::Exception(cause)) if cause.starts_with("a division") => "trap".into(),
            Err(stop) => stop.to_string(),
        };
        (found != row[answer]).then(|| format!("{row:?} gives {found}"))
    }));
}

#[test]
fn each_operation_gives_the_result_of_qemu() {
    let rows = rows("alu.tsv");
    assert_eq!(rows.len(), 13_990);
    check_vectors(&rows, "result");
}

#[test]
fn where_qemu_differs_from_the_chips_the_chips_are_followed() {
    let rows = rows("disputed.tsv");
    assert_eq!(rows.len(), 116);
    check_vectors(&rows, "documented");
}

fn bundles() -> Vec<Value> {
    let text = data("bundles.jsonl");
    let cases = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));
    assert_eq!(cases.len(), 1345);
    cases
}

fn image_of(case: &Value) -> Vec<u8> {
    bytes(case["hex"].as_str().unwrap())
}

#[test]
fn operations_in_one_instruction_act_together_as_in_qemu() {
    let (mut bench, mut wanted) = (Bench::new(), Bench::new());
    assert_none(bundles().iter().filter_map(|case| {
        for (bench, columns) in [(&mut bench, &["in"][..]), (&mut wanted, &["in", "out"])] {
            for name in ["dbl", "rcur"] {
                set(&mut *bench.hart, name, 0, case[name].as_u64().unwrap());
            }
            for (name, digits) in columns.iter().flat_map(|it| case[it].as_object().unwrap()) {
                bench.put(name, digits.as_str().unwrap());
            }
        }
        let image = image_of(case);
        let next = CODE
            + if case["taken"] == 1 {
                256
            } else {
                image.len() as u64
            };
        let step = bench.step(&image);
        let is_right =
            step == Ok(Step::Retired) && bench.hart.pc() == next && bench.state() == wanted.state();
        (!is_right).then(|| {
            (bench, wanted) = (Bench::new(), Bench::new());
            format!("{case} ends with {step:?}")
        })
    }));
}

#[test]
fn generated_code_agrees_with_the_evaluator() {
    let reference = Reference::load(&workspace().join("specs/elbrus.nml"), &[]);
    let mut images = Vec::from_iter(bundles().iter().map(image_of));
    let others = rows("encodings.tsv");
    images.extend(others.iter().step_by(5).map(|row| bytes(&row["hex"])));
    // A wholly random state nearly always faults at once.
    let observations = check_encodings::<Cpu>(&reference, &images, 1, |state, random| {
        let pc = state.get("PC", 0) & 0xff_ffff_fff8;
        let predicates = state.get("PREDICATES", 0) & 0x5555_5555_5555_555f;
        let rotation = random.random_range(0..8);
        for (name, value) in [
            ("PC", pc),
            ("PREDICATES", predicates),
            ("wsz", 100),
            ("inherited", 0),
            ("rbs", 16),
            ("rsz", 63),
            ("rcur", rotation),
            ("mmu_cr", 0),
            ("system_call_waits", 0),
            ("psp_hi", 0x10_0000_1000),
            ("pcsp_hi", 0x10_0000_1000),
        ] {
            state.set(name, 0, value);
        }
        for index in 0..258 {
            if random.random_ratio(9, 10) {
                state.set("TAGS", index, 0);
            }
        }
    });
    let retired = observations
        .iter()
        .filter(|it| it.outcome == Ok(Step::Retired));
    assert!(retired.count() > images.len() / 2);
}

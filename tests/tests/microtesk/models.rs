//! Tests of the models that `main.rs` generates, which it runs in a workspace with those.

mod sources;

use nml_tests::differential::{Reference, check_encodings, check_round_trips};

use self::sources::Source;

const CASES_PER_FORM: usize = 40;

/// For each model: the forms that have no encoding, of which the compiler warns.
macro_rules! random_instructions {
    ($($model:ident: $unencodable:expr;)*) => {$(
        #[test]
        fn $model() {
            let Source { root, options } = Source::of(stringify!($model));
            let reference = Reference::load_with(&root, &options);
            let trips = check_round_trips::<$model::Cpu>(&reference, CASES_PER_FORM);
            let unencodable: &[&str] = &$unencodable;
            assert_eq!(trips.unencodable, unencodable);
            let some: Vec<_> = trips.encodings.iter().step_by(4).cloned().collect();
            check_encodings::<$model::Cpu>(&reference, &some, 1, |_, _| {});
            println!(
                "{}: {} forms, {} round trips, {} to an earlier form, {} steps",
                stringify!($model),
                reference.form_names().len(),
                trips.encodings.len(),
                trips.shadowed,
                some.len(),
            );
        }
    )*};
}

random_instructions! {
    cpu: ["J"];
    vliw: [];
    minimips: [];
    x86: ["push_r16", "inc_r16", "dec_r16"];
    vmem: [];
    riscv: [];
    mips64: [];
}

/// Runs a program from address 0 to its end, and gives the bytes that it leaves at 0x120.
macro_rules! run {
    ($model:ident, $program:expr) => {{
        use $model::{Config, Cpu, Model, Ram};
        let (program, mut ram) = ($program, Ram::default());
        ram.set(0, &program);
        let mut cpu = Cpu::new(Config::default(), 0, 0, &mut ram).unwrap();
        for _ in 0..200 {
            if cpu.pc() != program.len() as u64 {
                assert_eq!(cpu.step(&mut ram), Ok($model::runtime::Step::Retired));
            }
        }
        assert_eq!(cpu.pc(), program.len() as u64);
        let mut left = [[0; 4]; 3];
        ram.get(0x120, left.as_flattened_mut());
        left
    }};
}

/// Each program stores the words from 10 down to 1 at 0x100, loads them, and stores their sum.
const LAST_WORDS: [u32; 3] = [2, 1, 55];

/// Both delay slots do a part of the work.
const MIPS_PROGRAM: [u32; 12] = [
    0x2401_0100, //       addiu $1, $0, 0x100
    0x2402_000a, //       addiu $2, $0, 10
    0xac22_0000, // fill: sw    $2, 0($1)
    0x2442_ffff, //       addiu $2, $2, -1
    0x1440_fffd, //       bne   $2, $0, fill
    0x2421_0004, //       addiu $1, $1, 4
    0x2404_0100, //       addiu $4, $0, 0x100
    0x8c85_0000, // sum:  lw    $5, 0($4)
    0x2484_0004, //       addiu $4, $4, 4
    0x1481_fffd, //       bne   $4, $1, sum
    0x0065_1821, //       addu  $3, $3, $5
    0xac23_0000, //       sw    $3, 0($1)
];

#[test]
fn a_loop_on_big_endian_minimips() {
    let left = run!(minimips, MIPS_PROGRAM.map(u32::to_be_bytes).concat());
    assert_eq!(left.map(u32::from_be_bytes), LAST_WORDS);
}

#[test]
fn a_loop_on_mips64() {
    // This model departs from the manual: its `addiu` has the two registers the other way round,
    // and its branches count from themselves rather than from their delay slots.
    let program = MIPS_PROGRAM.map(|word| match word >> 26 {
        0b001001 => word & 0xfc00_ffff | (word >> 16 & 31) << 21 | (word >> 21 & 31) << 16,
        0b000101 => word + 1,
        _ => word,
    });
    let left = run!(mips64, program.map(u32::to_le_bytes).concat());
    assert_eq!(left.map(u32::from_le_bytes), LAST_WORDS);
}

#[test]
fn a_loop_with_both_roots_of_riscv() {
    let program: [&[u8]; 12] = [
        b"\x93\x00\x00\x10", //       li     x1, 0x100
        b"\x29\x41",         //       c.li   x2, 10
        b"\x23\xa0\x20\x00", // fill: sw     x2, 0(x1)
        b"\x7d\x11",         //       c.addi x2, -1
        b"\x91\x00",         //       c.addi x1, 4
        b"\xe3\x1c\x01\xfe", //       bnez   x2, fill
        b"\x13\x02\x00\x10", //       li     x4, 0x100
        b"\x83\x22\x02\x00", // sum:  lw     x5, 0(x4)
        b"\x11\x02",         //       c.addi x4, 4
        b"\x96\x91",         //       c.add  x3, x5
        b"\xe3\x6c\x12\xfe", //       bltu   x4, x1, sum
        b"\x23\xa0\x30\x00", //       sw     x3, 0(x1)
    ];
    assert_eq!(
        run!(riscv, program.concat()).map(u32::from_le_bytes),
        LAST_WORDS
    );
}

#[test]
fn x86_decodes_real_bytes() {
    for (bytes, text) in [
        (&b"\x8a\xe3"[..], "mov AH, BL"),
        (b"\x03\xc1", "add AX, CX"),
        (b"\x81\xc3\x34\x12", "add BX, 4660"),
        (b"\x26\x8b\x47\x05", "mov AX, ES:5[BX]"),
        (b"\x3e\x88\x0e\x00\x01", "mov DS:[256], CL"),
    ] {
        let (instruction, length) =
            x86::Instruction::decode(&[bytes, &[0xff; 4]].concat()).unwrap();
        assert_eq!((&*instruction.to_string(), length), (text, bytes.len()));
    }
}

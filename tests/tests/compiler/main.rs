//! The compiler on the small specifications in `specs`, which the build script compiles.

use std::path::Path;

use nml_tests::differential::{Reference, check_every_word, check_round_trips, check_steps};

fn reference(name: &str, defines: &[(&str, u32)]) -> Reference {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("specs");
    Reference::load(&folder.join(name).with_extension("nml"), defines)
}

/// For each model: a module with its code, and a test with this many cases for each form.
macro_rules! models {
    ($($model:ident: $spec:ident $(-D $name:ident = $value:literal)?, $cases:literal;)*) => {$(
        pub mod $model {
            //! A generated model.

            include!(concat!(env!("OUT_DIR"), "/", stringify!($model), ".rs"));
        }

        #[test]
        fn $model() {
            let reference = reference(stringify!($spec), &[$((stringify!($name), $value))?]);
            check_steps::<$model::Cpu>(&reference, $cases, |_, _| {});
        }
    )*};
}

models! {
    bundles: bundles, 150;
    control: control, 50;
    dialect: dialect, 100;
    empty: empty, 10;
    floats: floats, 20;
    images_big: images -D BIG = 1, 20;
    images_little: images -D BIG = 0, 20;
    locations: locations, 100;
    long_images_big: long_images -D BIG = 1, 20;
    long_images_little: long_images -D BIG = 0, 20;
    names: names, 50;
    wide: wide, 3000;
    operators_1: operators -D WIDTH = 1, 12;
    operators_2: operators -D WIDTH = 2, 12;
    operators_7: operators -D WIDTH = 7, 12;
    operators_8: operators -D WIDTH = 8, 12;
    operators_13: operators -D WIDTH = 13, 12;
    operators_33: operators -D WIDTH = 33, 12;
    operators_64: operators -D WIDTH = 64, 12;
    operators_65: operators -D WIDTH = 65, 12;
    operators_128: operators -D WIDTH = 128, 12;
    operators_129: operators -D WIDTH = 129, 12;
    operators_200: operators -D WIDTH = 200, 12;
    operators_256: operators -D WIDTH = 256, 12;
}

#[test]
fn every_word_decodes_to_the_first_form_that_encodes_to_it() {
    let little = check_every_word::<images_little::Cpu>(&reference("images", &[("BIG", 0)]));
    let big = check_every_word::<images_big::Cpu>(&reference("images", &[("BIG", 1)]));
    assert_eq!([little, big], [21_729; 2]);
}

#[test]
fn a_counter_of_words_takes_a_branch_after_its_delay_slot() {
    use dialect::{Config, Cpu, Model, Ram};

    let program: [u16; 6] = [
        0x8002, 3,      //       set    a0, 3
        0x010f, // loop: add    a0, zero, -1
        0x117f, //       branch a0, loop
        0x0185, //       add    a1, zero, 5
        0x0270, //       add    a2, pc, 0
    ];
    let mut ram = Ram::default();
    ram.set(0x100, &program.map(u16::to_be_bytes).concat());
    let mut cpu = Cpu::new(Config::default(), 0, 0x100, &mut ram).unwrap();
    for _ in 0..11 {
        cpu.step(&mut ram).unwrap();
    }
    assert_eq!((cpu.pc(), &cpu.r[2..5]), (0x10c, &[0, 15, 0x85][..]));
}

#[test]
fn instructions_in_the_dialect_survive_encoding_and_decoding() {
    let reference = reference("dialect", &[]);
    let trips = check_round_trips::<dialect::Cpu>(&reference, 200);
    assert_eq!((trips.shadowed, trips.unencodable), (0, Vec::new()));
}

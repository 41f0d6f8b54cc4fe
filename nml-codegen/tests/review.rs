//! Warnings, summaries, differences and the reference, as `nmlc` gives them.

use std::fs;
use std::path::Path;
use std::process::Command;

use nml_codegen::Build;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::tempdir;

const CORE: &str = r#"
type Word = card(16)
reg PC[Word]
reg R[4, Word]
var sum[Word]

mode Register(i: card(2)) = R[i]
  syntax = format("r%d", i)
  image  = format("%2s", i)

function twice(value: Word) -> Word { let half = value; return half + half; }

/// Adds <b>two</b> registers.
op add(target: Register, source: Register)
  syntax = format("add %s, %s", target.syntax, source.syntax)
  image  = format("0001 %s %s", target.image, source.image)
  action = { sum = target + source; target = sum; }

op double(target: Register)
  guard  = target.i != 0
  syntax = format("double %s", target.syntax)
  image  = format("0010 %s 00", target.image)
  action = { target = twice(target); }

op Operation = add | double

op instruction(operation: Operation)
  syntax = operation.syntax
  image  = operation.image
  action = { PC = PC + 1; operation.action; }
"#;

/// Runs `nmlc` in a folder that has these texts as `0.nml`, `1.nml` and so on.
fn nmlc(arguments: &str, texts: &[&str]) -> (i32, String, String) {
    let folder = tempdir().unwrap();
    for (number, text) in texts.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.nml")), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_nmlc"));
    let output = command
        .current_dir(&folder)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let page = fs::read_to_string(folder.path().join("index.html"));
    (
        output.status.code().unwrap(),
        page.unwrap_or(stdout),
        stderr,
    )
}

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(CORE.into(), |text: String, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

/// The core with one more instruction, which comes last.
fn with_op(attributes: &str) -> String {
    format!("{CORE}op extra{attributes}\nop Operation |= extra\n")
}

fn check_warning(text: &str, parts: &[&str]) {
    let (code, _, warnings) = nmlc("check 0.nml", &[text]);
    assert_eq!(
        (code, warnings.matches("warning:").count()),
        (0, 1),
        "{warnings}"
    );
    assert!(
        parts.iter().all(|part| warnings.contains(part)),
        "{warnings}"
    );
    assert_eq!(nmlc("check 0.nml --deny-warnings", &[text]).0, 1);
}

fn check_diff(new: &str, code: i32, expected: &str) {
    let (found, changes, _) = nmlc("diff 0.nml 1.nml", &[CORE, new]);
    assert_eq!((found, &*changes), (code, expected));
}

#[test]
fn a_sound_specification_has_no_warnings() {
    let in_the_gap = with_op(r#"() syntax = "extra" image = "0010 0000""#);
    for text in [CORE, &in_the_gap] {
        assert_eq!(
            nmlc("check 0.nml --deny-warnings", &[text]),
            (0, String::new(), String::new())
        );
    }
}

#[test]
fn an_overlap_has_a_witness() {
    let text =
        with_op(r#"(n: card(3)) syntax = format("extra %d", n) image = format("0010 1 %3s", n)"#);
    check_warning(
        &text,
        &[
            "`extra` and `double` can have the same encoding",
            "both match 0x28",
        ],
    );
}

#[test]
fn an_instruction_that_others_hide_together_is_reported() {
    let gap = "op gap() syntax = \"gap\" image = \"0010 0000\"\nop Operation |= gap\n";
    let hidden =
        r#"op extra(n: card(2)) syntax = format("extra %d", n) image = format("0010 %2s 00", n)"#;
    let text = format!("{CORE}{gap}{hidden}\nop Operation |= extra");
    check_warning(
        &text,
        &[
            "`extra` is never decoded",
            "this takes 0x28",
            "this takes 0x20",
        ],
    );
}

#[test]
fn other_likely_mistakes_are_reported() {
    let missing =
        with_op(r#"(r: Register) syntax = format("extra %s", r.syntax) image = "1111 1111""#);
    check_warning(
        &missing,
        &[
            "the operand `r` of `extra` is missing from its image",
            "0.nml:31:10",
        ],
    );

    let same = r#"(a: Register, b: Register) syntax = format("add %s, %s", a.syntax, b.syntax) image = format("1111%s%s", a.image, b.image)"#;
    check_warning(
        &with_op(same),
        &["`extra` and `add` are written the same way"],
    );

    let joined = r#"(a: card(2), b: card(2)) syntax = format("extra %d%d", a, b) image = format("1111%2s%2s", a, b)"#;
    check_warning(&with_op(joined), &["has two numbers in a row"]);

    let stale = edited(&[(
        "sum = target + source;",
        "if source != 0 then sum = target + source; endif;",
    )]);
    check_warning(
        &stale,
        &["`sum` can be read before it is written", "0.nml:14:4"],
    );

    check_warning(
        &format!("{CORE}reg spare[Word]"),
        &["`spare` is never used"],
    );
    check_warning(&edited(&[("PC + 1", "PC + 0x10001")]), &["0.nml:30:"]);
}

#[test]
fn mistakes_in_syntax_are_reported() {
    let missing = ["the operand `source` of `add` is missing from its syntax"];
    for wrong in ["target.syntax, source)", "target.syntax, target.syntax)"] {
        check_warning(
            &edited(&[("target.syntax, source.syntax)", wrong)]),
            &missing,
        );
    }
    check_warning(
        &with_op(r#"() image = "1111 1111""#),
        &["`extra` has no syntax"],
    );
}

#[test]
fn a_program_counter_of_another_name_is_reported() {
    check_warning(
        &edited(&[("PC", "pc")]),
        &["has no program counter", r#"let PC = "pc""#],
    );
}

#[test]
fn a_macro_that_nothing_uses_is_reported() {
    let text = format!("{CORE}#ifdef WIDE\n#endif\n");
    let (_, _, warnings) = nmlc("check 0.nml -D wide -D BYTE_ORDER=big", &[&text]);
    assert_eq!(warnings.matches("warning:").count(), 1, "{warnings}");
    assert!(
        warnings.contains("`-D wide` has no effect") && warnings.contains("mean `WIDE`"),
        "{warnings}"
    );
    assert_eq!(nmlc("check 0.nml -D WIDE", &[&text]).2, "");
}

#[test]
fn the_roles_of_storage_are_compared() {
    check_diff(
        &format!("{CORE}mem M[16, Word]"),
        1,
        "changed    main memory  is new\n",
    );
    check_diff(
        &edited(&[("reg R", "shared reg R")]),
        1,
        "changed    shared R  is new\n",
    );
    let counter = format!("{CORE}reg other[Word]").replace("PC", "counter");
    let [old, new] = ["counter", "other"].map(|name| format!("let PC = \"{name}\"\n{counter}"));
    let (code, changes, _) = nmlc("diff 0.nml 1.nml", &[&old, &new]);
    assert_eq!(
        (code, &*changes),
        (1, "changed    program counter  counter is now other\n")
    );
}

#[test]
fn another_radix_is_a_new_spelling() {
    let expected = "respelled  add  \"add r{target}, r{source}\" prints its operands differently\n\
                    respelled  double  \"double r{target}\" prints its operands differently\n";
    check_diff(&edited(&[("r%d", "r%x")]), 0, expected);
}

#[test]
fn a_guard_on_the_fields_of_a_layout_is_compared() {
    let old = include_str!("../../tests/specs/wide.nml");
    let new = old.replace("has_long && side", "!has_long && side");
    let (code, changes, _) = nmlc("diff 0.nml 1.nml", &[old, &new]);
    assert!(code == 1 && changes.starts_with("re-encoded"), "{changes}");
}

/// Random guards and masks on one byte, against trying every byte.
#[test]
fn overlaps_agree_with_brute_force() {
    type Guard = (&'static str, fn(u8, u8) -> bool);
    const GUARDS: [Guard; 5] = [
        ("x + K < 100", |x, k| x.wrapping_add(k) < 100),
        ("cast(int(8), x - K) < 0 - 50", |x, k| {
            (x.wrapping_sub(k) as i8) < -50
        }),
        ("(x ^ K)<7..4> == x<3..0>", |x, k| (x ^ k) >> 4 == x & 15),
        ("(x << 3 | K) == 255 || x == K", |x, k| {
            x << 3 | k == 255 || x == k
        }),
        ("(-x & K) == 0", |x, k| x.wrapping_neg() & k == 0),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let mut verdicts = [0; 3];
    for _ in 0..120 {
        let ops = [(); 2].map(|()| {
            (
                GUARDS[random.random_range(0..GUARDS.len())],
                random.random::<u8>(),
            )
        });
        let op = |(name, ((guard, _), k)): (&str, (Guard, u8))| {
            let guard = guard.replace('K', &k.to_string());
            format!("op {name}(x: card(8)) guard = {guard} image = format(\"%8s\", x)\n")
        };
        let text: String = ["first", "second"].into_iter().zip(ops).map(op).collect();
        let (_, _, warnings) = nmlc(
            "0.nml -o gen",
            &[&format!("{text}op instruction = first | second")],
        );
        let holds = |op: usize, x| ops[op].0.1(x, ops[op].1);
        let shared: Vec<_> = (0..=255).filter(|&x| holds(0, x) && holds(1, x)).collect();
        let is_hidden = !shared.is_empty() && (0..=255).all(|x| holds(0, x) || !holds(1, x));
        assert_eq!(
            warnings.contains("is never decoded"),
            is_hidden,
            "{text}{warnings}"
        );
        let has_witness = shared
            .iter()
            .any(|x| warnings.contains(&format!("{x:#04x}")));
        assert!(
            if shared.is_empty() {
                warnings.is_empty()
            } else {
                has_witness
            },
            "{text}{warnings}"
        );
        verdicts[usize::from(!shared.is_empty()) + usize::from(is_hidden)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 0), "{verdicts:?}");
}

#[test]
fn a_summary_tells_syntax_encoding_and_state() {
    let (code, summary, _) = nmlc("summary 0.nml", &[CORE]);
    let without_digests: Vec<_> = summary
        .lines()
        .filter_map(|it| it.split("behaviour").next())
        .collect();
    let expected = [
        "byte order: little",
        "program counter: PC",
        r#"add: "add r{target}, r{source}" 0001 target:2 source:2"#,
        "  reads R; writes R; ",
        r#"double: "double r{target}" 0010 target:2 00 if target != 0"#,
        "  reads R; writes R; ",
    ];
    assert_eq!((code, without_digests), (0, expected.into()));
}

#[test]
fn moving_reformatting_and_renaming_locals_are_no_change() {
    let moved = edited(&[
        ("var sum[Word]\n", ""),
        (
            "op Operation = add | double",
            "// Reordered.\nop Operation =\n    double\n  | add",
        ),
        ("reg PC", "var total[Word] reg PC"),
        ("sum", "total"),
        ("half", "part"),
        ("twice", "doubled"),
    ]);
    check_diff(&moved, 0, "");
    assert_eq!(
        nmlc("summary 0.nml", &[CORE]),
        nmlc("summary 0.nml", &[&moved])
    );
    check_diff(&edited(&[("source", "other")]), 0, "");
}

#[test]
fn changes_that_spare_old_binaries_exit_with_0() {
    check_diff(
        &with_op(r#"() syntax = "extra" image = "1111 1110""#),
        0,
        "added      extra  0xfe\n",
    );
    check_diff(
        &edited(&[("guard  = target.i != 0", "")]),
        0,
        "widened    double  0x20\n",
    );
    check_diff(&edited(&[("target.i != 0", "target.i > 0")]), 0, "");
    check_diff(
        &edited(&[("op double", "op twofold"), ("| double", "| twofold")]),
        0,
        "renamed    double  is now twofold\n",
    );
    let respelled = "respelled  double  \"double r{target}\" is now \"dbl r{target}\"\n";
    check_diff(&edited(&[("\"double", "\"dbl")]), 0, respelled);
}

#[test]
fn changes_that_affect_old_binaries_exit_with_1() {
    check_diff(
        &edited(&[("add | double", "add")]),
        1,
        "removed    double  0x28\n",
    );
    check_diff(
        &edited(&[("half + half", "half + half + 1")]),
        1,
        "changed    double  0x28\n",
    );
    let moved =
        "re-encoded add  0x10 (0001 target:2 source:2) is now 0x70 (0111 target:2 source:2)\n";
    check_diff(&edited(&[("0001", "0111")]), 1, moved);
    let swapped =
        "re-encoded add  0x10 (0001 target:2 source:2) is now 0x10 (0001 source:2 target:2)\n";
    check_diff(
        &edited(&[("target.image, source.image", "source.image, target.image")]),
        1,
        swapped,
    );
    check_diff(
        &edited(&[("i != 0", "i > 1")]),
        1,
        "re-encoded double  0x24 is no longer decoded as it\n",
    );
    check_diff(
        &format!("{CORE}on reset() {{ R[1] = 1; }}"),
        1,
        "changed    on reset  is new\n",
    );

    let thief = "op thief() image = \"0001 0110\"\nop Operation = thief |";
    let stolen = "re-encoded add  0x16 is no longer decoded as it\nadded      thief  0x16\n";
    check_diff(&edited(&[("op Operation =", thief)]), 1, stolen);
}

#[test]
fn a_diff_of_a_wrong_specification_is_no_verdict() {
    let (code, changes, message) = nmlc("diff 0.nml 1.nml", &[CORE, "op"]);
    assert_eq!((code, &*changes), (2, ""));
    assert!(message.contains("1.nml:1:"), "{message}");
}

#[test]
fn the_reference_keeps_text_as_text_and_shows_the_free_space() {
    let (code, page, _) = nmlc("doc 0.nml -o .", &[CORE]);
    assert_eq!(code, 0);
    assert!(page.contains("Adds &#60;b&#62;two") && !page.contains("<b>"));
    assert!(page.contains("<pre>sum = target + source; target = sum;</pre>"));
    // Bits 5 and 4 part the two. Of the 64 bytes in its cell, `add` takes 16 and `double` 3.
    assert!(
        page.contains(r##"<a href="#op-add">add</a> <small>75.0% free"##),
        "{page}"
    );
    assert!(page.contains(r##"<a href="#op-double">double</a> <small>95.3% free"##));
    assert_eq!(page.matches(r#"<td class="free">"#).count(), 2);
}

#[test]
fn the_shipped_specifications_have_no_warnings_and_their_summaries_stand() {
    let specs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specs");
    let riscv = |xlen| Build::new(specs.join("riscv.nml")).define("XLEN", xlen);
    for (name, build) in [
        ("rv32", riscv(32)),
        ("rv64", riscv(64)),
        ("elbrus", Build::new(specs.join("elbrus.nml"))),
    ] {
        assert_eq!(build.check().unwrap().warnings, "");
        insta::assert_snapshot!(name, build.summary().unwrap());
    }
}

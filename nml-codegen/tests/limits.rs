//! Very large specifications compile, and those that multiply out end with a result or a refusal.
//!
//! Each is left in `target/tmp/limits`, where it can be timed.

use std::fs;
use std::path::Path;

use nml_codegen::{Build, Error};

const STATE: &str = "reg R[card(8)] reg G[256, card(8)]\n";

/// The first line of the first error, if there is one.
fn refusal(name: &str, text: &str) -> Option<String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("limits");
    let root = folder.join(name).with_extension("nml");
    fs::create_dir_all(&folder).unwrap();
    fs::write(&root, text).unwrap();
    match Build::new(root).write_crate(tempfile::tempdir().unwrap()) {
        Ok(_) => None,
        Err(Error::Invalid { diagnostics }) => {
            let mut lines = diagnostics.lines();
            Some(
                lines
                    .find_map(|it| it.strip_prefix("error: "))
                    .unwrap()
                    .into(),
            )
        }
        Err(other) => panic!("{other}"),
    }
}

#[track_caller]
fn assert_compiles(name: &str, text: &str) {
    assert_eq!(refusal(name, &format!("{STATE}{text}")), None);
}

#[track_caller]
fn assert_refused(name: &str, text: &str, message: &str) {
    assert_eq!(
        refusal(name, &format!("{STATE}{text}")).as_deref(),
        Some(message)
    );
}

/// Lines that each build on the one before.
fn chain(length: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=length)
        .map(|next| line(next, next - 1) + "\n")
        .collect()
}

fn instruction(statements: &str) -> String {
    format!("op instruction() image = \"00000000\" action = {{ {statements} }}")
}

const MACHINE: &str = r#"
type Word = card(64)
reg PC[Word]
reg XREG[32, Word]
reg carry[card(1)]
shared mem M[2 ** 40, Word]
var next[Word]
var sum[card(65)]
mode X(i: card(5)) = XREG[i] syntax = format("x%d", i) image = format("%5s", i)
"#;

/// An instruction in one of five formats, whose behaviour no other has.
fn numbered_instruction(number: usize) -> String {
    let operator = ["+", "-", "^", "&", "|", "*", "<<"][number % 7];
    let (third, marker, text, bits) = match number % 5 {
        0 | 1 => ("c: X", "%s", "c.syntax", "c.image"),
        _ => ("c: int(9)", "%d", "c", "c"),
    };
    let padding = if number % 5 < 2 { "0000" } else { "" };
    let action = match number % 5 {
        0 => format!("a = (b {operator} c) + {number};"),
        1 => format!(
            "sum = zero_extend(card(65), b {operator} {}) + zero_extend(card(65), c ^ {number});
             carry::a = sum;",
            number % 64
        ),
        2 => format!("a = M[(b + sign_extend(Word, c) + {number})<42..3>] {operator} a;"),
        3 => format!(
            "if b<2..0> != 0 then exception(\"Misaligned\"); endif;
             M[(b + sign_extend(Word, c))<42..3>] = (a {operator} b) + {number};"
        ),
        _ => format!(
            "if (a {operator} b) < {number} then next = PC + sign_extend(Word, c) * 4; endif;"
        ),
    };
    let (major, minor) = (number % 128, number / 128);
    format!(
        "op i{number}(a: X, b: X, {third})
           syntax = format(\"i{number} %s, %s, {marker}\", a.syntax, b.syntax, {text})
           image  = format(\"{minor:06b}{padding}%s%s%s{major:07b}\", {bits}, b.image, a.image)
           action = {{ {action} }}\n"
    )
}

#[test]
fn five_thousand_instructions() {
    let names: Vec<_> = (0..5000).map(|number| format!("i{number}")).collect();
    let text = format!(
        "{MACHINE}{}op Operation = {}
        op instruction(operation: Operation) syntax = operation.syntax image = operation.image
          action = {{ XREG[0] = 0; next = PC + 4; operation.action; PC = next; }}",
        String::from_iter((0..names.len()).map(numbered_instruction)),
        names.join("\n| "),
    );
    assert_eq!(refusal("five_thousand", &text), None);
}

#[test]
fn an_include_cycle() {
    assert_refused(
        "cycle",
        "#include \"cycle.nml\"",
        "includes nest too deeply",
    );
}

#[test]
fn deep_nesting() {
    let around = |depth, before: &str, core: &str, after: &str| {
        [&before.repeat(depth), core, &after.repeat(depth)].concat()
    };
    let sum = |depth| instruction(&format!("R = {};", around(depth, "G[1] + (", "R", ")")));
    let ifs = |depth| {
        instruction(&around(
            depth,
            "if G[R] == 0 then R = R + 1; ",
            "",
            " endif;",
        ))
    };
    let parentheses = instruction(&format!("R = {};", around(10_000, "(", "G[1]", ")")));
    assert_compiles("parentheses", &parentheses);
    assert_compiles("sum_within_limit", &sum(990));
    assert_compiles("ifs_within_limit", &ifs(990));
    assert_refused("sum", &sum(10_000), "this is nested too deeply");
    assert_refused("ifs", &ifs(10_000), "this is nested too deeply");

    let wrappers = |depth| {
        let rules = chain(depth, |next, last| {
            format!("op o{next}(x: o{last}) image = x.image action = x.action")
        });
        format!(
            "op o0() image = \"00000000\" action = {{ R = 1; }}\n{rules}op instruction = o{depth}"
        )
    };
    assert_compiles("rules_within_limit", &wrappers(120));
    let too_deep = "functions or rules use each other too deeply";
    assert_refused("rules", &wrappers(10_000), too_deep);
}

#[test]
fn powers() {
    // `**` associates to the left.
    assert_compiles("power", "let a = 2 ** 2 ** 40");
    assert_refused(
        "tower",
        "let a = 2 ** (2 ** 40)",
        "this constant is too large",
    );
}

#[test]
fn or_rules_that_multiply() {
    let wrappers = chain(40, |next, last| {
        format!(
            "op a{next}(x: o{last}) image = format(\"0%s\", x.image)
             op b{next}(x: o{last}) image = format(\"1%s\", x.image)
             op o{next} = a{next} | b{next}"
        )
    });
    assert_refused(
        "wrappers",
        &format!("op o0() image = \"\"\n{wrappers}op instruction = o40"),
        "there are more than 65536 forms of instruction",
    );

    let pairs = chain(40, |next, last| {
        let rest = format!("(x: o{last}, y: o{last}, z: Z) image = format(\"%s%s%s\"");
        format!(
            "op a{next}{rest}, \"0\", x.image, y.image) op b{next}{rest}, \"1\", x.image, y.image)
             op o{next} = a{next} | b{next}"
        )
    });
    let leaves = "op p() image = \"0\" op q() image = \"1\" op o0 = p | q op Z = p";
    let pairs = format!("{leaves}\n{pairs}op instruction = o40");
    assert_refused("pairs", &pairs, "an image has more than 16384 bits");

    let shared = chain(40, |next, last| {
        format!("op a{next} = o{last} op b{next} = o{last} op o{next} = a{next} | b{next}")
    });
    let shared = format!("op o0() image = \"00000000\"\n{shared}op instruction = o40");
    assert_compiles("shared_alternatives", &shared);

    let operands = |second_image: &str| {
        let list = |item: fn(usize, usize) -> String| chain(40, item).trim().replace('\n', ", ");
        format!(
            "mode A(i: card(7)) = G[i] syntax = format(\"a%d\", i) image = format(\"0%s\", i)
             mode B(i: card(7)) = R syntax = format(\"b%d\", i) image = format(\"{second_image}%s\", i)
             mode M = A | B
             op instruction({}) syntax = format(\"{}\", {}) image = format(\"{}\", {})
               action = {{ {} }}",
            list(|next, _| format!("m{next}: M")),
            "%s ".repeat(40),
            list(|next, _| format!("m{next}.syntax")),
            "%s".repeat(40),
            list(|next, _| format!("m{next}.image")),
            chain(39, |next, _| format!("m{next} = m{} + 1;", next + 1)),
        )
    };
    assert_compiles("operands", &operands("1"));
    let too_many = "an image has more than 4096 arrangements";
    assert_refused("operands_of_two_widths", &operands("100000000"), too_many);
}

#[test]
fn records_that_multiply() {
    let records = |leaf: &str| {
        let pairs = chain(40, |next, last| {
            format!(
                "op o{next}(a: o{last}, b: o{last}) image = format(\"%s%s\", a.image, b.image)
                   action = {{ a.action; b.action; }}"
            )
        });
        format!("{leaf}\n{pairs}op instruction = o40")
    };
    let too_many = "a rule has more than 4096 operands";
    assert_refused(
        "records",
        &records("op o0(i: card(8)) image = format(\"%s\", i)"),
        too_many,
    );
    let choice = "op x() image = \"0\" op y() image = \"1\" op o0 = x | y";
    assert_refused("records_of_choices", &records(choice), too_many);
}

#[test]
fn calls_that_multiply() {
    let too_large = "the specification is too large once inlined";
    let functions = chain(40, |next, last| {
        format!("function f{next}(x: card(8)) -> card(8) = f{last}(x) + f{last}(x + 1)")
    });
    let functions = format!("function f0(x: card(8)) -> card(8) = x * x\n{functions}");
    assert_compiles(
        "calls",
        &format!("{functions}{}", instruction("R = f40(R);")),
    );
    let in_image = "op instruction(i: card(8)) image = format(\"%s\", f40(i))";
    assert_refused(
        "calls_in_image",
        &format!("{functions}{in_image}"),
        "a value in a guard, syntax or image is too large",
    );

    let ops = chain(40, |next, last| {
        format!("op o{next}() action = {{ o{last}().action; o{last}().action; }}")
    });
    let ops = format!(
        "op o0() action = {{ R = R + 1; }}\n{ops}{}",
        instruction("o40().action;")
    );
    assert_refused("instances", &ops, too_large);

    let loops = "for i in 0..60000 do for j in 0..60000 do R = R + 1; endfor; endfor;";
    assert_compiles("loops", &instruction(loops));
    let squares = format!(
        "var v[card(8)] {}",
        instruction(&format!("v = R; {} R = v;", "v = v * v + v;".repeat(60)))
    );
    assert_compiles("squares", &squares);
}

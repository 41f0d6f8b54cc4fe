//! What is said about wrong source, and where.

use nml_riscv::RiscV;
use nml_tests::assembly::Target;

use crate::{check_errors, rv64};

#[test]
fn instructions() {
    check_errors(
        &rv64(),
        &[
            (
                "  adddi a0, a0, 1",
                "1:3 unknown instruction `adddi`; did you mean `addi`?",
            ),
            (
                "amoadd.w.aqq a0, a0, (a0)",
                "1:1 unknown instruction `amoadd.w.aqq`; did you mean `amoadd.w.aq`?",
            ),
            (
                "[a0]",
                "1:1 expected an instruction, a directive or a label, found `[a0`",
            ),
            (
                "addi a0, a8, 1",
                "1:10 expected a name from `XName` (zero, ra, sp, gp, ...), found `a8`",
            ),
            (
                "addi a0, a1",
                "1:12 expected `,`, found the end of the line",
            ),
            (
                "addi a0, a1,",
                "1:13 expected a number, found the end of the line",
            ),
            ("ret a0", "1:5 expected the end of the line, found `a0`"),
            (
                "lw a0, 4(a1",
                "1:12 expected `)`, found the end of the line",
            ),
            (
                "addi a0, a1, 2048",
                "1:14 expected a number from -2048 to 2047, found 2048",
            ),
            (
                "add a0, a0, 2048",
                "1:13 expected a number from -2048 to 2047, found 2048",
            ),
            (
                "lui a0, -1",
                "1:9 expected a number from 0 to 1048575, found -1",
            ),
            (
                "j . + 3",
                "1:1 operand `offset` of `jal` is out of range or misaligned",
            ),
            (
                "li a0, 019",
                "1:8 `019` starts with 0, but is not an octal number",
            ),
            (
                "li a0, -019",
                "1:9 `019` starts with 0, but is not an octal number",
            ),
            (
                "slli a0,a0,09",
                "1:12 `09` starts with 0, but is not an octal number",
            ),
            (
                "li a0, a1",
                "1:8 expected a number or a defined symbol, found `a1`, which is a name from `XName`",
            ),
            (
                "j ra",
                "1:3 expected a number or a defined symbol, found `ra`, which is a name from `XName`",
            ),
            (
                "j . + 0x100000",
                "1:3 expected a target from -1048576 to 1048575 bytes away, but this is 1048576 away",
            ),
            (
                "here: lui a0, %hi(here)",
                "1:15 `%hi` cannot reach this address; use `la`, or compile with `-mcmodel=medany`",
            ),
            (
                "addi a0, a0, %pcrel_lo(.)",
                "1:14 `%pcrel_lo` takes the label of the instruction that has the rest of the distance",
            ),
        ],
    );
    check_errors(
        &Target::new(&RiscV, "rv32i"),
        &[
            (
                "mul a0, a0, a0",
                "1:1 `mul` does not exist with these operands in this configuration",
            ),
            (
                "li a0, 1 << 32",
                "1:8 expected a number from -2147483648 to 2147483647, found 4294967296",
            ),
        ],
    );
}

#[test]
fn expressions_and_symbols() {
    check_errors(
        &rv64(),
        &[
            (
                "loop: j lopo",
                "1:9 `lopo` is not defined; did you mean `loop`?",
            ),
            ("j 1b", "1:3 there is no label `1:` before this"),
            ("j 1f", "1:3 `1f` is not defined"),
            ("a: a:", "1:4 `a` is defined already"),
            ("a: .set a, 1", "1:9 `a` is defined already"),
            ("1x:", "1:1 `1x` cannot be a label"),
            (
                "a = b; b = a; .byte a",
                "1:21 this value is defined in terms of itself",
            ),
            ("li a0, 1 / 0", "1:10 division by zero"),
            (
                "li a0, (1 + 2",
                "1:14 expected `)`, found the end of the line",
            ),
            (
                "li a0, 0x10000000000000000",
                "1:8 `0x10000000000000000` is not a number of at most 64 bits",
            ),
            (
                ".byte 09",
                "1:7 `09` starts with 0, but is not an octal number",
            ),
            (".byte é, 1", "1:7 `é` is not defined"),
        ],
    );
}

#[test]
fn directives() {
    check_errors(
        &rv64(),
        &[
            (
                ".glbol a",
                "1:1 unknown directive `.glbol`; did you mean `.globl`?",
            ),
            (
                ".byte 256",
                "1:7 expected a number from -128 to 255, found 256",
            ),
            (
                "a: .half a",
                "1:10 expected a number from -32768 to 65535, found 2147483648",
            ),
            (
                ".float 1e39",
                "1:8 expected a number that fits in 32 bits, found `1e39`",
            ),
            (
                ".double -1e400",
                "1:9 expected a number that fits in 64 bits, found `-1e400`",
            ),
            (".byte 1 2", "1:9 expected the end of the line, found `2`"),
            (".ascii \"a", "1:8 this string has no closing quote"),
            (".ascii \"\\q\"", "1:9 unknown escape `\\q`"),
            (
                ".balign 3",
                "1:9 expected a power of two up to 2 ** 30, found 3",
            ),
            (".skip -1", "1:7 expected a count, found -1"),
            ("nop; .org 1", "1:11 this would move 1 bytes backwards"),
            (".bss; nop", "1:7 the section `.bss` can hold only zeros"),
            (
                ".rept n; .endr",
                "1:7 expected a constant, but this value is not known yet",
            ),
            (".rept 1", "1:1 this has no `.endr`"),
            (".if 1", "1:1 this `.if` has no `.endif`"),
            (".else", "1:1 there is no `.if` before this"),
            (
                ".macro m a; .endm; m 1, 2",
                "1:25 expected no more arguments, found `2`",
            ),
            (".macro m a:req; .endm; m", "1:24 expected a value for `a`"),
            (".option pop", "1:1 there is no `.option push` before this"),
            (".include \"absent.s\"", "1:10 there is no file `absent.s`"),
            (".error \"stop\"", "1:1 stop"),
            ("/* nop", "1:1 this comment has no end"),
            (
                "#include <a.h>",
                "1:1 this line needs the C preprocessor; run `cpp` on the file first",
            ),
        ],
    );
}

#[test]
fn several_come_at_once_in_the_order_of_the_text() {
    let errors = rv64().errors("j nowhere\nnop 1\n.rept 3\n.what\n.endr");
    let places = Vec::from_iter(errors.iter().filter_map(|error| error.split(' ').next()));
    assert_eq!(places, ["1:3", "2:5", "4:1"]);
}

#[test]
fn one_in_a_macro_names_its_line_and_the_use() {
    let errors = rv64()
        .assemble(".macro add_to r, n\n  addi \\r, \\r, \\n\n.endm\nadd_to a0, 5000")
        .unwrap_err();
    let expected = "\
test.s:2:16: error: expected a number from -2048 to 2047, found 5000
      addi a0, a0, 5000
                   ^
test.s:4:1: note: expanded from here";
    assert_eq!(errors[0].to_string(), expected);
}

#[test]
fn utf16_is_one_error() {
    for text in ["\u{feff}nop\nnop\n", "nop\nnop\n"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(text.encode_utf16().flat_map(order));
            let errors = rv64().assembler().assemble("test.s", bytes).unwrap_err();
            let messages = Vec::from_iter(errors.iter().map(|it| &it.message));
            assert_eq!(messages, ["this file is in UTF-16; save it as UTF-8"]);
        }
    }
}

//! Directives, expressions, sections and symbols.

use nml_asm::{Program, SectionKind, SymbolKind};

use crate::{check_bytes, rv64};

#[test]
fn data() {
    check_bytes(
        &rv64(),
        &[
            (".byte 1, -1, 'a', '\\n', '#', ';", "01 ff 61 0a 23 3b"),
            (
                ".half 0x1234; .word -2; .dword 1 << 63",
                "3412 feffffff 0000000000000080",
            ),
            (".float 1.5; .double -2", "0000c03f 00000000000000c0"),
            (
                ".float nan, -nan, -inf; .double nan",
                "ffffff7f ffffffff 000080ff ffffffffffffff7f",
            ),
            (
                r#".ascii "a#;", "\101\x42\"" "c"; .asciz "é""#,
                "61233b 41422263 c3a900",
            ),
            (
                ".zero 2; .skip 2, 7; .fill 2, 2, 0x102",
                "0000 0707 02010201",
            ),
            (
                ".uleb128 624485, b - a; a: .sleb128 -123456; .skip 200 - later; b: later = 198",
                "e58e26 05 c0bb78 0000",
            ),
            (
                ".byte 1; .balign 4, 9; .byte 2; .p2align 3,, 2; .org 7, 8",
                "01090909 02 0808",
            ),
            (".byte 1; .align 3; nop", "01 00 0100 13000000 0100"),
        ],
    );
}

#[test]
fn expressions() {
    check_bytes(
        &rv64(),
        &[
            (
                ".byte 1 + 2 * 3, 1 << 2 + 1, 6 | 1 + 1, -7 / 2, ~1, !0, 2 > 1, 1 && 2",
                "07 05 08 fd fe 01 ff 01",
            ),
            (".byte 0b11, 010, 0XA, 1 << 64", "03 08 0a 00"),
            ("1: .byte 1f - 1b, . - 1b; 1: .byte 1b - 1f; 1:", "02 01 ff"),
            (
                ".byte n; .set n, 1; .byte n; n = n + 1; .byte n",
                "01 01 02",
            ),
            (".extern a, b; li a0, 017", "3d45"),
            (".weak absent; .byte absent", "00"),
        ],
    );
}

#[test]
fn conditions_repeats_and_macros() {
    check_bytes(
        &rv64(),
        &[
            (
                ".if 0; .if 1; bad; .else; .endif; .elseif 2; .byte 1; .else; bad; .endif",
                "01",
            ),
            (
                "a: .ifdef a; .byte 1; .endif; .ifndef a; .byte 2; .endif; .ifc x, x; .byte 3; .endif",
                "01 03",
            ),
            (
                ".rept 2; .rept 2; .byte 1; .endr; .byte 2; .endr; .rept 0; bad; .endr",
                "010102 010102",
            ),
            (
                ".irp n, 1, 2 3; .byte \\n; .endr; .irpc n, 45; .byte \\n\\()0; .endr",
                "010203 2832",
            ),
            (
                ".macro m a, b=2; .byte \\a, \\b; .endm; m 1; m b=3, a=4; m 1 + 1 5",
                "0102 0403 0205",
            ),
            (
                ".macro m n; .if \\n == 0; .exitm; .endif; l\\@: .byte \\n; m (\\n - 1); .endm; m 2",
                "02 01",
            ),
            (
                ".macro nop; .byte 1; .endm; nop; .purgem nop; nop; .end; bad",
                "01 0100",
            ),
        ],
    );
}

#[test]
fn relocation_functions_and_options() {
    check_bytes(
        &rv64(),
        &[
            (
                "lui a0, %hi(0x1800); addi a0, a0, %lo(0x1800)",
                "37250000 13050580",
            ),
            (
                "j 2f; 1: lw a0, %pcrel_lo(2f)(a0); 2: auipc a0, %pcrel_hi(1b)",
                "19a0 0325c5ff 17050000",
            ),
            (
                ".option push; .option norvc; nop; j 1f; .option pop; 1: nop",
                "13000000 6f004000 0100",
            ),
        ],
    );
}

#[test]
fn a_register_is_a_symbol_only_where_no_register_can_stand() {
    check_bytes(
        &rv64(),
        &[
            ("a1 = 5; add a0, a2, a1; li a0, a1", "3305b600 1545"),
            ("s1: j s1; lw a0, (s1)", "01a0 8840"),
        ],
    );
}

#[test]
fn files_as_editors_save_them() {
    check_bytes(
        &rv64(),
        &[
            (
                "\u{feff}start:\r\n\tli\ta0,1\t# één\r\n\r\n\t.ascii \"\t\"\r\n",
                "0545 09",
            ),
            ("# one\rnop\rnop", "0100 0100"),
            (
                "/* one\n two */ nop /* three */ ; nop // four\n\x0c\n# 5 \"file.S\"\n.BYTE 1",
                "0100 0100 01",
            ),
        ],
    );
    let latin_1 = rv64()
        .assembler()
        .assemble("test.s", b".ascii \"\xe9\" # \xe9");
    assert_eq!(latin_1.unwrap().to_raw(), [0xe9]);
}

#[test]
fn sections_are_placed_by_kind_and_survive_in_elf() {
    let executable = rv64().build(
        ".bss; zeros: .zero 1 << 30; .comm shared, 8, 16
         .data; .globl value; .type value, @object; value: .byte 1; .size value, . - value
         .section .comment; .string \"left out\"
         .section .rodata.text, \"a\", @progbits; .byte 2
         .text; nop; .pushsection .data; .byte 3; .popsection; _start: .Lhidden: nop
         .data; .previous; nop",
    );
    let sections = executable
        .sections
        .iter()
        .map(|it| (&*it.name, it.kind, it.address, it.size));
    assert_eq!(
        Vec::from_iter(sections),
        [
            (".text", SectionKind::Code, 0x8000_0000, 6),
            (".rodata.text", SectionKind::Constants, 0x8000_0006, 1),
            (".data", SectionKind::Data, 0x8000_1000, 2),
            (".bss", SectionKind::Zeros, 0x8000_1010, (1 << 30) + 8),
        ]
    );
    let value = executable
        .symbols
        .iter()
        .find(|symbol| symbol.name == "value")
        .unwrap();
    assert_eq!(
        (value.size, value.kind, value.is_global),
        (1, SymbolKind::Object, true)
    );
    assert_eq!(executable.to_raw().len(), 0x1002);

    let file = executable.to_elf();
    let program = Program::from_elf(&file).unwrap();
    assert_eq!(program.entry, 0x8000_0002);
    assert_eq!(
        (program.symbol("shared"), program.symbol(".Lhidden")),
        (Some(0xc000_1010), None)
    );
    let segments = Vec::from_iter(
        program
            .segments
            .iter()
            .map(|it| (it.address, it.bytes, it.size)),
    );
    assert_eq!(
        segments,
        [
            (0x8000_0000, &[1, 0, 1, 0, 1, 0, 2][..], 7),
            (0x8000_1000, &[1, 3], 0x4000_0018)
        ]
    );
}

#[test]
fn a_big_endian_file_reads_back() {
    let file = crate::language::target()
        .build("nop = 1; _start: inc one")
        .to_elf();
    let listing = nml_asm::Listing::from_elf(&file).unwrap();
    assert_eq!(
        (listing.parts[0].bytes, &listing.parts[0].symbols[..]),
        (&[0x10, 0x61][..], &[(0, "_start")][..])
    );
}

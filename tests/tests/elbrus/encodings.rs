//! The decoder and the assembler against the vendor's.

use nml_asm::Assembler;

use crate::support::*;

fn encodings(keep: impl Fn(&Row) -> bool) -> Vec<Row> {
    rows("encodings.tsv").into_iter().filter(keep).collect()
}

fn is_integer(row: &Row) -> bool {
    row["class"] != "foreign"
}

/// The text of an instruction that has exactly these bytes, with more after it.
fn text_of(image: &[u8], row: &Row) -> String {
    let (padded, mut text) = ([image, &[0xff; 64]].concat(), String::new());
    match PROCESSOR.disassemble(&padded, number(&row["addr"]), &mut text) {
        Ok(length) if length == image.len() => text,
        other => format!("{other:?}"),
    }
}

fn image_of(assembler: &Assembler, text: &str) -> Result<Vec<u8>, String> {
    try_assemble(assembler, text).map(|program| program.to_raw())
}

/// A text whose literals are written as their values, whatever their widths.
fn meaning(text: &str) -> String {
    let mut parts = text.split("_f");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |all, part| {
        let Some((width @ ("16s" | "32s" | "64"), rest)) = part.split_once(" 0x") else {
            return format!("{all}_f{part}");
        };
        let (digits, rest) = rest.split_at(rest.find(',').unwrap());
        let unused = 64 - width[..2].parse::<u32>().unwrap();
        format!("{all}{}{rest}", (number(digits) << unused) as i64 >> unused)
    })
}

#[test]
fn every_integer_instruction_decodes_to_the_text_of_objdump() {
    let rows = encodings(is_integer);
    assert_eq!(rows.len(), 6699);
    assert_none(rows.iter().filter_map(|row| {
        let (found, wanted) = (text_of(&bytes(&row["hex"]), row), &row["dis"]);
        (found != *wanted).then(|| format!("{found}\n  is not {wanted}"))
    }));
}

#[test]
fn other_operations_are_stepped_over_and_named() {
    let rows = encodings(|row| !is_integer(row));
    assert_eq!(rows.len(), 40);
    for row in rows {
        let found = text_of(&bytes(&row["hex"]), &row);
        for operation in row["dis"].split("; ") {
            let wanted = match operation.split_once(' ').unwrap().0 {
                name if name.starts_with("mova") => "mova",
                name if name.starts_with('f') => name,
                _ => operation,
            };
            assert!(found.contains(wanted), "{found} lacks {wanted}");
        }
    }
}

#[test]
fn text_that_decides_every_byte_gives_the_same_bytes() {
    let rows = encodings(|row| is_integer(row) && row["layout"] == "fixed");
    assert_eq!(rows.len(), 5638);
    let assembler = assembler();
    assert_none(rows.iter().filter_map(|row| {
        let (found, wanted) = (image_of(&assembler, &row["asm"]), bytes(&row["hex"]));
        (found.as_ref() != Ok(&wanted))
            .then(|| format!("{}: {found:02x?}\n  is not {wanted:02x?}", row["asm"]))
    }));
}

#[test]
fn text_that_leaves_choices_gives_the_same_meaning() {
    let rows = encodings(|row| is_integer(row) && row["layout"] == "free");
    assert_eq!(rows.len(), 1061);
    let assembler = assembler();
    assert_none(rows.iter().filter_map(|row| {
        let found = image_of(&assembler, &row["asm"]).map(|it| meaning(&text_of(&it, row)));
        let wanted = meaning(&row["dis"]);
        (found.as_ref() != Ok(&wanted))
            .then(|| format!("{}: {found:?}\n  is not {wanted}", row["asm"]))
    }));
}

#[test]
fn what_the_vendor_refuses_is_refused_with_a_reason() {
    let (rows, assembler) = (rows("rejected.tsv"), assembler());
    assert_eq!(rows.len(), 366);
    assert_none(rows.iter().filter_map(|row| {
        let found = image_of(&assembler, &row["asm"]);
        let has_reason = found.as_ref().is_err_and(|reason| !reason.is_empty());
        (!has_reason).then(|| format!("{}: {found:02x?}", row["asm"]))
    }));
}

#[test]
fn the_assembler_picks_channels() {
    let found = image_of(
        &assembler(),
        "{ addd 1, 2, %dr0; ldd 0, 8, %dr1; udivd 6, 3, %dr2; rrd %idr, %dr3 }",
    );
    let mut text = String::new();
    PROCESSOR
        .disassemble(&found.unwrap(), 0, &mut text)
        .unwrap();
    let wanted =
        "rrd,0 %idr, %dr3; addd,1 0x1, 0x2, %dr0; ldd,2 0x0, 0x8, %dr1; udivd,5 0x6, 0x3, %dr2";
    assert_eq!(text, wanted);
}

#[test]
fn seven_operations_do_not_fit_six_channels() {
    let operations = String::from_iter((0..7).map(|it| format!("addd 0, 1, %dr{it};")));
    assert_eq!(
        image_of(&assembler(), &format!("{{ {operations} }}")).unwrap_err(),
        "other operations take every slot that can hold this one"
    );
}

#[test]
fn a_selector_and_a_mas_go_only_with_their_operations() {
    for text in [
        "merged,0 %dr0, %dr1, %dr2",
        "addd,0 %dr0, %dr1, %dr2, %pred0",
        "addd,0 %dr0, %dr1, %dr2, mas = 0x8",
        "bitrevd,0 %dr1, %dr2, mas = 0x8",
        "adds,0 %r0, 0x100000000, %r2",
    ] {
        assert!(image_of(&assembler(), text).is_err(), "{text}");
    }
}

#[test]
fn a_store_needs_the_order_of_its_operands_declared() {
    let assemble = |text: &str| assembler().assemble("test.s", text);
    assert!(assemble("ldd,0 %dr0, 0, %dr1").is_ok());
    let errors = assemble("{ nop 1; std,2 %dr0, %dr1, %dr2 }").unwrap_err();
    assert_eq!(
        errors[0].message,
        "this operation needs `.ignore ld_st_style` before it"
    );
}

//! The opcode map of RV32GC and RV64GC, written apart from the specification to check its decoder.

use super::{Xlen, field, is_compressed};

/// The mnemonic of a word, or `None` if it is reserved. HINTs have the names that objdump gives.
pub fn mnemonic(word: u32, xlen: Xlen) -> Option<String> {
    let rv64 = xlen == Xlen::Rv64;
    if is_compressed(word) {
        return compressed(word, rv64).map(|name| format!("c.{name}"));
    }
    match field(word, 6, 0) {
        0x2f => atomic(word, rv64),
        0x43 | 0x47 | 0x4b | 0x4f => fused(word),
        0x53 => float(word, rv64),
        0x73 => system(word).map(String::from),
        0x1b | 0x3b if rv64 => word_sized(word).map(String::from),
        _ => base(word, rv64).map(String::from),
    }
}

/// One of a row of names, in which `-` marks a gap.
fn pick(row: &'static str, index: u32) -> Option<&'static str> {
    row.split(' ')
        .nth(index as usize)
        .filter(|name| *name != "-")
}

fn base(word: u32, rv64: bool) -> Option<&'static str> {
    let funct3 = field(word, 14, 12);
    let funct7 = field(word, 31, 25);
    let above_shift = if rv64 { funct7 & !1 } else { funct7 };
    match (field(word, 6, 0), funct3) {
        (0x37, _) => Some("lui"),
        (0x17, _) => Some("auipc"),
        (0x6f, _) => Some("jal"),
        (0x67, 0) => Some("jalr"),
        (0x63, _) => pick("beq bne - - blt bge bltu bgeu", funct3),
        (0x03, _) if rv64 => pick("lb lh lw ld lbu lhu lwu", funct3),
        (0x03, _) => pick("lb lh lw - lbu lhu", funct3),
        (0x23, _) if rv64 => pick("sb sh sw sd", funct3),
        (0x23, _) => pick("sb sh sw", funct3),
        (0x07, _) => pick("- - flw fld", funct3),
        (0x27, _) => pick("- - fsw fsd", funct3),
        (0x13, 1) if above_shift == 0 => Some("slli"),
        (0x13, 5) if above_shift == 0 => Some("srli"),
        (0x13, 5) if above_shift == 0x20 => Some("srai"),
        (0x13, _) => pick("addi - slti sltiu xori - ori andi", funct3),
        (0x33, _) if funct7 == 0 => pick("add sll slt sltu xor srl or and", funct3),
        (0x33, _) if funct7 == 1 => pick("mul mulh mulhsu mulhu div divu rem remu", funct3),
        (0x33, _) if funct7 == 0x20 => pick("sub - - - - sra", funct3),
        (0x0f, 0) if field(word, 31, 20) == 0x833 => Some("fence.tso"),
        (0x0f, _) => pick("fence fence.i", funct3),
        _ => None,
    }
}

fn word_sized(word: u32) -> Option<&'static str> {
    let funct3 = field(word, 14, 12);
    match (field(word, 6, 0), field(word, 31, 25)) {
        (0x1b, _) if funct3 == 0 => Some("addiw"),
        (0x1b, 0) => pick("- slliw - - - srliw", funct3),
        (0x1b, 0x20) => pick("- - - - - sraiw", funct3),
        (0x3b, 0) => pick("addw sllw - - - srlw", funct3),
        (0x3b, 1) => pick("mulw - - - divw divuw remw remuw", funct3),
        (0x3b, 0x20) => pick("subw - - - - sraw", funct3),
        _ => None,
    }
}

fn system(word: u32) -> Option<&'static str> {
    match word {
        0x0000_0073 => Some("ecall"),
        0x0010_0073 => Some("ebreak"),
        0x1020_0073 => Some("sret"),
        0x3020_0073 => Some("mret"),
        0x1050_0073 => Some("wfi"),
        _ if word & 0xfe00_7fff == 0x1200_0073 => Some("sfence.vma"),
        _ => pick(
            "- csrrw csrrs csrrc - csrrwi csrrsi csrrci",
            field(word, 14, 12),
        ),
    }
}

fn atomic(word: u32, rv64: bool) -> Option<String> {
    let name = match field(word, 31, 27) {
        1 => "amoswap",
        2 if field(word, 24, 20) == 0 => "lr",
        3 => "sc",
        funct5 if funct5 % 4 == 0 => pick(
            "amoadd amoxor amoor amoand amomin amomax amominu amomaxu",
            funct5 / 4,
        )?,
        _ => return None,
    };
    let width = pick(if rv64 { "- - w d" } else { "- - w" }, field(word, 14, 12))?;
    let ordering = ["", ".rl", ".aq", ".aqrl"][field(word, 26, 25) as usize];
    Some(format!("{name}.{width}{ordering}"))
}

fn has_valid_rounding(word: u32) -> bool {
    !matches!(field(word, 14, 12), 5 | 6)
}

fn fused(word: u32) -> Option<String> {
    let name = pick("fmadd fmsub fnmsub fnmadd", field(word, 3, 2))?;
    let format = pick("s d", field(word, 26, 25))?;
    has_valid_rounding(word).then(|| format!("{name}.{format}"))
}

fn float(word: u32, rv64: bool) -> Option<String> {
    let format = pick("s d", field(word, 26, 25))?;
    let (funct3, rs2) = (field(word, 14, 12), field(word, 24, 20));
    let rounds = has_valid_rounding(word);
    let integer = pick(if rv64 { "w wu l lu" } else { "w wu" }, rs2);
    let moved = pick(if rv64 { "w d" } else { "w" }, field(word, 26, 25));
    let name = match field(word, 31, 27) {
        funct5 @ 0..=3 if rounds => pick("fadd fsub fmul fdiv", funct5)?,
        0x04 => pick("fsgnj fsgnjn fsgnjx", funct3)?,
        0x05 => pick("fmin fmax", funct3)?,
        0x0b if rounds && rs2 == 0 => "fsqrt",
        0x14 => pick("fle flt feq", funct3)?,
        0x1c if (funct3, rs2) == (1, 0) => "fclass",
        0x08 if rounds => {
            let source = pick("s d", rs2).filter(|source| *source != format)?;
            return Some(format!("fcvt.{format}.{source}"));
        }
        0x18 if rounds => return Some(format!("fcvt.{}.{format}", integer?)),
        0x1a if rounds => return Some(format!("fcvt.{format}.{}", integer?)),
        0x1c if (funct3, rs2) == (0, 0) => return Some(format!("fmv.x.{}", moved?)),
        0x1e if (funct3, rs2) == (0, 0) => return Some(format!("fmv.{}.x", moved?)),
        _ => return None,
    };
    Some(format!("{name}.{format}"))
}

fn compressed(word: u32, rv64: bool) -> Option<&'static str> {
    let funct3 = field(word, 15, 13);
    let (top, rd, rs2) = (field(word, 12, 12), field(word, 11, 7), field(word, 6, 2));
    let immediate = top << 5 | rs2;
    let shift = |name, hint| match immediate {
        0 => Some(hint),
        32.. if !rv64 => None,
        _ => Some(name),
    };
    match (field(word, 1, 0), funct3) {
        (0, 0) if word == 0 => Some("unimp"),
        (0, 0) => (field(word, 12, 5) != 0).then_some("addi4spn"),
        (0, _) if rv64 => pick("- fld lw ld - fsd sw sd", funct3),
        (0, _) => pick("- fld lw flw - fsd sw fsw", funct3),
        (1, 1) if rv64 => (rd != 0).then_some("addiw"),
        (1, 3) if immediate == 0 => None,
        (1, 3) if rd == 2 => Some("addi16sp"),
        (1, 4) => match field(word, 11, 10) {
            0 => shift("srli", "srli64"),
            1 => shift("srai", "srai64"),
            2 => Some("andi"),
            _ if top == 0 => pick("sub xor or and", field(word, 6, 5)),
            _ => pick("subw addw", field(word, 6, 5)).filter(|_| rv64),
        },
        (1, _) => pick("addi jal li lui - j beqz bnez", funct3),
        (_, 0) => shift("slli", "slli64"),
        (_, 2) if rd == 0 => None,
        (_, 3) if rd == 0 && rv64 => None,
        (_, 4) if rs2 != 0 => pick("mv add", top),
        (_, 4) if rd != 0 => pick("jr jalr", top),
        (_, 4) => pick("- ebreak", top),
        _ if rv64 => pick("- fldsp lwsp ldsp - fsdsp swsp sdsp", funct3),
        _ => pick("- fldsp lwsp flwsp - fsdsp swsp fswsp", funct3),
    }
}

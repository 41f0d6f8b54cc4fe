//! Short ways to write the instructions that the tests use, with operands in assembly order.

use nml_riscv::rv64::{Instruction, X};

pub const ZERO: u8 = 0;
pub const RA: u8 = 1;
pub const T0: u8 = 5;
pub const T1: u8 = 6;
pub const T2: u8 = 7;
pub const S0: u8 = 8;
pub const S1: u8 = 9;
pub const A0: u8 = 10;
pub const A1: u8 = 11;
pub const T3: u8 = 28;
pub const T4: u8 = 29;
pub const T5: u8 = 30;
pub const T6: u8 = 31;

pub const FFLAGS: u16 = 0x001;
pub const FRM: u16 = 0x002;
pub const SSTATUS: u16 = 0x100;
pub const SCOUNTEREN: u16 = 0x106;
pub const SATP: u16 = 0x180;
pub const MSTATUS: u16 = 0x300;
pub const MIE: u16 = 0x304;
pub const MTVEC: u16 = 0x305;
pub const MCOUNTEREN: u16 = 0x306;
pub const MEPC: u16 = 0x341;
pub const MIP: u16 = 0x344;
pub const PMPCFG0: u16 = 0x3a0;
pub const PMPADDR0: u16 = 0x3b0;
pub const PMPADDR1: u16 = 0x3b1;
pub const MINSTRET: u16 = 0xb02;
pub const INSTRET: u16 = 0xc02;

/// Each line is `function = Variant(registers; number) { other fields }`.
macro_rules! instructions {
    ($($name:ident = $variant:ident($($register:ident),* $(; $number:ident: $ty:ty)?)
        { $($other:tt)* })*) => {$(
        pub fn $name($($register: u8,)* $($number: $ty)?) -> Instruction {
            Instruction::$variant {
                $($register: X($register),)*
                $($number: $number.try_into().ok().expect("the number fits"),)?
                $($other)*
            }
        }
    )*};
}

instructions! {
    add = Add(rd, rs1, rs2) {}
    addi = Addi(rd, rs1; imm: i32) {}
    amoadd_w = AmoaddW(rd, rs2, rs1) { ordering: 0 }
    and = And(rd, rs1, rs2) {}
    andi = Andi(rd, rs1; imm: i32) {}
    auipc = Auipc(rd; imm: u32) {}
    beq = Beq(rs1, rs2; offset: i32) {}
    bne = Bne(rs1, rs2; offset: i32) {}
    csrr = Csrrs(rd; csr: u16) { source: X(ZERO) }
    ecall = Ecall() {}
    jal = Jal(rd; offset: i32) {}
    jalr = Jalr(rd, rs1; offset: i32) {}
    lhu = Lhu(rd, rs1; offset: i32) {}
    lr_w = LrW(rd, rs1) { ordering: 0 }
    lui = Lui(rd; imm: u32) {}
    lw = Lw(rd, rs1; offset: i32) {}
    mret = Mret() {}
    mul = Mul(rd, rs1, rs2) {}
    sc_w = ScW(rd, rs2, rs1) { ordering: 0 }
    sd = Sd(rs2, rs1; offset: i32) {}
    sfence_vma = SfenceVma() { rs1: X(ZERO), rs2: X(ZERO) }
    sh = Sh(rs2, rs1; offset: i32) {}
    slli = Slli(rd, rs1; shamt: u8) {}
    sltu = Sltu(rd, rs1, rs2) {}
    sw = Sw(rs2, rs1; offset: i32) {}
    wfi = Wfi() {}
    xor = Xor(rd, rs1, rs2) {}
}

pub fn csrw(csr: u16, source: u8) -> Instruction {
    let (rd, source) = (X(ZERO), X(source));
    Instruction::Csrrw { rd, csr, source }
}

pub fn ret() -> Instruction {
    jalr(ZERO, RA, 0)
}

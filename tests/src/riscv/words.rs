//! The instruction words on which decoders are tried.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::is_compressed;

/// The major opcodes of RV64G.
const OPCODES: [u32; 21] = [
    0x03, 0x07, 0x0f, 0x13, 0x17, 0x1b, 0x23, 0x27, 0x2f, 0x33, 0x37, 0x3b, 0x43, 0x47, 0x4b, 0x4f,
    0x53, 0x63, 0x67, 0x6f, 0x73,
];

/// The major opcodes in which the upper 12 bits choose the instruction or name a CSR.
const DENSE_OPCODES: [u32; 4] = [0x0f, 0x2f, 0x53, 0x73];

const RD: u32 = 0x1f << 7;
const RS1: u32 = 0x1f << 15;
const RS2: u32 = 0x1f << 20;
const FUNCT7: u32 = 0x7f << 25;

/// Every compressed word, a million random 32-bit words, and more words near valid encodings.
/// They are the same on each call.
pub fn sample() -> Vec<u32> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut words: Vec<u32> = (0..=0xffff).filter(|&word| is_compressed(word)).collect();
    words.extend((0..1_000_000).map(|_| random.random::<u32>() | 3));
    words.extend((0..250_000).map(|_| nearly_valid(&mut random)));
    for opcode in DENSE_OPCODES {
        for upper in 0..1 << 12 {
            words.extend((0..8).map(|funct3| upper << 20 | funct3 << 12 | opcode));
        }
    }
    words
}

/// A word with a valid opcode, and with zeros in some fields that encodings often fix.
fn nearly_valid(random: &mut impl RngExt) -> u32 {
    let mut word = random.random::<u32>() & !0x7f | OPCODES[random.random_range(0..OPCODES.len())];
    for field in [RD, RS1, RS2, FUNCT7] {
        if random.random() {
            word &= !field;
        }
    }
    if random.random() {
        word ^= 1 << random.random_range(7..32);
    }
    word
}

//! The decoder and the encoder against the manual's opcode map.

use std::collections::HashSet;
use std::mem::discriminant;

use nml_runtime::{DecodeError, Encoding, Model};
use nml_tests::riscv::manual::mnemonic;
use nml_tests::riscv::{Xlen, bytes, is_compressed, reference, words};

for_both_models!(words_decode_as_the_manual_says_and_encode_back);

fn words_decode_as_the_manual_says_and_encode_back<M: Model>() {
    let (xlen, config) = (Xlen::of::<M>(), M::Config::default());
    let words = words::sample();
    let (mut accepted, mut forms) = (0, HashSet::new());
    for &word in &words {
        let bytes = bytes(word);
        let decoded = M::decode(&config, &bytes);
        let Some(expected) = mnemonic(word, xlen) else {
            assert_eq!(decoded, Err(DecodeError::Invalid), "{word:#x} is reserved");
            continue;
        };
        let (instruction, length) = decoded.unwrap_or_else(|_| panic!("{word:#x} is {expected}"));
        let text = instruction.to_string();
        assert_eq!(text.split(' ').next(), Some(&*expected), "{word:#x}");
        assert_eq!(length, bytes.len(), "{word:#x} is {text}");
        let encoded = M::encode(&config, &instruction);
        assert_eq!(encoded, Ok(Encoding::new(&bytes)), "{word:#x} is {text}");
        accepted += 1;
        forms.insert(discriminant(&instruction));
    }
    let compressed = words.iter().filter(|&&word| is_compressed(word));
    assert_eq!(compressed.count(), 49_152);
    assert_eq!(forms.len(), reference(xlen).form_names().len());
    println!("{xlen:?}: {accepted} of {} words accepted", words.len());
}

//! Generated decoders, encoders and printers against the evaluator's images and text.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use nml_ir::eval::{Decoder, Evaluator, Operand};
use nml_runtime::{DecodeError, Syntax};
use rand::SeedableRng;

use super::step::MAX_ATTEMPTS;
use super::{Generated, Random, Reference, cases_factor};

/// A generated decoder in one configuration.
pub struct Codec<'a, M: Generated> {
    pub reference: &'a Reference,
    pub config: M::Config,
}

impl<M: Generated> Codec<'_, M> {
    /// The position of the form that `bytes` decode to, if any. Panics unless the evaluator and
    /// the encoder both give those bytes back, and the evaluator and the printer agree.
    pub fn checked_form(&self, hart: &Evaluator, bytes: &[u8], address: u64) -> Option<usize> {
        let (instruction, length) = M::decode(&self.config, bytes).ok()?;
        let (form, operand) = self.reference.instruction_of(&instruction);
        let expected = hart.encode(&operand).ok();
        let again = expected.as_ref().map(|it| it.as_bytes());
        // A layout ignores the bits that nothing fills, and allows more padding than it needs.
        let means_the_same = M::INFO.layout.is_some()
            && again
                .is_some_and(|it| M::decode(&self.config, it).is_ok_and(|it| it.0 == instruction));
        assert!(
            again == Some(&bytes[..length]) || means_the_same,
            "{instruction:?} is not what these bytes mean: it encodes to {again:02x?}"
        );
        let encoded = M::encode(&self.config, &instruction);
        assert_eq!(encoded.ok(), expected, "{instruction:?}: {encoded:?}");
        assert_eq!(Ok(instruction.to_string()), hart.syntax(&operand, None));
        let located = Syntax::<M> {
            instruction: &instruction,
            address,
        };
        assert_eq!(
            Ok(located.to_string()),
            hart.syntax(&operand, Some(address))
        );
        Some(form)
    }
}

impl<M: Generated> Decoder for Codec<'_, M> {
    fn lengths(&self) -> RangeInclusive<usize> {
        M::INFO.shortest_instruction..=M::INFO.longest_instruction
    }

    fn decode(&self, bytes: &[u8]) -> Result<(Operand, usize), DecodeError> {
        let (instruction, length) = M::decode(&self.config, bytes)?;
        Ok((self.reference.instruction_of(&instruction).1, length))
    }
}

/// Encodes every instruction with the evaluator, and checks that each pair of bytes decodes to the
/// first form whose image it starts with. No image may be longer. Gives how many pairs decode.
pub fn check_every_word<M: Generated>(reference: &Reference) -> usize {
    assert!(M::INFO.longest_instruction <= 2);
    let hart = Evaluator::new(reference.spec());
    let mut first_forms = HashMap::new();
    for form in 0..reference.forms().len() {
        for instruction in reference.every_instruction(form) {
            if let Ok(encoding) = hart.encode(&instruction) {
                let bytes = encoding.as_bytes().to_vec();
                first_forms.entry(bytes).or_insert(form);
            }
        }
    }
    let codec = Codec::<M> {
        reference,
        config: M::Config::default(),
    };
    let names = reference.form_names();
    let decodes = |bytes: &[u8; 2]| {
        let candidates = [&bytes[..1], bytes].map(|it| first_forms.get(it).copied());
        let expected = candidates.into_iter().flatten().min();
        let found = codec.checked_form(&hart, bytes, 0);
        assert!(
            found == expected,
            "{bytes:02x?} decodes as {:?}, not {:?}",
            found.map(|form| names[form]),
            expected.map(|form| names[form]),
        );
        found.is_some()
    };
    (0..=u16::MAX).map(u16::to_le_bytes).filter(decodes).count()
}

/// What came of encoding and decoding random instructions.
#[derive(Default)]
pub struct RoundTrips<'r> {
    /// The bytes of each that has an encoding.
    pub encodings: Vec<Vec<u8>>,
    /// How many of those decode as an earlier form.
    pub shadowed: usize,
    /// The forms of which none has.
    pub unencodable: Vec<&'r str>,
}

/// Encodes this many random instructions of each form with the evaluator. Panics unless each
/// decodes to that form or an earlier one, and then encodes to the same bytes.
pub fn check_round_trips<M: Generated>(reference: &Reference, cases: usize) -> RoundTrips<'_> {
    let (hart, config) = (Evaluator::new(reference.spec()), M::Config::default());
    let codec = Codec::<M> { reference, config };
    let mut trips = RoundTrips::default();
    for (form, name) in reference.form_names().into_iter().enumerate() {
        let (random, known) = (
            &mut Random::seed_from_u64(form as u64),
            trips.encodings.len(),
        );
        let cases = cases * cases_factor();
        let attempts =
            (0..cases * MAX_ATTEMPTS).map(|_| reference.random_instruction(form, random));
        for encoding in attempts.filter_map(|it| hart.encode(&it).ok()).take(cases) {
            let bytes = encoding.as_bytes();
            let found = codec.checked_form(&hart, bytes, 0).filter(|&it| it <= form);
            let found = found.unwrap_or_else(|| panic!("`{name}` is lost as {encoding:?}"));
            trips.shadowed += usize::from(found < form);
            trips.encodings.push(bytes.to_vec());
        }
        if trips.encodings.len() == known {
            trips.unencodable.push(name);
        }
    }
    trips
}

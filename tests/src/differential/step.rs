//! One step of generated code against one of the evaluator, case after case.

use std::collections::BTreeSet;
use std::thread;

use nml_ir::Role;
use nml_ir::eval::{Abandon, Outcome};
use nml_runtime::{AccessKind, Bus, Encoding, Replay, Site, Step, Stop};
use rand::{RngExt, SeedableRng};

use super::codec::Codec;
use super::memory::Stalling;
use super::operands::with_one_bit_cleared;
use super::{Event, Generated, Memory, Random, Reference, State, cases_factor, promises};

/// How many sets of operands are tried before a form is taken not to exist in a configuration.
pub(super) const MAX_ATTEMPTS: usize = 64;
/// How many configurations the `reset` hook runs in.
const RESETS: u64 = 8;

/// What happened in one case, on which generated code and the evaluator agree.
#[derive(Debug)]
pub struct Observation {
    /// The position of the form that lay at the program counter, if the bytes there had one and
    /// translation did not lead the fetch to others.
    pub form: Option<usize>,
    /// How the step ended.
    pub outcome: Outcome,
    /// What the bus was asked.
    pub events: Vec<Event>,
    /// The positions of those events that the stalling bus answered with "pending" at first.
    pub stalls: BTreeSet<usize>,
}

/// Runs this many cases for each form of instruction, and panics at the first disagreement or if
/// some form never ran. `prepare` adjusts each random state; the instruction then goes to the
/// physical address that equals the program counter.
pub fn check_steps<M: Generated>(
    reference: &Reference,
    cases_per_form: usize,
    prepare: impl Fn(&mut State, &mut Random),
) -> Vec<Observation> {
    (0..RESETS).for_each(|seed| check_reset::<M>(reference, &mut Random::seed_from_u64(seed)));
    let names = reference.form_names();
    let case = |number: usize| {
        let form = number % names.len();
        check_case::<M>(reference, number, &prepare, |state, random| {
            let _note = NoteOnPanic(format!("for `{}`", names[form]));
            instruction_bytes::<M>(reference, state, form, random)
        })
    };
    let cases = 0..names.len() * cases_per_form * cases_factor();
    let observations: Vec<_> = cases.map(case).collect();
    let seen: BTreeSet<_> = observations.iter().filter_map(|it| it.form).collect();
    for (form, name) in names.iter().enumerate() {
        assert!(seen.contains(&form), "`{name}` never ran");
    }
    observations
}

/// As [`check_steps`], with this many cases for each of these encodings.
pub fn check_encodings<M: Generated>(
    reference: &Reference,
    encodings: &[Vec<u8>],
    cases_each: usize,
    prepare: impl Fn(&mut State, &mut Random),
) -> Vec<Observation> {
    let case = |number: usize| {
        let bytes = &encodings[number % encodings.len()];
        check_case::<M>(reference, number, &prepare, |_, _| bytes.clone())
    };
    let cases = 0..encodings.len() * cases_each * cases_factor();
    cases.map(case).collect()
}

fn check_case<M: Generated>(
    reference: &Reference,
    number: usize,
    prepare: impl Fn(&mut State, &mut Random),
    choose_bytes: impl FnOnce(&State, &mut Random) -> Vec<u8>,
) -> Observation {
    let random = &mut Random::seed_from_u64(number as u64);
    let mut note = NoteOnPanic(format!("in case {number}"));
    let mut state = State::configured(reference.spec(), random);
    state.scramble(random);
    prepare(&mut state, random);
    let bytes = choose_bytes(&state, random);
    let decoded = M::decode(&state.config::<M>(), &bytes);
    note.0 += &format!(", on the bytes {bytes:02x?}: {decoded:?}");
    check_step::<M>(reference, state, &bytes, random)
}

struct NoteOnPanic(String);

impl Drop for NoteOnPanic {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}

fn check_reset<M: Generated>(reference: &Reference, random: &mut Random) {
    let mut state = State::configured(reference.spec(), random);
    let (before, mut bus) = (state.cpu::<M>(), state.memory.clone());
    let hart_id = state.hart.role(Role::HartId);
    let started = M::new(state.config::<M>(), hart_id, 0, &mut bus);
    let stop = (started.as_ref().err()).map(|&it| in_evaluator_terms::<M>(reference, Err(it)));
    assert_eq!(stop, state.hart.reset(&mut state.memory).err().map(Err));
    if let Ok(cpu) = started {
        state.assert_same(&before, &cpu, &bus);
    }
}

/// As many bytes as the longest instruction has. Most often they start with one of this form.
fn instruction_bytes<M: Generated>(
    reference: &Reference,
    state: &State,
    form: usize,
    random: &mut Random,
) -> Vec<u8> {
    let mut bytes = vec![0; M::INFO.longest_instruction];
    random.fill(&mut bytes[..]);
    let mut attempts = (0..MAX_ATTEMPTS).map(|_| reference.random_instruction(form, random));
    let encoded = attempts.find_map(|it| Some((state.hart.encode(&it).ok()?, it)));
    let Some((encoding, instruction)) = encoded else {
        return bytes;
    };
    let image = encoding.as_bytes();
    bytes[..image.len()].copy_from_slice(image);
    let decoded = M::decode(&state.config::<M>(), &bytes);
    let is_found = (decoded.iter()).any(|(it, _)| reference.instruction_of(it).0 <= form);
    // The decoder takes bits that an image leaves out to be zero, which a guard may refuse.
    let loses_bits = || {
        let image = state.hart.image(&instruction);
        (with_one_bit_cleared(&instruction).iter()).any(|it| state.hart.image(it) == image)
    };
    assert!(
        is_found || loses_bits(),
        "{image:02x?} decodes as {decoded:?}"
    );
    if random.random_ratio(1, 8) {
        bytes[random.random_range(0..image.len())] ^= 1 << random.random_range(0..8);
    }
    bytes
}

fn check_step<M: Generated>(
    reference: &Reference,
    mut state: State,
    bytes: &[u8],
    random: &mut Random,
) -> Observation {
    let before = state.cpu::<M>();
    let pc = before.pc();
    let codec = Codec::<M> {
        reference,
        config: state.config::<M>(),
    };
    let form = codec.checked_form(&state.hart, bytes, pc);
    let addresses: Vec<_> = (0..bytes.len() as u64)
        .map(|offset| pc.wrapping_add(offset) & M::INFO.address_mask())
        .collect();
    for (&address, &byte) in addresses.iter().zip(bytes) {
        state.memory.set(address, &[byte]);
    }
    (state.memory).set_translation_context(before.translation_context());
    let memory = state.memory.clone();
    let decoded = M::decode(&codec.config, bytes).ok();

    let expected = state.hart.step(&mut state.memory, &codec);
    if !reference.moves_pc && expected == Ok(Step::Retired) {
        let length = decoded.as_ref().map_or(0, |&(_, length)| length as u64);
        state.hart.set_role(Role::Pc, pc.wrapping_add(length));
    }
    let (mut cpu, mut bus) = (before.clone(), memory.clone());
    let outcome = cpu.step(&mut bus);
    assert_eq!(in_evaluator_terms::<M>(reference, outcome), expected);
    state.assert_same(&before, &cpu, &bus);
    if let Ok(Step::Trapped(exception)) | Err(Stop::Exception(exception)) = outcome {
        let description = state.hart.describe(&reference.exception_of(&exception));
        assert_eq!(Ok(exception.to_string()), description);
    }

    let mut stalls = BTreeSet::new();
    let stalled = step_with_stalls(&before, memory.clone(), &mut stalls, random);
    assert_eq!(stalled, (outcome, cpu, bus), "stalls changed the step");
    if let Some((instruction, length)) = decoded {
        let site = Site::new(
            pc,
            &Encoding::new(&bytes[..length]),
            M::INFO.instruction_order,
        );
        promises::check(&before, &memory, &instruction, site, random);
    }
    let fetches_elsewhere = (state.memory.events.iter()).any(
        |event| matches!(event, Event::Read(AccessKind::Fetch, at, _) if !addresses.contains(at)),
    );
    Observation {
        form: form.filter(|_| !fetches_elsewhere),
        outcome: expected,
        events: state.memory.events,
        stalls,
    }
}

type Stepped<E> = Result<Step<E>, Stop<E>>;

fn step_with_stalls<M: Generated>(
    before: &M,
    mut memory: Memory,
    stalls: &mut BTreeSet<usize>,
    random: &mut Random,
) -> (Stepped<M::Exception>, M, Memory) {
    let (mut cpu, mut replay) = (before.clone(), Replay::default());
    loop {
        let mut bus = Stalling {
            memory: &mut memory,
            random,
        };
        match replay.step(&mut cpu, &mut bus) {
            Err(Stop::Pending) => assert_eq!(cpu, *before, "a pending step left a trace"),
            outcome => return (outcome, cpu, memory),
        }
        stalls.insert(memory.events.len());
    }
}

fn in_evaluator_terms<M: Generated>(
    reference: &Reference,
    outcome: Stepped<M::Exception>,
) -> Outcome {
    match outcome {
        Ok(Step::Retired) => Ok(Step::Retired),
        Ok(Step::Skipped) => Ok(Step::Skipped),
        Ok(Step::Trapped(exception)) => Ok(Step::Trapped(reference.exception_of(&exception))),
        Err(Stop::Halt(halt)) => Err(Stop::Exception(Abandon::Halt {
            reason: halt.reason.into(),
            source: halt.source.into(),
        })),
        Err(stop) => Err(stop.map(|it| Abandon::Raise(reference.exception_of(&it)))),
    }
}

//! The optimised IR, and the passes that derive it from the checked one.
//!
//! [`lower`] shows them in order. Rules and small functions are inlined, `var`s that are written
//! before they are read become locals, and all that depends only on operands, the program counter,
//! the context and the configuration moves to decode time.

mod codec;
mod effects;
mod expand;
mod library;
mod operation;
mod shapes;
mod stage;
mod tidy;

use std::collections::BTreeSet;

pub use self::codec::{Codec, Decision, Decoded, Layout};
pub use self::effects::{Callees, Effects, Routine};
use self::expand::{Action, Expander};
use self::library::Library;
use self::operation::Operations;
pub use self::operation::{Invocation, Operation, OperationField};
pub use self::shapes::{Family, FamilyId, Field, FieldType, Form, Shapes};
use self::stage::Stager;
pub use self::stage::{Ending, Plan, Stage};
use self::tidy::Tidy;
use crate::{
    Declaration, Diagnostic, ExceptionId, Role, Spec, Storage, StorageId, StorageKind, Text, Type,
};

/// A specification in the form that back ends read.
#[derive(Clone, Debug)]
pub struct Program {
    /// The checked IR, with a storage for every role.
    pub spec: Spec,
    /// The types of instructions and operands.
    pub shapes: Shapes,
    /// For each family, its encoder and decoder.
    pub codecs: Vec<Codec>,
    /// For each family, the assembly text of each form.
    pub syntaxes: Vec<Vec<Text>>,
    /// For each form of instruction, what to do when it is decoded.
    pub plans: Vec<Plan>,
    /// What the plans leave for run time.
    pub operations: Vec<Operation>,
    /// The functions that stay calls.
    pub callees: Callees,
    /// For each exception, the text that describes it. Its locals are the exception's values.
    pub descriptions: Vec<Text>,
    /// The `var`s that carry a value from one piece of code to another.
    pub kept_variables: BTreeSet<StorageId>,
    /// The context registers that `translate` reads.
    pub translation_context: BTreeSet<StorageId>,
}

/// Derives the optimised IR, and adds to `warnings`.
///
/// It recurses as deeply as a specification nests, so large ones need a large stack.
pub fn lower(mut spec: Spec, warnings: &mut Vec<Diagnostic>) -> Result<Program, Diagnostic> {
    let moves_pc = spec.storage_for(Role::Pc).is_some();
    if !moves_pc {
        add_storage(&mut spec, Role::Pc, "PC", StorageKind::Register, 64);
    }
    let is_current = "pc_is_current";
    add_storage(
        &mut spec,
        Role::PcIsCurrent,
        is_current,
        StorageKind::Variable,
        1,
    );

    let shapes = Shapes::of(&spec)?;
    let forms = &shapes[shapes.instructions()].forms;
    let mut library = Library::new(&spec, &shapes)?;
    let codecs = codec::codecs(&mut library, warnings)?;
    let syntaxes = syntaxes(&mut library)?;
    let descriptions = (0..spec.exceptions.len())
        .map(|id| Expander::description(&mut library, ExceptionId(id)))
        .collect::<Result<_, _>>()?;
    let mut actions = forms
        .iter()
        .map(|form| Expander::action(&mut library, form, moves_pc))
        .collect::<Result<Vec<_>, _>>()?;
    let kept_variables = tidy_all(&mut library, &mut actions);

    let mut operations = Operations::default();
    let plan = |(form, action): (&Form, &Action)| {
        Stager {
            tidy: Tidy {
                spec: &spec,
                callees: &library.callees,
                kept_variables: &kept_variables,
                statics: Some(&action.statics),
            },
            action,
            declaration: &spec[form.rule].declaration,
            operand_name: &|path| form.fields[path[0]].name.clone(),
            operations: &mut operations,
        }
        .plan()
    };
    let plans = forms.iter().zip(&actions).map(plan).collect();
    library.drop_uncalled(&operations.list);
    Ok(Program {
        codecs,
        syntaxes,
        plans,
        operations: operations.list,
        callees: library.callees,
        descriptions,
        kept_variables,
        translation_context: library.translation_context,
        spec,
        shapes,
    })
}

fn add_storage(spec: &mut Spec, role: Role, name: &str, kind: StorageKind, width: u32) {
    spec.storages.push(Storage {
        declaration: Declaration {
            name: name.into(),
            ..Declaration::default()
        },
        kind,
        ty: Type::Card(width),
        length: None,
        shared: false,
        role: Some(role),
    });
}

fn syntaxes(library: &mut Library) -> Result<Vec<Vec<Text>>, Diagnostic> {
    let (mut syntaxes, mut is_closed) = (Vec::new(), Vec::new());
    for family in &library.shapes.families {
        let forms = family.forms.iter();
        let forms = forms.map(|form| Expander::syntax(library, form, &is_closed));
        let forms = forms.collect::<Result<Vec<_>, _>>()?;
        is_closed.push(forms.iter().all(|syntax| syntax.is_closed));
        syntaxes.push(forms.into_iter().map(|syntax| syntax.text).collect());
    }
    Ok(syntaxes)
}

/// Tidies every routine and action, and gives the `var`s that they still read.
///
/// A `var` is dropped until some code turns out to read it, and its stores may then read others.
fn tidy_all(library: &mut Library, actions: &mut Vec<Action>) -> BTreeSet<StorageId> {
    let spec = library.spec;
    let is_variable = |id: &StorageId| spec[*id].kind == StorageKind::Variable;
    let for_runtime = |id: &StorageId| spec[*id].role.is_some_and(|it| it != Role::FloatRounding);
    let storages = (0..spec.storages.len()).map(StorageId);
    let mut kept: BTreeSet<_> = storages.filter(is_variable).filter(for_runtime).collect();
    loop {
        let mut callees = library.callees.clone();
        let mut tidied = actions.clone();
        let mut read = Effects::default();
        let mut tidy = |callees: &Callees, statements, statics| {
            let tidy = Tidy {
                spec,
                callees,
                kept_variables: &kept,
                statics,
            };
            let statements = tidy.run(statements);
            let effects = callees.effects(spec, &statements);
            read.add(&effects);
            (statements, effects)
        };
        for function in &library.order {
            let mut routine = callees.routines[function].clone();
            (routine.body.statements, routine.effects) =
                tidy(&callees, routine.body.statements, None);
            callees.routines.insert(*function, routine);
        }
        for (action, Action { body, statics }) in tidied.iter_mut().zip(actions.iter()) {
            action.body.statements = tidy(&callees, body.statements.clone(), Some(statics)).0;
        }
        let known = kept.len();
        kept.extend(read.reads.into_iter().filter(is_variable));
        if kept.len() == known {
            (library.callees, *actions) = (callees, tidied);
            return kept;
        }
    }
}

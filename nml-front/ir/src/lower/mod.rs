//! The optimised IR, and the passes that derive it from the checked one.
//!
//! [`lower`] shows them in order. Rules and small functions are inlined, `var`s that are written
//! before they are read become locals, and all that depends only on operands, the program counter,
//! the context and the configuration moves to decode time.

mod assembly;
mod codec;
mod effects;
mod expand;
mod library;
mod operation;
mod plan;
mod shapes;
mod stage;
mod steps;
mod stride;
mod tidy;

use std::collections::{BTreeMap, BTreeSet};

pub use self::assembly::{Assembly, Parser, Pattern, Read, Recognition, Token};
pub use self::codec::{Arrangement, Candidate, Codec, Decision, Decoded, Match};
pub use self::effects::{Callees, Effects, Routine};
pub use self::expand::Emission;
use self::expand::{Action, Expander};
use self::library::Library;
use self::operation::Operations;
pub use self::operation::{Invocation, Operation, OperationField};
pub use self::plan::{Ending, Plan, Stage, Step};
pub use self::shapes::{Family, FamilyId, Field, FieldType, Form, Route, Shapes, VALUE};
use self::stage::{MAX_VARIANTS, Stager};
use self::tidy::Tidy;
use crate::{
    Body, Declaration, Diagnostic, ExceptionId, Expr, FunctionId, Role, Spec, Storage, StorageId,
    StorageKind, Text, Type,
};

const MAX_SPILLS: u32 = nml_runtime::Spill::LENGTH as u32;

/// A specification in the form that back ends read.
#[derive(Clone, Debug)]
pub struct Program {
    /// The checked IR, with a storage for every role.
    pub spec: Spec,
    /// The types of instructions and operands.
    pub shapes: Shapes,
    /// For each family, its encoder and decoder.
    pub codecs: Vec<Codec>,
    /// For each family, the assembly text of each form. Pseudo ops have none.
    pub syntaxes: Vec<Vec<Text>>,
    /// How text is turned into instructions.
    pub assembly: Assembly,
    /// What to do when each form is decoded: for [`FamilyId::PLANNED`], and for the families of ops
    /// that are planned on their own.
    pub plans: BTreeMap<FamilyId, Vec<Plan>>,
    /// The functions that plans call. They read only their arguments and initial values.
    pub planning_functions: BTreeMap<FunctionId, Body>,
    /// The value of each form, for the families whose [`VALUE`] is read.
    pub values: BTreeMap<FamilyId, Vec<Expr>>,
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

    add_storage(&mut spec, Role::Spill, "spill", StorageKind::Variable, 64).length =
        Some(MAX_SPILLS.into());

    let shapes = Shapes::of(&spec, warnings)?;
    let forms = &shapes.planned.forms;
    let mut library = Library::new(&spec, &shapes)?;
    let codecs = codec::codecs(&mut library, warnings)?;
    let syntaxes = syntaxes(&mut library)?;
    let assembly = assembly::assembly(&mut library, warnings)?;
    let descriptions = (0..spec.exceptions.len())
        .map(|id| Expander::description(&mut library, ExceptionId(id)))
        .collect::<Result<_, _>>()?;
    let instructions = forms
        .iter()
        .map(|form| Expander::action(&mut library, form, moves_pc));
    let instructions = instructions.collect::<Result<Vec<_>, _>>()?;
    warnings.extend(stride::check(&library, &codecs, &instructions));
    let units = std::mem::take(&mut library.units).into_iter();
    let mut actions: Actions = units
        .filter_map(|(family, all)| Some((family, all?)))
        .collect();
    actions.insert(FamilyId::PLANNED, instructions);
    let kept_variables = tidy_all(&mut library, &mut actions);

    let mut operations = Operations::default();
    let plans = plans(&library, &actions, &kept_variables, &mut operations)?;
    library.drop_uncalled(&operations.list);
    Ok(Program {
        codecs,
        syntaxes,
        assembly,
        plans,
        planning_functions: library.planning_functions,
        values: library
            .values
            .into_iter()
            .filter_map(|(family, all)| Some((family, all?)))
            .collect(),
        operations: operations.list,
        callees: library.callees,
        descriptions,
        kept_variables,
        translation_context: library.translation_context,
        spec,
        shapes,
    })
}

/// The action of each form of the families that have plans.
type Actions = BTreeMap<FamilyId, Vec<Action>>;

fn plans(
    library: &Library,
    actions: &Actions,
    kept_variables: &BTreeSet<StorageId>,
    operations: &mut Operations,
) -> Result<BTreeMap<FamilyId, Vec<Plan>>, Diagnostic> {
    let Library { spec, shapes, .. } = library;
    let (mut plans, mut spills) = (BTreeMap::new(), BTreeMap::new());
    for (&family, actions) in actions {
        let unit = Some(family).filter(|&it| it != FamilyId::PLANNED);
        let plan = |(form, action): (&Form, &Action)| {
            let stager = Stager {
                tidy: Tidy {
                    spec,
                    callees: &library.callees,
                    kept_variables,
                    statics: Some(&action.statics),
                },
                action,
                locals: action.body.locals.clone(),
                declaration: &spec[form.rule].declaration,
                operand_name: &|path| form.fields[path[0]].name.clone(),
                operations,
                unit,
                spills: &mut spills,
            };
            // Variants that each still choose among most forms of a mode would only repeat code.
            let has_many_forms = shapes
                .choices(&form.fields, &[])
                .iter()
                .any(|&(_, family)| {
                    shapes[family].forms.len() > MAX_VARIANTS as usize
                        && !shapes.is_operation(spec, FieldType::Family(family))
                        && !library.values.get(&family).is_some_and(Option::is_some)
                });
            stager.plan(if has_many_forms { 1 } else { MAX_VARIANTS })
        };
        plans.insert(
            family,
            shapes[family].forms.iter().zip(actions).map(plan).collect(),
        );
        if spills.get(&unit) > Some(&MAX_SPILLS) {
            let message = format!("an instruction holds back more than {MAX_SPILLS} values");
            return Err(
                Diagnostic::error(message).at(shapes[family].declaration.span, "in this rule")
            );
        }
    }
    Ok(plans)
}

fn add_storage<'s>(
    spec: &'s mut Spec,
    role: Role,
    name: &str,
    kind: StorageKind,
    width: u32,
) -> &'s mut Storage {
    spec.storages.push_mut(Storage {
        declaration: Declaration {
            name: name.into(),
            ..Declaration::default()
        },
        kind,
        ty: Type::Card(width),
        length: None,
        shared: false,
        role: Some(role),
    })
}

fn syntaxes(library: &mut Library) -> Result<Vec<Vec<Text>>, Diagnostic> {
    let (mut syntaxes, mut is_closed) = (Vec::new(), Vec::new());
    for (id, family) in library.shapes.families.iter().enumerate() {
        let is_printed = library.shapes.pseudos != Some(FamilyId(id));
        let forms = family.forms.iter().filter(|_| is_printed);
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
fn tidy_all(library: &mut Library, actions: &mut Actions) -> BTreeSet<StorageId> {
    let spec = library.spec;
    let is_variable = |id: &StorageId| spec[*id].kind == StorageKind::Variable;
    let for_runtime = |id: &StorageId| match spec[*id].role {
        None | Some(Role::FloatRounding) => false,
        Some(Role::Spill) => actions.len() > 1,
        Some(_) => true,
    };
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
        for (action, Action { body, statics }) in tidied
            .values_mut()
            .flatten()
            .zip(actions.values().flatten())
        {
            action.body.statements = tidy(&callees, body.statements.clone(), Some(statics)).0;
        }
        for body in library.planning_functions.values_mut() {
            body.statements = tidy(&callees, std::mem::take(&mut body.statements), None).0;
        }
        let known = kept.len();
        kept.extend(read.reads.into_iter().filter(is_variable));
        if kept.len() == known {
            (library.callees, *actions) = (callees, tidied);
            return kept;
        }
    }
}

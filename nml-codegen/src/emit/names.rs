//! Rust identifiers for the names of a specification.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use nml_ir::lower::{Family, FamilyId, Field, Program};
use nml_ir::{FunctionId, RuleId};
use proc_macro2::{Ident, Span};
use rustc_hash::{FxHashMap, FxHashSet};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// The types and variants that generated code names without a path.
const TYPES: &str = "AccessKind Bus ByteOrder Clone Config Copy Cpu DecodeError Default \
    EncodeError Encoding Err Exception Executed From Halt Hooks Info Model None Ok Operation Option Piece \
    Fields Grammar Parse Refusal Vec Phase Planner Progress Start Ram Register Result Site Slot Some Sized Sparse Stop Syntax Wide";

/// The variables that generated functions have besides those of the specification.
const VARIABLES: &str =
    "at bus config cpu exception fields found origin out phase planner site spill word";

/// Hands out identifiers that differ from each other.
#[derive(Clone, Default)]
pub struct Namespace {
    /// How often each name was asked for.
    taken: FxHashMap<String, usize>,
}

impl Namespace {
    fn without(names: &str) -> Self {
        let taken = names.split(' ').map(|name| (name.to_owned(), 1)).collect();
        Self { taken }
    }

    pub fn for_variables() -> Self {
        Self::without(VARIABLES)
    }

    pub fn snake(&mut self, name: &str) -> Ident {
        self.unique(snake_case(name), "_")
    }

    pub fn camel(&mut self, name: &str) -> Ident {
        self.unique(camel_case(name), "V")
    }

    fn unique(&mut self, mut name: String, separator: &str) -> Ident {
        static RESERVED: LazyLock<FxHashSet<&str>> =
            LazyLock::new(|| KEYWORDS.split(' ').collect());
        if RESERVED.contains(&*name) {
            name.push('_');
        }
        loop {
            let count = self.taken.entry(name.clone()).or_default();
            *count += 1;
            if *count == 1 {
                return Ident::new(&name, Span::call_site());
            }
            name = format!("{}{separator}{count}", name.trim_end_matches('_'));
        }
    }
}

/// The words of a name, of which the first starts with a letter.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut letters = name.chars().peekable();
    let mut previous = '_';
    while let Some(letter) = letters.next() {
        let is_capitalised = letters.peek().is_some_and(char::is_ascii_lowercase);
        let starts_word = !previous.is_ascii_alphanumeric()
            || letter.is_ascii_uppercase() && (previous.is_ascii_lowercase() || is_capitalised);
        match words.last_mut() {
            _ if !letter.is_ascii_alphanumeric() => {}
            Some(word) if !starts_word => word.push(letter.to_ascii_lowercase()),
            _ => words.push(letter.to_ascii_lowercase().into()),
        }
        previous = letter;
    }
    if words
        .first()
        .is_none_or(|word| word.as_bytes()[0].is_ascii_digit())
    {
        words.insert(0, "n".into());
    }
    words
}

/// A name for a crate that is no keyword, and hides no crate that it needs.
pub fn crate_name(name: &str) -> String {
    let mut names = Namespace::without(
        "alloc build core deps examples incremental nml_commands nml_runtime std test",
    );
    names.snake(name).to_string()
}

fn snake_case(name: &str) -> String {
    words(name).join("_")
}

fn camel_case(name: &str) -> String {
    let mut words = words(name);
    words
        .iter_mut()
        .for_each(|word| word[..1].make_ascii_uppercase());
    words.concat()
}

/// A struct, or a variant of an enum, with its fields.
pub struct Compound {
    pub name: Ident,
    pub fields: Vec<Ident>,
}

impl Compound {
    fn new<'a>(name: Ident, fields: impl Iterator<Item = &'a str>) -> Self {
        let mut namespace = Namespace::for_variables();
        let fields = fields.map(|field| namespace.snake(field)).collect();
        Self { name, fields }
    }

    fn of_operands(name: Ident, fields: &[Field]) -> Self {
        Self::new(name, fields.iter().map(|field| &*field.name))
    }
}

/// The names of all that is declared once, indexed as in the program.
pub struct Names {
    pub storages: Vec<Ident>,
    pub enums: Vec<Ident>,
    pub exceptions: Vec<Compound>,
    pub routines: BTreeMap<FunctionId, Ident>,
    pub planning_functions: BTreeMap<FunctionId, Ident>,
    pub families: Vec<Ident>,
    /// For each family, its variants.
    pub forms: Vec<Vec<Compound>>,
    planned: Vec<Compound>,
    pub records: BTreeMap<RuleId, Compound>,
    pub operations: Vec<Compound>,
}

impl Names {
    pub fn form(&self, family: FamilyId, form: usize) -> &Compound {
        &self.forms.get(family.0).unwrap_or(&self.planned)[form]
    }

    pub fn of(program: &Program) -> Self {
        let Program { spec, shapes, .. } = program;
        let mut state = Namespace::without("config layout progress");
        let mut types = Namespace::without(TYPES);
        let mut operations = types.clone();
        let [mut enums, mut exceptions, mut routines] = [(); 3].map(|()| Namespace::default());
        let rule_name = |rule: RuleId| &spec[rule].declaration.name;

        // The instructions come last, and have the first claim to their name.
        let families = shapes.families.iter().rev();
        let mut families: Vec<_> = families
            .map(|it| types.camel(&it.declaration.name))
            .collect();
        families.reverse();
        let forms = |family: &Family| {
            let mut variants = Namespace::default();
            let forms = family.forms.iter();
            forms
                .map(|it| Compound::of_operands(variants.camel(rule_name(it.rule)), &it.fields))
                .collect()
        };
        let records = shapes.records.iter().map(|(&rule, fields)| {
            (
                rule,
                Compound::of_operands(types.camel(rule_name(rule)), fields),
            )
        });
        let exceptions = spec.exceptions.iter().map(|exception| {
            let fields = exception.parameters.iter().map(|it| &*it.name);
            Compound::new(exceptions.camel(&exception.declaration.name), fields)
        });
        let operations = program.operations.iter().map(|operation| {
            let fields = operation.fields.iter().map(|it| &*it.name);
            Compound::new(operations.camel(&operation.users[0].name), fields)
        });
        let routines = (program.callees.routines.keys())
            .map(|&function| (function, routines.snake(&spec[function].declaration.name)));
        let mut planning = Namespace::default();
        let planning_functions = (program.planning_functions.keys())
            .map(|&function| (function, planning.snake(&spec[function].declaration.name)));
        Self {
            storages: spec
                .storages
                .iter()
                .map(|it| state.snake(&it.declaration.name))
                .collect(),
            enums: spec
                .enums
                .iter()
                .map(|it| enums.snake(&it.declaration.name))
                .collect(),
            exceptions: exceptions.collect(),
            routines: routines.collect(),
            planning_functions: planning_functions.collect(),
            families,
            forms: shapes.families.iter().map(forms).collect(),
            planned: forms(&shapes.planned),
            records: records.collect(),
            operations: operations.collect(),
        }
    }
}

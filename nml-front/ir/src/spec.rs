//! The checked IR of a whole specification: its storage, functions and rules.

use std::collections::BTreeMap;
use std::ops::Index;

use nml_runtime::ByteOrder;
use num_bigint::BigInt;

use crate::{Bits, Body, Expr, Text};

/// A specification whose names and types are checked. Declarations keep the order of the text.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// The files that were read, root first. A [`Span`] indexes them.
    pub files: Vec<SourceFile>,
    /// The integer and string constants declared with `let`.
    pub constants: BTreeMap<String, Constant>,
    /// Indexed by [`EnumId`].
    pub enums: Vec<Enum>,
    /// Indexed by [`StorageId`]. There is exactly one for each [`Role`], but `Pc` may be missing.
    pub storages: Vec<Storage>,
    /// Indexed by [`FunctionId`]. Each instance of a generic function is one of them.
    pub functions: Vec<Function>,
    /// Indexed by [`ExceptionId`].
    pub exceptions: Vec<Exception>,
    /// Indexed by [`RuleId`]. Each instance of a generic rule is one of them.
    pub rules: Vec<Rule>,
    /// The ops that describe a whole instruction, in the order that they are tried when decoding.
    pub roots: Vec<RuleId>,
    /// The functions that the runtime calls.
    pub hooks: BTreeMap<Hook, FunctionId>,
    /// The order of bytes in data.
    pub byte_order: ByteOrder,
    /// The order of bytes in the images of instructions.
    pub instruction_order: ByteOrder,
    /// Where the fields of a wide instruction lie. With one, there is a single root, which is an
    /// AND-rule without an image or a syntax, and a `Length` hook that gives the last boundary.
    pub layout: Option<Layout>,
}

/// The fields of a wide instruction.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The bytes in a word.
    pub word: usize,
    /// In memory order, ending with a boundary.
    pub items: Vec<nml_runtime::layout::Item>,
    /// The storage of each field, by its index.
    pub fields: Vec<StorageId>,
}

macro_rules! ids {
    ($($id:ident: $owner:ident.$field:ident -> $item:ident;)*) => {$(
        #[doc = concat!("The position of a [`", stringify!($item), "`](crate::", stringify!($item), ") in its list.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub usize);

        impl Index<$id> for $owner {
            type Output = crate::$item;

            fn index(&self, id: $id) -> &Self::Output {
                &self.$field[id.0]
            }
        }
    )*};
}

ids! {
    EnumId: Spec.enums -> Enum;
    StorageId: Spec.storages -> Storage;
    FunctionId: Spec.functions -> Function;
    ExceptionId: Spec.exceptions -> Exception;
    RuleId: Spec.rules -> Rule;
    LocalId: Body.locals -> Local;
}

impl Spec {
    /// The storage that plays this role.
    pub fn storage_for(&self, role: Role) -> Option<StorageId> {
        self.storages
            .iter()
            .position(|storage| storage.role == Some(role))
            .map(StorageId)
    }

    /// The parameters and attributes of a rule that is known not to be an OR-rule.
    pub fn and_rule(&self, rule: RuleId) -> &AndRule {
        match &self[rule].kind {
            RuleKind::And(rule) => rule,
            RuleKind::Or(_) => panic!("`{}` is an OR-rule", self[rule].declaration.name),
        }
    }

    /// The layout as the runtime reads it.
    pub fn runtime_layout(&self) -> Option<nml_runtime::layout::Layout<'_>> {
        self.layout
            .as_ref()
            .map(|layout| nml_runtime::layout::Layout {
                order: self.instruction_order,
                word: layout.word,
                items: &layout.items,
            })
    }

    /// The position as `file:line`.
    pub fn locate(&self, span: Span) -> String {
        format!("{}:{}", self.files[span.file as usize].name, span.line)
    }
}

/// One file of a specification.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path from the folder in which it was found, with `/` between the parts. It is the same
    /// on every machine, so generated code can cite it.
    pub name: String,
    /// The path to show in diagnostics, or `None` for a file that ships with the compiler.
    pub path: Option<std::path::PathBuf>,
    /// The contents.
    pub text: String,
}

/// A range of bytes in one of [`Spec::files`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// The line of `start`, from 1.
    pub line: u32,
}

/// What every declaration has.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The name. An instance of a generic has a name made from its arguments, which is a valid
    /// identifier but may not be unique.
    pub name: String,
    /// The doc comment without its slashes, lines joined by `\n`; empty if there is none.
    pub doc: String,
    /// Where the name stands.
    pub span: Span,
}

/// The value of a `let`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Constant {
    Integer(BigInt),
    String(String),
}

/// The type of a value as it was declared. Expressions keep only the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    Card(u32),
    Int(u32),
    Float(FloatFormat),
}

impl Type {
    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Card(width) | Self::Int(width) => width,
            Self::Float(format) => format as u32,
        }
    }
}

/// The IEEE 754 formats and the 80-bit x87 one. The discriminant is the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatFormat {
    F16 = 16,
    F32 = 32,
    F64 = 64,
    F80 = 80,
    F128 = 128,
}

/// A table of names for the values of a type.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Enum {
    pub declaration: Declaration,
    /// Names with their values. The first of several with one value is the one printed.
    pub members: Vec<(String, Bits)>,
}

/// A register, memory, variable or configuration value that is not an alias.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Storage {
    pub declaration: Declaration,
    pub kind: StorageKind,
    /// The type of one element.
    pub ty: Type,
    /// The number of elements, or `None` for a scalar. An array of one element is a scalar.
    pub length: Option<u128>,
    /// Whether it was declared `shared`.
    pub shared: bool,
    /// What it means to the runtime.
    pub role: Option<Role>,
}

/// What sort of storage was declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StorageKind {
    /// A `reg`, or a `mem` other than the main one.
    Register,
    /// A `context reg`.
    Context,
    /// A `var`. It keeps its value between instructions, but is not architectural state.
    Variable,
    /// The `mem` that programs are loaded into. Element `i` lies on the bus at `i` times its size,
    /// which is 1, 2, 4, 8 or 16 bytes.
    MainMemory,
    /// A `config` value, with its default.
    Config(Bits),
    /// A field of the layout, with all its elements as one scalar. It is only read, and only by
    /// rules and by the functions that they call, if those are not `cold`.
    Field,
}

/// Storage that the runtime reads or writes. All but `Spill` are scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The program counter: a register of at most 64 bits that holds a byte address.
    Pc,
    /// A 5-bit register.
    FloatFlags,
    /// A 3-bit variable.
    FloatRounding,
    /// An 8-bit variable that specifications only read.
    InstructionLength,
    /// A 64-bit variable that specifications only read.
    InstructionBits,
    /// A 64-bit variable that specifications only read.
    HartId,
    /// A 1-bit variable that is set while an unfinished instruction has stored the program
    /// counter. Only the optimised IR has it.
    PcIsCurrent,
    /// The array of 64-bit variables that carries values from one operation of an instruction to
    /// a later one. Its `Initial` value is the first element that an operand may use. Only the
    /// optimised IR has it.
    Spill,
}

/// A function or a hook.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Function {
    pub declaration: Declaration,
    /// How many of the body's locals are parameters.
    pub parameters: usize,
    /// The width of the result, or 0. With a result, no path reaches the end of the body.
    pub result_width: u32,
    /// Whether it was declared `cold`.
    pub cold: bool,
    pub body: Body,
}

/// The moments at which the runtime calls the specification.
///
/// Parameters are as the manual lists them, with addresses at their declared width. The dialect's
/// `instantiate` and `invalid_instruction` ops become hooks that run them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Hook {
    Reset,
    Interrupt,
    Fetch,
    Length,
    InvalidInstruction,
    Misaligned,
    Translate,
    AccessFault,
}

/// An exception. Each name in a dialect `exception("Name")` is one too, without parameters.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Exception {
    pub declaration: Declaration,
    /// The values that it carries.
    pub parameters: Vec<crate::Local>,
    /// Describes it. Its locals are the parameters, and it reads no storage.
    pub syntax: Text,
    /// A function of the parameters. The run stops if there is none.
    pub handler: Option<FunctionId>,
}

/// A mode or an op.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Rule {
    pub declaration: Declaration,
    pub is_mode: bool,
    /// Whether it is a `pseudo op`, an `alias op` or a `label mode`, which are never decoded.
    pub is_pseudo: bool,
    /// The type of a mode's value.
    pub ty: Option<Type>,
    pub kind: RuleKind,
}

/// The two forms of a rule.
#[derive(Clone, Debug)]
pub enum RuleKind {
    /// Parameters and attributes.
    And(Box<AndRule>),
    /// Alternatives, which may be OR-rules themselves but never lead back to this one.
    Or(Vec<RuleId>),
}

/// The parameters and attributes of a rule.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct AndRule {
    pub parameters: Vec<Parameter>,
    /// A mode's value, evaluated anew at each use.
    pub value: Option<Expr>,
    /// Runs in place of an assignment to the mode. Its first local is the new value.
    pub setter: Option<Body>,
    /// A condition on immediates and configuration, without effects.
    pub guard: Option<Expr>,
    pub syntax: Option<Text>,
    /// The other texts that the assembler accepts for it.
    pub spellings: Vec<Text>,
    /// Whether it is an `alias op`, which the disassembler prints in place of its image.
    pub is_alias: bool,
    /// The image, and where it was written.
    pub image: Option<(Text, Span)>,
    /// What it puts in the fields of the layout.
    pub fills: Vec<Fill>,
    /// Where the statements of its action were written.
    pub action_span: Option<Span>,
    /// `action`, `init`, `decode` and any other block, by name.
    pub blocks: BTreeMap<String, Body>,
}

/// An equation between fields of the layout and the operands of a rule.
#[derive(Clone, Debug)]
pub struct Fill {
    /// A concatenation of constants, of fields and of constant slices of fields.
    pub location: Expr,
    /// As an image. It reads no field. Lowering checks that it is as wide as the location.
    pub value: Text,
    /// Where it was written.
    pub span: Span,
}

/// A parameter of a rule.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Parameter {
    pub name: String,
    pub span: Span,
    pub ty: ParameterType,
}

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ParameterType {
    Immediate(Type),
    Rule(RuleId),
}

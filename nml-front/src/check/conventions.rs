//! What the tools find by name or by shape: roots, the program counter, main memory, special ops.

use nml_ir::{
    Argument, Body, Declaration, Diagnostic, ExprKind, FunctionId, Hook, Instance, ParameterType,
    Role, RuleId, Span, Stmt, StmtKind, StorageId, StorageKind,
};
use num_traits::ToPrimitive;

use super::Checker;
use super::meaning::Meaning;
use super::scope::Frame;
use crate::report::{Fallible, error, suggest};
use crate::syntax::ast;

/// The storage that `let PC = "name"` or `let PC = "name[3]"` names.
#[derive(Clone)]
pub struct PcName {
    pub name: String,
    pub index: u128,
    span: Span,
}

/// Finds `let PC = ".."` ahead of time, because it may stand before or after its register.
pub fn pc_name(declarations: &[ast::Declaration]) -> Option<PcName> {
    let declaration = declarations
        .iter()
        .find(|other| other.is_active && &*other.name.text == "PC")?;
    let ast::DeclarationKind::Let(value) = &declaration.kind else {
        return None;
    };
    let ast::ExprKind::String(text) = &*value.kind else {
        return None;
    };
    let indexed = text.strip_suffix(']').and_then(|text| text.split_once('['));
    let indexed = indexed.and_then(|(name, index)| Some((name, index.trim().parse().ok()?)));
    let (name, index) = indexed.unwrap_or((text, 0));
    Some(PcName {
        name: name.trim().into(),
        index,
        span: value.span,
    })
}

impl Checker<'_> {
    pub(super) fn apply_conventions(&mut self) {
        self.frame = Frame::default();
        self.spec.roots = self.roots();
        let steps = [
            Self::wide_root,
            Self::program_counter,
            Self::main_memory,
            Self::special_ops,
            Self::elf_machine,
            Self::common_instructions,
        ];
        // Each step reports its own errors.
        self.each(steps, |this, step| step(this))
            .unwrap_or_default();
    }

    fn roots(&self) -> Vec<RuleId> {
        let ops = (0..self.spec.rules.len())
            .map(RuleId)
            .filter(|&id| !self.spec[id].is_mode && !self.spec[id].is_pseudo);
        let name = |id: RuleId| self.spec[id].declaration.name.as_str();
        let named: Vec<_> = ops
            .clone()
            .filter(|&id| {
                name(id).starts_with("instruction") && !self.rule_facts[id.0].is_anonymous
            })
            .collect();
        if named.is_empty() {
            let is_unused = |id: &RuleId| {
                self.rule_facts[id.0].containers.is_empty()
                    && !self.rule_facts[id.0].is_instantiated
            };
            let with_image = ops
                .clone()
                .filter(|&id| self.as_and_rule(id).is_some_and(|and| and.image.is_some()));
            let above_image = self.enclosing(with_image);
            let has_image = |id: &RuleId| {
                self.as_and_rule(*id)
                    .map_or(above_image.contains(id), |and| and.image.is_some())
            };
            return ops.filter(is_unused).filter(has_image).collect();
        }
        // One that is a part of another describes no instruction of its own.
        let parts = self.enclosed(named.iter().flat_map(|&id| self.parts(id)));
        let mut roots: Vec<_> = named
            .into_iter()
            .filter(|id| name(*id) == "instruction" || !parts.contains(id))
            .collect();
        roots.sort_by_key(|&id| name(id) != "instruction");
        roots
    }

    fn program_counter(&mut self) -> Fallible<()> {
        let PcName { name, index, span } =
            match (self.stores.pc_name.clone(), self.globals.get("PC")) {
                (Some(named), _) => named,
                (None, Some((Ok(Meaning::Storage(_)), span))) => PcName {
                    name: "PC".into(),
                    index: 0,
                    span,
                },
                (None, _) => {
                    self.warn_of_likely_counter();
                    return Ok(());
                }
            };
        let view = match self.globals.get(&name) {
            Some((Ok(Meaning::Storage(view)), _)) if index < self.views[*view].length => *view,
            Some((&Err(reported), _)) => return Err(reported),
            _ => {
                let fault = error(span, "the program counter names no register");
                return self.fail(suggest(
                    fault,
                    &name,
                    self.views.iter().map(|view| view.name.as_str()),
                ));
            }
        };
        let location = self.fixed_element(view, index, span);
        let whole = match location.expr.kind() {
            ExprKind::Slice(whole, _) => whole,
            _ => &location.expr,
        };
        let id = match *whole.kind() {
            ExprKind::Storage(id) if self.in_pc_units(id) == Some(location.expr.clone()) => id,
            _ => {
                let fault = error(span, "the program counter must be a whole register");
                return self.fail(
                    fault.help("name an element of an array directly, as in `let PC = \"R[15]\"`"),
                );
            }
        };
        let storage = &mut self.spec.storages[id.0];
        if storage.kind != StorageKind::Register || storage.shared || storage.role.is_some() {
            return self.fail_at(span, "the program counter must be a plain `reg`");
        }
        if !location.ty.is_integer() || whole.width() > 64 {
            return self.fail_at(
                span,
                "the program counter must be an integer of at most 64 bits",
            );
        }
        storage.role = Some(Role::Pc);
        Ok(())
    }

    /// Without a program counter, instructions run in a row, whatever they write to a register.
    fn warn_of_likely_counter(&mut self) {
        const NAMES: [&str; 6] = [
            "pc",
            "ip",
            "eip",
            "rip",
            "programcounter",
            "instructionpointer",
        ];
        let mut declarations = self.spec.storages.iter().map(|it| &it.declaration);
        let is_likely = |name: &str| NAMES.contains(&&*name.to_lowercase().replace('_', ""));
        if let Some(Declaration { name, span, .. }) = declarations.find(|it| is_likely(&it.name)) {
            let warning = Diagnostic::warning("the specification has no program counter")
                .at(*span, "writing this does not branch")
                .help(format!("name it `PC`, or add `let PC = \"{name}\"`"));
            self.report(warning);
        }
    }

    /// Picks the `mem` that is shared, or else the largest.
    fn main_memory(&mut self) -> Fallible<()> {
        let rank = |id: &StorageId| {
            let memory = &self.spec[*id];
            (
                memory.shared,
                memory.length.unwrap_or(1) * u128::from(memory.ty.width()),
            )
        };
        let arrays = self
            .stores
            .memories
            .iter()
            .filter(|&&id| self.spec[id].length.is_some());
        let Some(id) = arrays.rev().copied().max_by_key(rank) else {
            return Ok(());
        };
        let ((is_shared, bits), span) = (rank(&id), self.spec[id].declaration.span);
        match self.stores.byte_access {
            Some(access) if is_shared => self.fail(
                error(
                    span,
                    "a specification cannot have both a shared `mem` and the memory built-ins",
                )
                .also(access, "a built-in accesses memory here"),
            ),
            Some(_) => Ok(()),
            None if !is_access_width(self.spec[id].ty.width()) || bits > 8 << 64 => {
                let warning =
                    Diagnostic::warning("programs cannot be loaded into this memory").at(span, "");
                self.report(warning.help(
                    "main memory has elements of 1, 2, 4, 8 or 16 bytes, and at most 2 ** 64 bytes",
                ));
                Ok(())
            }
            None => {
                self.spec.storages[id.0].kind = StorageKind::MainMemory;
                Ok(())
            }
        }
    }

    fn special_ops(&mut self) -> Fallible<()> {
        if let Some(handler) = self.special_op("exception", 0)? {
            self.require_detached("a handler", handler)?;
            for id in self.dialect_exceptions.values() {
                self.spec.exceptions[id.0].handler = Some(handler);
            }
        }
        for (name, parameters, hook) in [
            ("invalid_instruction", 0, Hook::InvalidInstruction),
            ("instantiate", 1, Hook::Reset),
        ] {
            if let Some(function) = self.special_op(name, parameters)? {
                self.add_hook(hook, function)?;
            }
        }
        Ok(())
    }

    /// A function that runs the op with this name, giving any parameter the number of the hart.
    fn special_op(&mut self, name: &str, most_parameters: usize) -> Fallible<Option<FunctionId>> {
        let Some((&Ok(Meaning::Rule(op)), span)) = self.globals.get(name) else {
            return Ok(None);
        };
        let Some(rule) = self.as_and_rule(op).filter(|_| !self.spec[op].is_mode) else {
            return Ok(None);
        };
        let arguments = rule.parameters.iter().map(|parameter| match parameter.ty {
            ParameterType::Immediate(ty) => Some(Argument::Value(
                self.role_value(Role::HartId).zero_extend(ty.width()),
            )),
            ParameterType::Rule(_) => None,
        });
        let arguments: Option<Vec<_>> = arguments.collect();
        let Some(arguments) = arguments.filter(|arguments| arguments.len() <= most_parameters)
        else {
            let takes = if most_parameters == 0 {
                "no parameters"
            } else {
                "one immediate parameter"
            };
            return self.fail_at(span, format!("the special op `{name}` takes {takes}"));
        };
        let kind = StmtKind::Run(Instance::New(op, arguments), "action".into());
        let body = Body {
            locals: Vec::new(),
            statements: vec![Stmt { kind, span }],
        };
        let declaration = Declaration::clone(&self.spec[op].declaration);
        self.add_function(declaration, Vec::new(), None, body)
            .map(Some)
    }

    fn elf_machine(&mut self) -> Fallible<()> {
        match self.globals.get("ELF_MACHINE") {
            Some((Ok(meaning), span))
                if meaning
                    .as_integer()
                    .and_then(|number| number.to_u16())
                    .is_none() =>
            {
                self.fail_at(
                    span,
                    format!("`ELF_MACHINE` must be a number from 0 to {}", u16::MAX),
                )
            }
            _ => Ok(()),
        }
    }

    fn common_instructions(&mut self) -> Fallible<()> {
        let (names, span) = match self.globals.get("COMMON_INSTRUCTIONS") {
            Some((Ok(Meaning::String(names)), span)) => (names.clone(), span),
            Some((Ok(_), span)) => {
                return self.fail_at(span, "`COMMON_INSTRUCTIONS` must be a string");
            }
            _ => return Ok(()),
        };
        // A declaration that failed has been reported already.
        let is_rule = |name| {
            matches!(
                self.globals.get(name),
                Some((Ok(Meaning::Rule(_)) | Err(_), _))
            )
        };
        match names.split_whitespace().find(|name| !is_rule(name)) {
            Some(name) => self.fail_at(span, format!("there is no instruction `{name}`")),
            None => Ok(()),
        }
    }
}

/// Whether the bus can move a value of this many bits in one access.
pub fn is_access_width(width: u32) -> bool {
    matches!(width, 8 | 16 | 32 | 64 | 128)
}

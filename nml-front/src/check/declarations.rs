//! Declarations in general, and those of constants and types.

use std::rc::Rc;

use nml_ir::{Bits, Constant, Declaration, Enum, EnumId, Type};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::Checker;
use super::generics::Template;
use super::meaning::{Meaning, Members, Ty};
use super::scope::Frame;
use crate::report::{Fallible, error};
use crate::syntax::ast::{self, DeclarationKind};

/// The fields of a structure, each with its lowest bit and its type.
pub type Structure = FxHashMap<Rc<str>, (u32, Ty)>;

/// The members of an enumeration.
pub type Enumeration = FxHashMap<Rc<str>, Bits>;

/// The predeclared enumeration `Access`.
pub const ACCESS: Ty = Ty {
    kind: Type::Card(3),
    members: Members::Enumeration(EnumId(0)),
};

/// What the IR keeps of every declaration.
pub fn heading(declaration: &ast::Declaration) -> Declaration {
    Declaration {
        name: declaration.name.to_string(),
        doc: declaration.doc.clone(),
        span: declaration.name.span,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declaration(&mut self, declaration: &'a ast::Declaration) {
        self.frame = Frame::default();
        let (name, heading) = (&declaration.name, heading(declaration));
        let meaning = match &declaration.kind {
            DeclarationKind::Let(value) => self.constant_declaration(name, value),
            DeclarationKind::Type(ty) => self.ty(ty).map(Meaning::Type),
            DeclarationKind::Struct(fields) => self.structure(name, fields),
            DeclarationKind::Enum(ty, members) => self.enumeration(heading, ty, members),
            DeclarationKind::Config(ty, default) => self.config(heading, ty, default),
            DeclarationKind::Storage(storage) => self.storage(heading, storage),
            DeclarationKind::Function(function) => {
                self.template(heading, Template::Function(function))
            }
            DeclarationKind::AndRule(head, rule) => {
                self.template(heading, Template::Rule(*head, rule))
            }
            DeclarationKind::OrRule(head, generics, alternatives) => {
                self.template(heading, Template::Choice(*head, generics, alternatives))
            }
            DeclarationKind::Exception(parameters, attributes) => {
                self.exception(heading, parameters, attributes)
            }
            // These declare no name of their own.
            DeclarationKind::Layout(word, items) => {
                return self.layout(heading, word, items).unwrap_or(());
            }
            DeclarationKind::Hook(function) => return self.hook(heading, function).unwrap_or(()),
            DeclarationKind::Extension(head, alternatives) => {
                return self.extend_rule(name, *head, alternatives).unwrap_or(());
            }
        };
        self.define(name, meaning);
    }

    fn constant_declaration(&mut self, name: &ast::Name, value: &ast::Expr) -> Fallible<Meaning> {
        let term = self.term(value)?;
        let Some(meaning) = self.as_constant(&term)? else {
            let fault = self.mismatch("a constant", &term);
            return self.fail(match term.meaning {
                Meaning::Type(_) => fault.help("name a type with `type`"),
                _ => fault,
            });
        };
        let constant = match &meaning {
            Meaning::String(text) => Some(Constant::String(text.to_string())),
            other => other.as_integer().map(Constant::Integer),
        };
        self.spec
            .constants
            .extend(constant.map(|constant| (name.to_string(), constant)));
        Ok(meaning)
    }

    fn structure(&mut self, name: &ast::Name, fields: &[ast::Parameter]) -> Fallible<Meaning> {
        if fields.is_empty() {
            return self.fail_at(name.span, "a structure needs at least one field");
        }
        self.require_distinct("field", fields.iter().map(|field| &field.name));
        let types = self.each(fields, |this, field| this.ty(&field.ty))?;
        let mut structure = Structure::default();
        let mut width = 0;
        for (field, ty) in fields.iter().zip(types) {
            structure.insert(field.name.text.clone(), (width, ty));
            width = self.checked_width((width + ty.width()) as usize, field.name.span)?;
        }
        let members = Members::Structure(self.structures.len());
        self.structures.push(structure);
        Ok(Meaning::Type(Ty {
            kind: Type::Card(width),
            members,
        }))
    }

    fn enumeration(
        &mut self,
        heading: Declaration,
        ty: &ast::Expr,
        members: &[ast::Member],
    ) -> Fallible<Meaning> {
        let term = self.term(ty)?;
        let ty = self.integer_type(&term)?;
        self.require_distinct("member", members.iter().map(|member| &member.name));
        let mut next = BigInt::ZERO;
        let mut table = Vec::new();
        for ast::Member { name, value } in members {
            if let Some(value) = value {
                let term = self.term(value)?;
                next = self.integer_constant(&term)?;
            }
            if !super::convert::fits(&next, ty.width()) {
                let message =
                    format!("`{name}` has the value {next}, which does not fit in `{ty}`");
                return self.fail(error(name.span, message));
            }
            table.push((name.to_string(), Bits::from_signed(ty.width(), &next)));
            next += 1;
        }
        Ok(Meaning::Type(self.add_enumeration(heading, ty.kind, table)))
    }

    fn add_enumeration(
        &mut self,
        declaration: Declaration,
        kind: Type,
        members: Vec<(String, Bits)>,
    ) -> Ty {
        let id = EnumId(self.spec.enums.len());
        let by_name = members
            .iter()
            .map(|(name, value)| (name.as_str().into(), value.clone()));
        self.enumerations.push(by_name.collect());
        self.spec.enums.push(Enum {
            declaration,
            members,
        });
        Ty {
            kind,
            members: Members::Enumeration(id),
        }
    }

    pub(super) fn predeclare_access(&mut self) {
        let names = ["Fetch", "Load", "Store", "Atomic", "Reserve", "Conditional"];
        let members = (0_u8..)
            .zip(names)
            .map(|(value, name)| (name.into(), Bits::new(ACCESS.width(), value)));
        let declaration = Declaration {
            name: "Access".into(),
            doc: "The kinds of memory access.".into(),
            ..Declaration::default()
        };
        let ty = self.add_enumeration(declaration, ACCESS.kind, members.collect());
        self.globals.predeclare("Access", Meaning::Type(ty));
    }
}

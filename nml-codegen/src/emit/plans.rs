//! Plans: what each instruction works out once, when it is decoded.

use std::collections::BTreeSet;

use nml_ir::lower::{Ending, FamilyId, FieldType, Stage, Step};
use nml_ir::{Expr, ExprKind, Role, StorageId, StorageKind};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Context;
use super::code::{atom, doc, ident, initializer, mentions, parameter};
use super::names::Namespace;
use super::printer::{Parameters, Printer};
use super::repr::{debug_name, resize, rust_type};
use super::types::braced;

impl Context<'_> {
    pub(super) fn plans(&self) -> Vec<TokenStream> {
        let mut items = self.start();
        let mut functions = Namespace::default();
        for &family in self.program.plans.keys().rev() {
            let mut forms = Vec::new();
            let arms = (0..self.program.shapes[family].forms.len()).map(|form| {
                let (item, call) = self.plan_function(family, form, &mut functions);
                forms.push(item);
                let pattern = self.planned_pattern(family, form, &call);
                quote!(#pattern => #call,)
            });
            let dispatch = quote!(match *self { #(#arms)* });
            let parameters = self
                .common_parameters(family)
                .into_iter()
                .map(|(name, ty)| {
                    let name = parameter(name, &dispatch);
                    quote!(#name: #ty)
                });
            let name = &self.names.families[family.min(self.program.shapes.instructions()).0];
            items.push(quote! {
                impl #name {
                    pub(super) fn plan(&self, #(#parameters),*) -> Executed<()> { #dispatch }
                }
            });
            items.append(&mut forms);
        }
        items
    }

    /// A pattern for a form that has a plan, which binds the fields that `call` reads.
    fn planned_pattern(&self, family: FamilyId, form: usize, call: &TokenStream) -> TokenStream {
        if family != FamilyId::PLANNED {
            return self.form_pattern(family, form, call);
        }
        let shapes = &self.program.shapes;
        let route = &shapes.routes[form];
        let variables = &self.names.form(family, form).fields;
        self.route_pattern(
            shapes.instructions(),
            route.form,
            &route.turns,
            variables,
            call,
        )
    }

    /// `variables` name the fields along a route, apart from those at which it turns.
    fn route_pattern(
        &self,
        family: FamilyId,
        form: usize,
        turns: &[(usize, usize)],
        variables: &[Ident],
        call: &TokenStream,
    ) -> TokenStream {
        let mut fields: Vec<_> = self.names.form(family, form).fields.iter().collect();
        let inner = turns.split_first().map(|(&(position, choice), turns)| {
            let FieldType::Family(inner) =
                self.program.shapes[family].forms[form].fields[position].ty
            else {
                unreachable!("a route turns at a family");
            };
            let name = fields.remove(position);
            let pattern =
                self.route_pattern(inner, choice, turns, &variables[fields.len()..], call);
            quote!(#name: #pattern)
        });
        let bound = fields
            .iter()
            .zip(variables)
            .filter(|(_, variable)| mentions(call, variable));
        let mut parts: Vec<_> = bound
            .map(|(name, variable)| initializer(name, variable))
            .collect();
        let rest = (parts.len() < fields.len()).then(|| quote!(..));
        parts.extend(inner.into_iter().chain(rest));
        let (variant, parts) = (self.variant_path(family, form), braced(parts));
        quote!(#variant #parts)
    }

    /// The type that holds the initial values which plans read.
    fn start(&self) -> Vec<TokenStream> {
        let storages = self.initial_storages();
        let fields = storages.iter().map(|&id| {
            let (name, ty) = (
                &self.names.storages[id.0],
                rust_type(self.spec[id].ty.width()),
            );
            quote!(pub #name: #ty)
        });
        let values = storages.iter().map(|&id| {
            let value = match self.spec[id].role {
                Some(Role::Pc) => resize(atom!(site.address), 64, self.spec[id].ty.width()),
                Some(Role::InstructionLength) => atom!(site.length),
                Some(Role::InstructionBits) => atom!(site.bits),
                _ if self.spec[id].kind == StorageKind::Field => self.field_value(id),
                _ => self.storage(atom!(cpu), id),
            };
            initializer(&self.names.storages[id.0], value)
        });
        let mut body = quote!(Self { #(#values,)* });
        if mentions(&body, &ident("fields")) {
            body = quote!(let fields = instruction.fields(); #body);
        }
        let [instruction, site, cpu] =
            ["instruction", "site", "cpu"].map(|it| parameter(it, &body));
        let doc = doc(
            "What is known when an instruction starts. A plan reads it, not the hart,\nwhich the instruction's first operations may have changed already.",
        );
        vec![
            quote!(#doc pub struct Start { #(#fields,)* }),
            quote! {
                impl Start {
                    #[inline]
                    pub fn new(#instruction: &Instruction, #site: Site, #cpu: &Cpu) -> Self { #body }
                }
            },
        ]
    }

    fn initial_storages(&self) -> BTreeSet<StorageId> {
        let mut storages = BTreeSet::new();
        let mut collect = |part: &Expr| {
            if let ExprKind::Initial(storage) = *part.kind()
                && self.spec[storage].role != Some(Role::Spill)
            {
                storages.insert(storage);
            }
        };
        for plan in self.program.plans.values().flatten() {
            plan.definitions
                .iter()
                .for_each(|(_, value)| value.walk(&mut collect));
            plan.stage
                .for_each_expr(&mut |value| value.walk(&mut collect));
        }
        for body in self.program.planning_functions.values() {
            body.statements
                .iter()
                .for_each(|it| it.walk_exprs(&mut collect));
        }
        storages
    }

    /// What the plans of a family take besides their operands.
    fn common_parameters(&self, family: FamilyId) -> Vec<(Ident, TokenStream)> {
        let mut parameters = vec![
            (ident("planner"), quote!(&mut impl Planner<Cpu>)),
            (ident("at"), quote!(&Start)),
        ];
        if family != FamilyId::PLANNED {
            parameters.extend([
                (ident("phase"), quote!(Phase)),
                (ident("spill"), quote!(u8)),
            ]);
        }
        parameters
    }

    /// The function that plans one form, and the call of it.
    fn plan_function(
        &self,
        family: FamilyId,
        position: usize,
        functions: &mut Namespace,
    ) -> (TokenStream, TokenStream) {
        let form = &self.program.shapes[family].forms[position];
        let body = self.plan(family, position);
        let fields = self
            .names
            .form(family, position)
            .fields
            .iter()
            .zip(&form.fields);
        let fields = fields.map(|(name, field)| (name.clone(), self.field_type(field.ty)));
        let parameters = self.common_parameters(family).into_iter().chain(fields);
        let used = parameters.filter(|(name, _)| mentions(&body, name));
        let (names, types): (Vec<_>, Vec<_>) = used.unzip();

        let declaration = &self.spec[form.rule].declaration;
        let name = functions.snake(&format!("plan_{}", declaration.name));
        let doc = doc(&self.citation(declaration));
        let item = quote!(#doc fn #name(#(#names: #types),*) -> Executed<()> { #body });
        // An operand may have the same name.
        (item, quote!(self::#name(#(#names),*)))
    }

    fn plan(&self, family: FamilyId, form: usize) -> TokenStream {
        let plan = &self.program.plans[&family][form];
        let mut printer = Printer::new(self, Parameters::Form(family, form));
        printer.is_planning = true;
        let mut code = TokenStream::new();
        for (local, value) in &plan.definitions {
            let value = printer.typed(value);
            let name = printer.declare(*local, &plan.locals[local.0]);
            code.extend(quote!(let #name = #value;));
        }
        code.extend(printer.stage(&plan.stage));
        code
    }
}

impl Printer<'_> {
    fn stage(&self, stage: &Stage) -> TokenStream {
        match stage {
            Stage::If(condition, then, otherwise) => {
                let (condition, then) = (self.expr(condition), self.stage(then));
                match (&**otherwise, self.stage(otherwise)) {
                    (Stage::If(..), rest) => quote!(if #condition { #then } else #rest),
                    (_, rest) => quote!(if #condition { #then } else { #rest }),
                }
            }
            Stage::Stop(statement) => self.stop(statement),
            Stage::Run {
                ends_block,
                steps,
                ending,
            } => {
                let end_block = ends_block.then(|| quote!(planner.end_block();));
                let run = match ending {
                    Some(ending) => self.steps(steps, Some(ending)),
                    None if steps.iter().all(|it| matches!(it, Step::Barrier)) => quote!(Ok(())),
                    None => {
                        let mut phases = steps.split(|it| matches!(it, Step::Barrier));
                        let [now, deferred] =
                            [(); 2].map(|()| self.steps(phases.next().unwrap_or(&[]), None));
                        quote!(match phase { Phase::Now => { #now } Phase::Deferred => { #deferred } })
                    }
                };
                quote!(#end_block #run)
            }
        }
    }

    fn steps(&self, steps: &[Step], ending: Option<&Ending>) -> TokenStream {
        let calls = steps.iter().map(|step| self.step(step));
        let mut calls: Vec<_> = calls.chain(ending.map(|it| self.ending(it))).collect();
        let last = calls.pop().unwrap_or_else(|| quote!(Ok(())));
        quote!(#(#calls?;)* #last)
    }

    fn step(&self, step: &Step) -> TokenStream {
        match step {
            Step::Operation(operation) => {
                let operation = self.invocation(operation);
                quote!(planner.run(#operation))
            }
            Step::Unit {
                operand,
                phase,
                spill,
                ..
            } => {
                let (phase, spill) = (debug_name(phase), self.expr(spill));
                let call = self
                    .family_operand(operand)
                    .dot(quote!(plan(planner, at, Phase::#phase, #spill)));
                quote!(#call)
            }
            Step::Barrier => unreachable!("a phase ends there"),
        }
    }

    fn ending(&self, ending: &Ending) -> TokenStream {
        match ending {
            Ending::GoTo(next) => {
                let next = self.expr(next);
                quote!(planner.go_to(#next))
            }
            Ending::Branch(operation, taken, not_taken) => {
                let operation = self.invocation(operation);
                let (taken, not_taken) = (self.expr(taken), self.expr(not_taken));
                quote!(planner.branch(#operation, #taken, #not_taken))
            }
            Ending::Jump(operation) => {
                let operation = self.invocation(operation);
                quote!(planner.jump(#operation))
            }
        }
    }
}

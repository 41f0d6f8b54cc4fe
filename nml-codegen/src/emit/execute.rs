//! Executors: a plan for each instruction, and the operations that plans hand to an engine.

use std::collections::BTreeSet;

use nml_ir::lower::{Ending, Invocation, Operation, Stage};
use nml_ir::{Expr, ExprKind, Role};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{atom, doc, initializer, mentions, parameter};
use super::names::Namespace;
use super::printer::{Parameters, Printer};
use super::repr::{number, rust_type};
use super::stmt::BodyPrinter;
use super::types::braced;

impl Context<'_> {
    pub(super) fn plans(&self) -> Vec<TokenStream> {
        let family = self.program.shapes.instructions();
        let mut functions = Namespace::for_variables();
        let mut items = Vec::new();
        let dispatch = self.match_forms(family, quote!(*instruction), |position| {
            let form = &self.program.shapes[family].forms[position];
            let body = self.plan(position);
            let fields = self.names.forms[family.0][position]
                .fields
                .iter()
                .zip(&form.fields);
            let fields = fields.map(|(name, field)| (name.clone(), self.field_type(field.ty)));
            let common = [
                ("planner", quote!(&mut impl Planner<Cpu>)),
                ("site", quote!(Site)),
            ];
            let common = common
                .into_iter()
                .map(|(name, ty)| (super::code::ident(name), ty));
            let used = common
                .chain(fields)
                .filter(|(name, _)| mentions(&body, name));
            let (names, types): (Vec<_>, Vec<_>) = used.unzip();

            let declaration = &self.spec[form.rule].declaration;
            let name = functions.snake(&format!("plan_{}", declaration.name));
            let doc = doc(&self.citation(declaration));
            items.push(quote! {
                #doc
                fn #name(#(#names: #types),*) -> Executed<()> { #body }
            });
            // An operand may have the same name.
            quote!(self::#name(#(#names),*))
        });
        let (site, planner) = (
            parameter("site", &dispatch),
            parameter("planner", &dispatch),
        );
        let entry = quote! {
            pub fn plan(
                instruction: &Instruction,
                #site: Site,
                #planner: &mut impl Planner<Cpu>,
            ) -> Executed<()> {
                #dispatch
            }
        };
        items.insert(0, entry);
        items
    }

    fn plan(&self, form: usize) -> TokenStream {
        let plan = &self.program.plans[form];
        let mut printer = Printer::new(
            self,
            Parameters::Form(self.program.shapes.instructions(), form),
        );
        let mut initials = BTreeSet::new();
        let mut collect = |expr: &Expr| {
            expr.walk(&mut |part| {
                if let ExprKind::Initial(storage) = part.kind() {
                    initials.insert(*storage);
                }
            });
        };
        plan.definitions
            .iter()
            .for_each(|(_, value)| collect(value));
        plan.stage.for_each_expr(&mut collect);

        // The context is read first, because a planner may run an operation that changes it.
        let mut code = TokenStream::new();
        for storage in initials {
            use Role::{InstructionBits, InstructionLength, Pc};
            if !matches!(
                self.spec[storage].role,
                Some(Pc | InstructionLength | InstructionBits)
            ) {
                let name = printer.declare_initial(storage);
                let value = self.storage(atom!(planner.cpu()), storage);
                code.extend(quote!(let #name = #value;));
            }
        }
        for (local, value) in &plan.definitions {
            let value = printer.typed(value);
            let name = printer.declare(*local, &plan.locals[local.0]);
            code.extend(quote!(let #name = #value;));
        }
        code.extend(printer.stage(&plan.stage));
        code
    }

    pub(super) fn operations(&self) -> Vec<TokenStream> {
        let operations = self.program.operations.iter().enumerate();
        operations
            .flat_map(|(id, operation)| self.operation(id, operation))
            .collect()
    }

    /// `Model::common_operations`, if the specification names any.
    pub(super) fn common_operations(&self) -> Option<TokenStream> {
        let operations = self.program.operations.iter().zip(&self.names.operations);
        let visits: Vec<_> = operations
            .filter(|(operation, _)| operation.is_common(self.spec, &self.program.callees))
            .map(|(operation, names)| {
                let name = &names.name;
                match operation.output_width {
                    0 => quote!(visitor.run::<operations::#name>();),
                    1 => quote!(visitor.branch::<operations::#name>();),
                    _ => quote!(visitor.jump::<operations::#name>();),
                }
            })
            .collect();
        (!visits.is_empty()).then(|| {
            quote! {
                fn common_operations(visitor: &mut impl runtime::OperationVisitor<Self>) {
                    #(#visits)*
                }
            }
        })
    }

    fn operation(&self, id: usize, operation: &Operation) -> [TokenStream; 2] {
        let names = &self.names.operations[id];
        let fields = names
            .fields
            .iter()
            .zip(&operation.fields)
            .map(|(name, field)| {
                let ty = match field.slots.map(number) {
                    Some(length) => quote!(Slot<#length>),
                    None => rust_type(field.width),
                };
                quote!(pub #name: #ty)
            });
        let fields = if operation.fields.is_empty() {
            quote!(;)
        } else {
            braced(fields)
        };
        let code = BodyPrinter {
            printer: &mut Printer::new(self, Parameters::Operation(id)),
            body: &operation.body,
            can_stop: true,
        }
        .print();
        let users: Vec<_> = operation.users.iter().map(|it| self.citation(it)).collect();
        let (doc, name) = (doc(&users.join(",\n")), &names.name);
        let (cpu, bus) = (parameter("cpu", &code), parameter("bus", &code));
        let output = rust_type(operation.output_width);
        let restartable = (!operation.is_restartable).then(|| {
            quote!(
                const RESTARTABLE: bool = false;
            )
        });
        [
            quote! {
                #doc
                #[derive(Clone, Copy)]
                pub struct #name #fields
            },
            quote! {
                impl Operation<Cpu> for #name {
                    type Output = #output;
                    #restartable
                    #[inline(always)]
                    fn execute(&self, #cpu: &mut Cpu, #bus: &mut impl Bus) -> Executed<#output> {
                        #code
                    }
                }
            },
        ]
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
                operation,
                ending,
            } => {
                let end_block = ends_block.then(|| quote!(planner.end_block();));
                let operation = operation.as_ref().map(|it| self.invocation(it));
                let ending = match ending {
                    Ending::GoTo(next) => {
                        let (operation, next) = (operation.iter(), self.expr(next));
                        quote!(#(planner.run(#operation)?;)* planner.go_to(#next))
                    }
                    Ending::Branch(taken, not_taken) => {
                        let (taken, not_taken) = (self.expr(taken), self.expr(not_taken));
                        quote!(planner.branch(#operation, #taken, #not_taken))
                    }
                    Ending::Jump => quote!(planner.jump(#operation)),
                };
                quote!(#end_block #ending)
            }
        }
    }

    fn invocation(&self, invocation: &Invocation) -> TokenStream {
        let names = &self.context.names.operations[invocation.operation];
        let fields = &self.context.program.operations[invocation.operation].fields;
        let values = fields
            .iter()
            .zip(&invocation.arguments)
            .map(|(field, argument)| {
                let value = self.expr(argument);
                if field.slots.is_some() {
                    atom!(Slot::new(#value))
                } else {
                    value
                }
            });
        let fields = braced(
            names
                .fields
                .iter()
                .zip(values)
                .map(|(name, it)| initializer(name, it)),
        );
        let name = &names.name;
        quote!(operations::#name #fields)
    }
}

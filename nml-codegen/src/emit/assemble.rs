//! The grammar, and the code that makes instructions of what the assembler has read.

use nml_ir::lower::{FamilyId, Parser, Pattern, Read, Token};
use nml_ir::{EnumId, Expr, LocalId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Context;
use super::code::{atom, doc, ident, mentions, parameter};
use super::printer::{Parameters, Printer};
use super::repr::{convert, number};

impl Context<'_> {
    pub(super) fn assembler(&self) -> Vec<TokenStream> {
        let parsers = self.program.assembly.parsers.iter();
        let mut items = vec![self.grammar(), self.entry()];
        items.extend(parsers.map(|parser| self.parser(parser)));
        items
    }

    /// The methods of `Model` that reach the assembler's part of the code.
    pub(super) fn assembler_methods(&self) -> TokenStream {
        let method = match self.spec.layout {
            Some(_) => quote! {
                fn fill(config: &Config, slot: usize, parse: &mut Parse, fields: &mut Fields) -> Result<(), Refusal> {
                    assemble::fill(config, slot, parse, fields)
                }
            },
            None => quote! {
                fn assemble(config: &Config, root: usize, parse: &mut Parse, out: &mut Vec<u8>) -> Result<(), Refusal> {
                    assemble::assemble(config, root, parse, out)
                }
            },
        };
        let alias = self.alias_method();
        quote!(const GRAMMAR: &'static Grammar = &assemble::GRAMMAR; #method #alias)
    }

    fn grammar(&self) -> TokenStream {
        let assembly = &self.program.assembly;
        let mut tables = Vec::new();
        let mut token = |token: &Token| match token {
            Token::Text(text) => quote!(Text(#text)),
            Token::Number => quote!(Number),
            Token::Target => quote!(Target),
            Token::Label => quote!(Label),
            Token::Keywords(words) => quote!(Keywords(&[#(#words),*])),
            Token::Digits(radix) => numbered("Digits", *radix as usize),
            Token::Operand(parser) => numbered("Operand", *parser),
            Token::Name(table) => {
                let known = tables.iter().position(|other| other == table);
                tables.extend(known.is_none().then_some(*table));
                numbered("Name", known.unwrap_or(tables.len() - 1))
            }
        };
        let rules = Vec::from_iter(assembly.parsers.iter().map(|parser| {
            let patterns = parser.patterns.iter().map(|pattern| {
                let tokens = pattern.tokens.iter().map(&mut token);
                quote!(&[#(#tokens),*])
            });
            quote!(&[#(#patterns),*])
        }));
        let tables = tables.into_iter().map(|table| self.names_of(table));
        let roots = assembly.roots.iter().map(|&root| number(root as u64));
        quote! {
            pub const GRAMMAR: Grammar = {
                use grammar::Token::*;
                Grammar { roots: &[#(#roots),*], rules: &[#(#rules),*], tables: &[#(#tables),*] }
            };
        }
    }

    fn names_of(&self, table: EnumId) -> TokenStream {
        let (name, members) = (
            &self.spec[table].declaration.name,
            &self.spec[table].members,
        );
        let values = std::collections::BTreeSet::from_iter(members.iter().map(|member| &member.1));
        let is_complete = values
            .first()
            .is_some_and(|any| 1_usize.checked_shl(any.width()) == Some(values.len()));
        let members = members.iter().filter_map(|(name, value)| {
            let value = number(u64::try_from(value.unsigned()).ok()?);
            Some(quote!((#name, #value)))
        });
        quote!(grammar::NameTable { name: #name, is_complete: #is_complete, members: &[#(#members),*] })
    }

    /// The function that encodes a parse of any root.
    fn entry(&self) -> TokenStream {
        let assembly = &self.program.assembly;
        let arms = (0_u64..).zip(&assembly.roots).map(|(position, &root)| {
            let (position, read) = (number(position), self.parser_call(root));
            let encode = match self.spec.layout {
                Some(_) => quote!(#read.image(Some(config), fields)?;),
                None => self.append(assembly.parsers[root].family, read),
            };
            quote!(#position => { #encode Ok(()) })
        });
        let body = quote!(match root { #(#arms)* _ => Err(Refusal::Unspelled) });
        let [config, parse, fields, out] =
            ["config", "parse", "fields", "out"].map(|it| parameter(it, &body));
        let (name, output) = match self.spec.layout {
            Some(_) => (quote!(fill), quote!(#fields: &mut Fields)),
            None => (quote!(assemble), quote!(#out: &mut Vec<u8>)),
        };
        quote!(pub fn #name(#config: &Config, root: usize, #parse: &mut Parse, #output) -> Result<(), Refusal> { #body })
    }

    /// A statement that adds the bytes of an instruction, an alias or a pseudo op to `out`.
    pub(super) fn append(&self, family: FamilyId, value: TokenStream) -> TokenStream {
        match self.program.shapes.is_shorthand(family) {
            true => quote!(#value.expand(config, out)?;),
            false => quote!(codec::append::<Cpu>(config, &#value, out)?;),
        }
    }

    fn parsed_type(&self, parser: &Parser) -> &Ident {
        match self.program.shapes.record_families.get(&parser.family) {
            Some(record) => &self.names.records[&record.forms[0].rule].name,
            None => &self.names.families[parser.family.0],
        }
    }

    fn parser_name(parser: &Parser) -> Ident {
        ident(if parser.is_blank {
            "read_blank"
        } else {
            "read"
        })
    }

    fn parser_call(&self, parser: usize) -> TokenStream {
        let parser = &self.program.assembly.parsers[parser];
        let (ty, name) = (self.parsed_type(parser), Self::parser_name(parser));
        quote!(#ty::#name(config, parse)?)
    }

    fn parser(&self, parser: &Parser) -> TokenStream {
        let is_alike = |a: &Pattern, b: &Pattern| {
            (&a.operand, &a.reads, &a.condition, &a.field_condition)
                == (&b.operand, &b.reads, &b.condition, &b.field_condition)
        };
        let mut numbers = (0_u64..).map(number);
        let arms = parser.patterns.chunk_by(is_alike).map(|alike| {
            let (numbers, body) = (numbers.by_ref().take(alike.len()), self.pattern(&alike[0]));
            quote!(#(#numbers)|* => { #body })
        });
        let body = match parser.patterns.is_empty() {
            true => quote!(Err(Refusal::Unspelled)),
            false => {
                quote!(Ok(match parse.any() { #(#arms)* _ => return Err(Refusal::Unspelled) }))
            }
        };
        let (ty, name) = (self.parsed_type(parser), Self::parser_name(parser));
        let (config, parse) = (parameter("config", &body), parameter("parse", &body));
        let doc = doc(match parser.is_blank {
            true => "The operand that a spelling leaves out, by the number of its pattern.",
            false => "What a parse stands for.",
        });
        quote! {
            impl #ty {
                #doc
                fn #name(#config: &Config, #parse: &mut Parse) -> Result<Self, Refusal> { #body }
            }
        }
    }

    fn pattern(&self, pattern: &Pattern) -> TokenStream {
        let mut printer = Printer::new(self, Parameters::None);
        let name = |local: usize| ident(format_args!("value_{local}"));
        (0..pattern.reads.len()).for_each(|local| printer.alias(LocalId(local), name(local)));
        let require = |condition: &Expr| {
            let holds = (!condition.is(true)).then(|| printer.expr(condition))?;
            Some(quote!(grammar::require(#holds)?;))
        };
        let (condition, on_fields) = (
            require(&pattern.condition),
            require(&pattern.field_condition),
        );
        let on_fields =
            on_fields.map(|check| quote!(if let Some(fields) = parse.fields() { #check }));
        let operand = printer.decoded(&pattern.operand, &mut |_, local| printer.expr(local));

        let mut code = quote!(#condition #on_fields #operand);
        for (local, read) in pattern.reads.iter().enumerate().rev() {
            let number = |method: &str, width: u32| {
                let (method, bits) = (ident(method), number(width));
                let value = convert(atom!(parse.#method(#bits)?), 64, width);
                quote!(#value)
            };
            let value = match *read {
                Read::Unsigned(width) => number("unsigned", width),
                Read::Signed(width) => number("signed", width),
                Read::Target(width) => number("target", width),
                Read::Address => quote!(parse.address()),
                Read::Operand(parser) => self.parser_call(parser),
                Read::Again(parser, first) => {
                    let (again, first) = (self.parser_call(parser), name(first.0));
                    code = quote!(grammar::require(#again == #first)?; #code);
                    continue;
                }
            };
            let name = match name(local) {
                name if mentions(&code, &name) => quote!(#name),
                _ => quote!(_),
            };
            code = quote!(let #name = #value; #code);
        }
        code
    }
}

fn numbered(variant: &str, value: usize) -> TokenStream {
    let (variant, value) = (ident(variant), number(value as u64));
    quote!(#variant(#value))
}

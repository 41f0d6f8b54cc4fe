//! Every way to write a form, with its conditions and spellings split apart.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::operands::{Binding, Node};
use super::{Expander, Frame};
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, Form};
use crate::{Diagnostic, Expr, Path, Piece, Text};

/// The most ways in which one form can be written.
const MAX_WORDINGS: usize = 4096;

/// One way to write a form.
#[derive(Clone)]
pub struct Wording {
    /// What has to hold for the operands to be written this way.
    pub condition: Expr,
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub enum Part {
    /// A literal, a number, a name or a target.
    Piece(Piece),
    /// The parameters of a label mode.
    Label(Vec<Expr>),
    /// An operand that its family reads.
    Nested(FamilyId, Path),
}

/// Which operands are left to their families.
pub struct Nesting<'a> {
    /// The families, and the records with many wordings, whose texts are the same inside any rule.
    pub closed: &'a BTreeSet<FamilyId>,
    /// The operands that the text looks inside.
    pub inlined: BTreeSet<Path>,
}

impl Wording {
    pub fn of(parts: Vec<Part>) -> Self {
        let condition = true.into();
        Self { condition, parts }
    }
}

impl<'a, 's> Expander<'a, 's> {
    /// The wordings of a form, and whether they are the same inside any other rule.
    pub fn wordings(
        library: &'a mut Library<'s>,
        form: &Form,
        nesting: &Nesting,
    ) -> Result<(Vec<Wording>, bool), Diagnostic> {
        Self::closed_text(library, form, &[], |this, root| {
            this.rule_wordings(root, nesting)
        })
    }

    fn rule_wordings(&mut self, binding: &Binding, nesting: &Nesting) -> Vec<Wording> {
        let operand = match binding {
            Binding::Choice(family, path) => Some((*family, path)),
            Binding::Rule(node) => node
                .operand
                .as_ref()
                .map(|it| (FamilyId::of_record(node.rule), it)),
            Binding::Immediate(_) => None,
        };
        if let Some((family, path)) = operand
            && nesting.closed.contains(&family)
            && !nesting.inlined.contains(path)
            && self.leaves_to_family(family, path)
        {
            return vec![Wording::of(vec![Part::Nested(family, path.clone())])];
        }
        let mut of_node = |this: &mut Self, node: &Rc<Node>| {
            let (rule, frame) = (this.spec.and_rule(node.rule), Frame::of(node));
            if this.spec[node.rule].is_mode && this.spec[node.rule].is_pseudo {
                return vec![Wording::of(vec![Part::Label(this.immediates(node))])];
            }
            this.attribute(node, "init");
            let first = rule.syntax.as_deref().unwrap_or_default();
            let texts = std::iter::once(first).chain(rule.spellings.iter().map(Text::as_slice));
            texts
                .flat_map(|text| this.text_wordings(&frame, text, nesting))
                .collect()
        };
        self.with_node(binding, &mut of_node, &either)
    }

    fn text_wordings(&mut self, frame: &Frame, text: &[Piece], nesting: &Nesting) -> Vec<Wording> {
        let mut all = vec![Wording::of(Vec::new())];
        for piece in text {
            let endings = self.step(|this| this.piece_wordings(frame, piece, nesting));
            let endings = endings.unwrap_or_default();
            self.library.steps += all.len() * endings.len();
            if all.len() * endings.len() > MAX_WORDINGS {
                let message = format!("a rule can be written in more than {MAX_WORDINGS} ways");
                self.fail(&message, "move some of its choices into OR-rules");
                return Vec::new();
            }
            all = (all.iter())
                .flat_map(|start| endings.iter().filter_map(|ending| joined(start, ending)))
                .collect();
        }
        all
    }

    fn piece_wordings(&mut self, frame: &Frame, piece: &Piece, nesting: &Nesting) -> Vec<Wording> {
        match piece {
            Piece::Syntax(instance) => {
                let binding = self.instance(frame, instance);
                self.rule_wordings(&binding, nesting)
            }
            Piece::If(condition, then, otherwise) => {
                let condition = self.value(frame, condition);
                let arm = |this: &mut Self, is_taken| {
                    this.text_wordings(frame, if is_taken { then } else { otherwise }, nesting)
                };
                self.branch_with(&condition, arm, &either)
            }
            _ => {
                let pieces =
                    Piece::map_exprs(std::slice::from_ref(piece), &mut |it| self.value(frame, it));
                vec![Wording::of(pieces.into_iter().map(Part::Piece).collect())]
            }
        }
    }
}

/// One wording after another, unless their conditions contradict each other.
fn joined(start: &Wording, ending: &Wording) -> Option<Wording> {
    let held = start.condition.conjuncts();
    let mut more = ending.condition.conjuncts().into_iter();
    (!more.any(|it| held.contains(&it.not()))).then(|| Wording {
        condition: start.condition.and_also(&ending.condition),
        parts: [&start.parts[..], &ending.parts].concat(),
    })
}

fn either(condition: &Expr, then: Vec<Wording>, otherwise: Vec<Wording>) -> Vec<Wording> {
    let arms = [(condition.clone(), then), (condition.not(), otherwise)];
    let under = |(outer, arm): (Expr, Vec<Wording>)| {
        arm.into_iter().map(move |wording| Wording {
            condition: outer.and_also(&wording.condition),
            ..wording
        })
    };
    arms.into_iter().flat_map(under).collect()
}

//! Saying how a run ended.

use nml_machine::Outcome;
use serde_json::{Value, json};

use crate::board::{Board, SOURCE_NAME_HINT};
use crate::failure::{LIMIT, OWN_ERROR, tell};

pub struct Report<'a> {
    pub board: &'a Board,
    pub outcome: Outcome,
    pub seconds: f64,
}

impl Report<'_> {
    /// A code that does not fit is clamped, because its low byte may be the 0 that means success.
    pub fn exit_code(&self) -> u8 {
        match self.outcome {
            Outcome::Exited(code) => code.try_into().unwrap_or(u8::MAX),
            Outcome::Limit => LIMIT,
            Outcome::Stuck(_) => OWN_ERROR,
        }
    }

    /// Tells the user about any ending but success.
    pub fn explain(&self) {
        match &self.outcome {
            Outcome::Exited(0) => {}
            Outcome::Exited(code) => {
                tell("note", format_args!("the program exited with code {code}"));
            }
            Outcome::Limit => {
                let (count, next) = (self.instructions(), self.board.machine.location());
                let message = format_args!("reached the instruction limit ({count}) at {next}");
                tell("error", message);
                self.tell_likely_mistakes();
            }
            Outcome::Stuck(stuck) => {
                tell("error", format_args!("the program cannot go on: {stuck}"));
                if let Some(note) = &stuck.note {
                    tell("note", note);
                }
                self.tell_likely_mistakes();
                if self.board.lacks_tohost && !self.board.runs_text {
                    let hint = "the program has no `tohost` symbol to exit through; see --tohost";
                    tell("note", hint);
                }
            }
        }
    }

    fn tell_likely_mistakes(&self) {
        if self.board.runs_text {
            let hint = format_args!("this text was run as a flat image; {SOURCE_NAME_HINT}");
            tell("note", hint);
        }
        if let Some(request) = self.board.machine.ignored_request() {
            let hint = match request.cast_signed() {
                ..0 if request % 2 == 1 => "; an exit code cannot be negative",
                _ => "",
            };
            let message = format_args!("the request {request:#x} in `tohost` was ignored{hint}");
            tell("note", message);
        }
    }

    pub fn tell_figures(&self) {
        let (count, seconds, mips) = (self.instructions(), self.seconds, self.mips());
        let figures = format_args!("{count} instructions in {seconds:.3} s, {mips:.0} MIPS");
        tell("stats", figures);
    }

    pub fn to_json(&self) -> Value {
        let (outcome, code, stuck) = match &self.outcome {
            Outcome::Exited(code) => ("exit", Some(code), None),
            Outcome::Limit => ("limit", None, None),
            Outcome::Stuck(stuck) => ("stuck", None, Some(stuck)),
        };
        let next = self.board.machine.location();
        let location = stuck.map_or(&next, |stuck| &stuck.location);
        json!({
            "outcome": outcome,
            "code": code,
            "cause": stuck.map(|stuck| &stuck.cause),
            "hart": stuck.and_then(|stuck| stuck.hart),
            "pc": format!("{:#x}", location.pc),
            "instruction": location.instruction,
            "instructions": self.instructions(),
            "seconds": self.seconds,
            "mips": self.mips(),
        })
    }

    fn instructions(&self) -> u64 {
        self.board.machine.harts().retired()
    }

    fn mips(&self) -> f64 {
        self.instructions() as f64 / self.seconds / 1e6
    }
}

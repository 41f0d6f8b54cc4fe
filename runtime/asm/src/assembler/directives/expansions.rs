//! Reading text from elsewhere or more than once, within limits.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::macros::Macro;
use super::{Call, leading_directive};
use crate::assembler::cursor::{Cursor, Read, fault, quoted};
use crate::assembler::source::{Origin, Position};
use crate::assembler::{Assembly, limits};

pub const REPEATS: [&str; 3] = [".rept", ".irp", ".irpc"];

#[derive(Default)]
pub struct Expansions {
    pub(super) macros: FxHashMap<Vec<u8>, Rc<Macro>>,
    /// How many macros have been expanded, which `\@` stands for.
    pub(super) calls: usize,
    /// How many are being expanded.
    pub(super) open_macros: usize,
    /// Whether `.exitm` is on its way out of one.
    pub(super) leaves_macro: bool,
    /// Whether `.end` has come.
    leaves_program: bool,
    /// The conditions that are open in the text being read.
    pub(super) conditions: Vec<Position>,
    pub included: BTreeSet<PathBuf>,
    depth: usize,
    /// How much text has been expanded.
    size: usize,
}

impl Expansions {
    #[inline]
    pub fn is_leaving(&self) -> bool {
        self.leaves_macro || self.leaves_program
    }

    #[inline]
    pub fn macro_named(&self, name: &[u8]) -> Option<Rc<Macro>> {
        self.macros.get(name).cloned()
    }
}

impl Assembly<'_> {
    /// Counts text that is about to be read. Passing the limit ends the run.
    pub(super) fn spend(&mut self, size: usize, at: usize) -> Read {
        self.expansions.size = self.expansions.size.saturating_add(size);
        if self.expansions.size > limits::EXPANDED_TEXT {
            self.is_stopped = true;
            let most = limits::EXPANDED_TEXT >> 20;
            return fault(
                at,
                format!("macros, repeats and included files can add up to at most {most} MiB"),
            );
        }
        Ok(())
    }

    pub(super) fn nested(&mut self, at: usize, read: impl FnOnce(&mut Self)) -> Read {
        if self.expansions.depth == limits::EXPANSION_DEPTH {
            self.is_stopped = true;
            let most = limits::EXPANSION_DEPTH;
            return fault(
                at,
                format!("macros, repeats and included files can nest at most {most} deep"),
            );
        }
        self.expansions.depth += 1;
        read(self);
        self.expansions.depth -= 1;
        Ok(())
    }

    pub(super) fn repeat(&mut self, call: &mut Call) -> Read {
        let body = body(call, &REPEATS, ".endr")?;
        let times = self.count(&mut call.operands)? as usize;
        self.spend(
            times.saturating_mul(body.len().max(limits::LEAST_EXPANSION)),
            call.at,
        )?;
        self.nested(call.at, |this| {
            for _ in 0..times {
                if this.is_stopped || this.expansions.is_leaving() {
                    break;
                }
                this.read_part(body.clone());
            }
        })
    }

    pub(super) fn include(&mut self, call: &mut Call) -> Read {
        let (path, text) = self.load(&mut call.operands)?;
        self.nested(call.at, |this| this.read_file(&path, text))
    }

    /// The file that a string names, with its contents.
    pub(super) fn load(&mut self, cursor: &mut Cursor) -> Read<(PathBuf, Vec<u8>)> {
        /// What opening a file counts as, since it takes far longer than reading a few bytes.
        const OPENING: usize = 1024;
        let (at, name) = (cursor.start(), cursor.string()?);
        let folders = self.assembler.folders.iter().map(PathBuf::as_path);
        let folders = self
            .current_file()
            .parent()
            .into_iter()
            .chain(folders)
            .chain([Path::new("")]);
        let paths =
            Vec::from_iter(folders.map(|folder| folder.join(&*String::from_utf8_lossy(&name))));
        let Some((size, path)) = paths.into_iter().find_map(|path| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((facts.len() as usize, path))
        }) else {
            return fault(at, format!("there is no file {}", quoted(&name)));
        };
        self.spend(size.max(OPENING), at)?;
        self.expansions.included.insert(path.clone());
        match std::fs::read(&path) {
            Ok(contents) => Ok((path, contents)),
            Err(error) => fault(at, format!("cannot read {}: {error}", quoted(&name))),
        }
    }

    fn current_file(&self) -> &Path {
        let mut source = self.source;
        loop {
            match &self.sources[source as usize].origin {
                Origin::File(path) => return path,
                Origin::Expansion { body, .. } => source = body.source,
            }
        }
    }

    pub(super) fn leave_program(&mut self) -> Read {
        self.expansions.leaves_program = true;
        Ok(())
    }
}

/// Takes the statements up to the directive that ends the one being read.
pub fn body(call: &mut Call, starts: &[&str], end: &str) -> Read<Range<usize>> {
    let (start, mut depth) = (call.later.rest.start, 0_usize);
    for (directive, at, mut operands) in call.later.by_ref().map(leading_directive) {
        if directive != end.as_bytes() {
            depth += usize::from(starts.iter().any(|start| start.as_bytes() == directive));
        } else if depth == 0 {
            return operands.finish().map(|()| start..at);
        } else {
            depth -= 1;
        }
    }
    fault(call.at, format!("this has no `{end}`"))
}

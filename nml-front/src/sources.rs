//! Finds files and turns their bytes into clean text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use nml_ir::{Diagnostic, SourceFile, Span};

use crate::limits;
use crate::report::{Fallible, Report, error};

/// A file whose bytes are not yet known to be text.
pub struct RawFile {
    name: String,
    path: Option<PathBuf>,
    bytes: Vec<u8>,
}

impl RawFile {
    /// A file that was named from outside the specification, and so is known by its last part.
    pub fn new(path: &Path, bytes: Vec<u8>) -> Self {
        let name = path.file_name().unwrap_or(path.as_os_str());
        Self {
            name: name.to_string_lossy().into_owned(),
            path: Some(path.into()),
            bytes,
        }
    }

    /// Reads no more than is needed to see that a file is too large.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let most = limits::SOURCE_BYTES.most as u64 + 1;
        File::open(path)?.take(most).read_to_end(&mut bytes)?;
        Ok(Self::new(path, bytes))
    }

    /// One of the files that ship with the compiler.
    pub fn embedded(name: &str) -> Option<Self> {
        Some(Self {
            name: name.into(),
            path: None,
            bytes: nml_specs::file(name)?.into(),
        })
    }
}

/// The files read so far. The first is the root.
pub struct Sources<'o> {
    pub files: Vec<SourceFile>,
    include_dirs: &'o [PathBuf],
    bytes: usize,
}

impl<'o> Sources<'o> {
    pub fn new(include_dirs: &'o [PathBuf]) -> Self {
        Self {
            files: Vec::new(),
            include_dirs,
            bytes: 0,
        }
    }

    pub fn text(&self, file: u32) -> &str {
        &self.files[file as usize].text
    }

    /// Decodes a file and gives its number. `origin` is the directive that asks for it.
    pub fn add(
        &mut self,
        raw: RawFile,
        origin: Option<Span>,
        report: &mut Report,
    ) -> Fallible<u32> {
        let RawFile { name, path, bytes } = raw;
        let file = self.files.len() as u32;
        self.bytes += bytes.len();
        let refusal = if self.bytes > limits::SOURCE_BYTES.most {
            Some(limits::SOURCE_BYTES.error())
        } else if name.ends_with(".mmu") {
            let message = format!("`{name}` is an MMU specification, and these are out of scope");
            Some(Diagnostic::error(message).help(
                "compile the `.nml` file, which works without it, and describe paging with `on translate`",
            ))
        } else if is_utf16(&bytes) {
            Some(Diagnostic::error(format!("`{name}` is UTF-16 text")).help("save it as UTF-8"))
        } else {
            None
        };
        if let Some(refusal) = refusal {
            let text = String::new();
            self.files.push(SourceFile { name, path, text });
            return Err(report.add(match origin {
                Some(span) => refusal.at(span, ""),
                None => refusal,
            }));
        }

        let text = normalize(&String::from_utf8_lossy(&bytes));
        let fault = str::from_utf8(&bytes).err().map(|fault| {
            let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let label = format!("the byte {:#04x}", bytes[fault.valid_up_to()]);
            Diagnostic::error(format!("`{name}` is not valid UTF-8"))
                .at(character_span(file, &text, start), label)
                .help("save it as UTF-8")
        });
        self.files.push(SourceFile { name, path, text });
        fault.map_or(Ok(file), |fault| Err(report.add(fault)))
    }

    /// Finds the file that the `#include` at `span` asks for.
    pub fn include(&mut self, wanted: &str, span: Span, report: &mut Report) -> Fallible<u32> {
        let candidates = self.candidates(wanted, span.file);
        for (name, path) in &candidates {
            let mut known = self.files.iter();
            if let Some(file) = known.position(|file| file.name == *name && file.path == *path) {
                return Ok(file as u32);
            }
            let found = match path {
                None => RawFile::embedded(name),
                // Anything but a plain file could block for ever.
                Some(path) if !path.is_file() => None,
                Some(path) => Some(RawFile::read(path).map_err(|cause| {
                    report.add(error(
                        span,
                        format!("cannot read {}: {cause}", path.display()),
                    ))
                })?),
            };
            if let Some(raw) = found {
                let name = name.clone();
                return self.add(RawFile { name, ..raw }, Some(span), report);
            }
        }
        let paths = candidates.iter().filter_map(|(_, path)| path.as_ref());
        let mut tried: Vec<_> = paths.map(|path| path.display().to_string()).collect();
        tried.dedup();
        tried.push("the files that ship with the compiler".into());
        Err(report.add(
            error(span, format!("cannot find `{wanted}`"))
                .help(format!("tried {}", tried.join(", ")))
                .help("add its folder with `-I`"),
        ))
    }

    /// The names and paths that an included file may have, in the order that they are tried.
    fn candidates(&self, wanted: &str, includer: u32) -> Vec<(String, Option<PathBuf>)> {
        let beside = |file: &SourceFile| {
            let sibling = |path: &Path| path.parent().unwrap_or(path).join(wanted);
            let name = portable_name(&sibling(Path::new(&file.name)));
            (name, file.path.as_deref().map(sibling))
        };
        let name = portable_name(Path::new(wanted));
        let in_folders = self
            .include_dirs
            .iter()
            .map(|folder| Some(folder.join(wanted)));
        [includer as usize, 0]
            .map(|file| beside(&self.files[file]))
            .into_iter()
            .chain(in_folders.chain([None]).map(|path| (name.clone(), path)))
            .collect()
    }
}

/// The span of the character at `start`.
pub fn character_span(file: u32, text: &str, start: usize) -> Span {
    let length = text[start..].chars().next().map_or(0, char::len_utf8);
    Span {
        file,
        start: start as u32,
        end: (start + length) as u32,
        line: 1 + count_lines(&text[..start]),
    }
}

/// The number of line ends in `text`.
pub fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

/// A path as it is written on every machine. Of an absolute one only the last part is kept.
fn portable_name(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if parts.last().is_some_and(|last| last != "..") => {
                parts.pop();
            }
            _ => parts.push(component.as_os_str().to_string_lossy()),
        }
    }
    let skipped = if path.has_root() {
        parts.len().saturating_sub(1)
    } else {
        0
    };
    parts[skipped..].join("/")
}

/// Without a byte-order mark, UTF-16 shows in the zero half of each ASCII character.
fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=0x7f, 0, 1..=0x7f, 0, ..]
            | [0, 1..=0x7f, 0, 1..=0x7f, ..]
    )
}

/// Removes what editors differ in, so that even positions do not depend on it.
fn normalize(text: &str) -> String {
    let mut text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

//! The manual's examples do what it says.

use std::fs;

use crate::command::run;

const PAGE: &str = include_str!("../../../book/src/assembler.md");

fn blocks(tag: &str) -> impl Iterator<Item = &'static str> {
    PAGE.split("```")
        .filter_map(move |block| block.strip_prefix(tag)?.strip_prefix('\n'))
}

/// Each block of assembly starts with its name, and each session shows what its commands print.
#[test]
fn the_sessions_print_what_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    for source in blocks("asm") {
        let name = source
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# "));
        fs::write(folder.path().join(name.unwrap()), source).unwrap();
    }
    let commands =
        Vec::from_iter(blocks("console").flat_map(|session| session.split("$ nml ").skip(1)));
    assert_eq!(commands.len(), 4);
    for command in commands {
        let (arguments, expected) = command.split_once('\n').unwrap();
        let (_, output, errors) = run(folder.path(), arguments);
        assert_eq!(output + &errors, expected, "{arguments}");
    }
}

//! The copy of the runtime that stand-alone crates carry.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let expand = |path: PathBuf| {
        if path.is_dir() {
            files_under(&path)
        } else {
            vec![path]
        }
    };
    paths.flat_map(expand).collect()
}

#[test]
fn every_source_file_is_carried() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let carried = nml_runtime::package::files().map(|(path, _)| path);
    let carried = carried
        .filter(|&path| path != "mod.rs")
        .chain(["lib.rs", "package.rs"]);
    assert_eq!(
        carried
            .map(|path| source.join(path))
            .collect::<BTreeSet<_>>(),
        files_under(&source).into_iter().collect()
    );
}

//! Lists every `.nml` file under this folder for `include_str!`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=.");
    let mut names = Vec::new();
    collect(Path::new("."), "", &mut names)?;
    names.sort();

    let mut table = String::from("&[\n");
    for name in names {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?})");
        writeln!(table, "    ({name:?}, include_str!({path})),").map_err(io::Error::other)?;
    }
    table.push(']');
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("files.rs"), table)
}

fn collect(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() && name != "target" {
            collect(&entry.path(), &format!("{name}/"), names)?;
        } else if name.ends_with(".nml") {
            names.push(name);
        }
    }
    Ok(())
}

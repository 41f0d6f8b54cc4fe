//! Reading ISA strings such as `rv64gc` and `rv32imac_zicsr`.

use nml_machine::suggest;

/// An extension that an ISA string can name.
struct Extension {
    name: &'static str,
    /// The `config` values that it turns on. One with none is always there.
    settings: &'static [&'static str],
    /// The `config` values of the larger extensions that it exists only as a part of.
    part_of: &'static [&'static str],
}

const fn whole(name: &'static str, settings: &'static [&'static str]) -> Extension {
    Extension {
        name,
        settings,
        part_of: &[],
    }
}

const fn part(name: &'static str, part_of: &'static [&'static str]) -> Extension {
    Extension {
        name,
        settings: &[],
        part_of,
    }
}

const EXTENSIONS: &[Extension] = &[
    whole("i", &[]),
    whole("m", &["has_m"]),
    whole("a", &["has_a"]),
    whole("f", &["has_f"]),
    whole("d", &["has_d", "has_f"]),
    whole("c", &["has_c"]),
    whole("g", &["has_m", "has_a", "has_f", "has_d"]),
    whole("zicclsm", &["allow_misaligned"]),
    whole("zicntr", &[]),
    whole("zicsr", &[]),
    whole("zifencei", &[]),
    whole("zihpm", &[]),
    // Compilers add these to the strings that they print.
    part("zmmul", &["has_m"]),
    part("zaamo", &["has_a"]),
    part("zalrsc", &["has_a"]),
    part("zca", &["has_c"]),
    part("zcf", &["has_c", "has_f"]),
    part("zcd", &["has_c", "has_d"]),
];

/// The value of each `config` that extensions control, given what follows `rv32` or `rv64` in lower
/// case. Extensions may come in any order, and versions are ignored.
pub fn settings(extensions: &str) -> Result<Vec<(&'static str, bool)>, String> {
    let named = names(extensions).into_iter().map(find);
    let named = named.collect::<Result<Vec<_>, _>>()?;
    if !named.iter().any(|it| matches!(it.name, "i" | "g")) {
        return Err("it needs the base `i`, or `g` for `imafd`".into());
    }
    let is_on = |setting: &&str| named.iter().any(|it| it.settings.contains(setting));
    for extension in &named {
        if let Some(missing) = extension.part_of.iter().find(|setting| !is_on(setting)) {
            let (part, whole) = (extension.name, missing.trim_start_matches("has_"));
            return Err(format!(
                "`{part}` is available only together with `{whole}`"
            ));
        }
    }
    let all = EXTENSIONS.iter().flat_map(|extension| extension.settings);
    Ok(all.map(|setting| (*setting, is_on(setting))).collect())
}

fn find(name: &str) -> Result<&'static Extension, String> {
    let found = EXTENSIONS.iter().find(|extension| extension.name == name);
    found.ok_or_else(|| {
        let known: Vec<_> = EXTENSIONS.iter().map(|extension| extension.name).collect();
        format!("there is no extension `{name}`; {}", suggest(name, &known))
    })
}

/// Single letters follow one another. A name that starts with `z`, `s` or `x` runs to an underscore.
fn names(extensions: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for group in extensions.split('_') {
        let (mut letters, long) =
            group.split_at(group.find(['z', 's', 'x']).unwrap_or(group.len()));
        while let Some(letter) = letters.chars().next() {
            let (name, rest) = letters.split_at(letter.len_utf8());
            names.push(name);
            letters = after_version(rest);
        }
        if !long.is_empty() {
            let mut ends = long.char_indices().map(|(index, _)| index);
            let end = ends.find(|&end| after_version(&long[end..]).is_empty());
            names.push(&long[..end.unwrap_or(long.len())]);
        }
    }
    names
}

/// Skips a version such as `2` or `2p1`.
fn after_version(text: &str) -> &str {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
        (rest.len() < text.len()).then_some(rest)
    }
    after_number(text).map_or(text, |rest| {
        (rest.strip_prefix('p').and_then(after_number)).unwrap_or(rest)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    fn check(extensions: &str, expected: &str) {
        let text = super::settings(extensions).map(|settings| {
            let on = settings.iter().filter(|(_, is_on)| *is_on);
            let on: BTreeSet<_> = on.map(|(name, _)| *name).collect();
            Vec::from_iter(on).join(" ")
        });
        let text = text.unwrap_or_else(|error| error);
        assert_eq!(text.split("; the choices").next(), Some(expected));
    }

    #[test]
    fn extensions_turn_settings_on() {
        check("i", "");
        check("gc", "has_a has_c has_d has_f has_m");
        check("id", "has_d has_f");
        check("cmi_zicclsm", "allow_misaligned has_c has_m");
        check("imzicsr_c", "has_c has_m");
        check("i2p1_m2p0_c2_zicsr2p0_zmmul1p0", "has_c has_m");
    }

    #[test]
    fn mistakes_are_named() {
        check("", "it needs the base `i`, or `g` for `imafd`");
        check("gcv", "there is no extension `v`");
        check("gé", "there is no extension `é`");
        check("g_zve32x", "there is no extension `zve32x`");
        check("i_zmmul", "`zmmul` is available only together with `m`");
        check(
            "i_zicrs",
            "there is no extension `zicrs`; did you mean `zicsr`?",
        );
    }
}

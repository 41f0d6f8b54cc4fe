//! Reading the values of options.

use std::ops::Range;

/// A decimal or `0x` hexadecimal number, in which underscores are ignored.
pub fn number(text: &str) -> Result<u64, String> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    }
    .map_err(|_| "expected a 64-bit number, such as 4096 or 0x1000".into())
}

/// `BASE:SIZE`, where the size may end in `K`, `M`, `G` or `T`.
pub fn range(text: &str) -> Result<Range<u64>, String> {
    let (base, size) = (text.split_once(':')).ok_or("expected BASE:SIZE, such as 0x1000:64K")?;
    let size = size.to_ascii_uppercase();
    let (size, unit) = [('K', 10), ('M', 20), ('G', 30), ('T', 40)]
        .into_iter()
        .find_map(|(suffix, bits)| Some((size.strip_suffix(suffix)?, 1 << bits)))
        .unwrap_or((&size, 1));
    let (base, size) = (number(base)?, number(size)?);
    let end = (size.checked_mul(unit)).and_then(|size| base.checked_add(size));
    Ok(base..end.ok_or("the range has to end below 2^64")?)
}

/// `NAME=VALUE`, where the value is a number, `true` or `false`.
pub fn setting(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let value = match value.parse::<bool>() {
        Ok(value) => value.into(),
        Err(_) => number(value).map_err(|error| format!("{error}, or true or false"))?,
    };
    Ok((name.into(), value))
}

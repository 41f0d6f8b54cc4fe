//! Finding the name that was probably meant.

/// The known name that is nearest to a misspelt one, if any is near. Case does not count.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (name, limit) = (name.to_ascii_lowercase(), name.len() / 3);
    let similar = (known.into_iter()).filter(|known| known.len().abs_diff(name.len()) <= limit);
    let scored = similar.map(|it| (strsim::osa_distance(&name, &it.to_ascii_lowercase()), it));
    let (distance, nearest) = scored.min_by_key(|(distance, _)| *distance)?;
    (distance <= limit).then_some(nearest)
}

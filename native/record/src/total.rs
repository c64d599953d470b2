/// A sum that stops at the largest number, since a stored record may hold any.
pub fn total(figures: impl IntoIterator<Item = u64>) -> u64 {
    figures.into_iter().fold(0, u64::saturating_add)
}

pub(crate) fn is_zero(figure: &u64) -> bool {
    *figure == 0
}

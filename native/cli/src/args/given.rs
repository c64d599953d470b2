/// The name of the first option that is given.
pub fn first_given<const N: usize>(options: [(&str, bool); N]) -> Option<&str> {
    let mut options = options.into_iter();
    options.find_map(|(name, is_given)| is_given.then_some(name))
}

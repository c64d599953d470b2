//! Taking the runtime's names of types apart.

/// ``List`1[Int32][]`` is an array.
pub fn is_array(name: &str) -> bool {
    let inside = name
        .strip_suffix(']')
        .map(|name| name.trim_end_matches([',', '*']));
    inside.is_some_and(|name| name.ends_with('['))
}

/// The name without type arguments or ranks: ``System.Collections.Generic.List`1``.
pub fn definition(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

/// The name without its namespace, outer types and arguments: `List`.
pub fn simple(name: &str) -> &str {
    let last = definition(name).rsplit(['.', '+']).next().unwrap_or(name);
    last.split('`').next().unwrap_or(last)
}

/// The arguments of a generic type.
pub fn arguments(name: &str) -> Vec<&str> {
    let (mut found, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, letter) in name.char_indices() {
        match (letter, depth) {
            ('[', 0) => start = at + 1,
            (',' | ']', 1) => found.push(&name[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
        match letter {
            '[' => depth += 1,
            ']' if depth <= 1 => break,
            ']' => depth -= 1,
            _ => {}
        }
    }
    found
}

/// Whether the compiler made the type, for a lambda, an iterator or an async method.
pub fn is_generated(name: &str) -> bool {
    simple(name).starts_with('<')
}

/// `Load` for the state machine `<Load>d__3`, or for the field `<Load>k__BackingField`, or for F#'s `Load@` and `Load@12`.
pub fn written(member: &str) -> &str {
    match member.trim_start_matches('<').split_once('>') {
        Some(("", "4__this")) => "this",
        Some((inner, _)) if member.starts_with('<') && !inner.is_empty() => inner,
        _ => match member.split_once('@') {
            Some((name, line))
                if !name.is_empty()
                    && line
                        .bytes()
                        .all(|byte| byte.is_ascii_digit() || byte == b'-') =>
            {
                name
            }
            _ => member,
        },
    }
}

/// The type as the owner of a field: `Pricing`, or for a generated type the class or method that it was written in.
pub fn owner(name: &str) -> String {
    let outer = definition(name)
        .rsplit_once('+')
        .map(|(outer, _)| simple(outer));
    match (simple(name), outer) {
        (own, _) if !own.starts_with('<') => own.into(),
        (own, Some(outer)) if own.starts_with("<>") => format!("({outer}'s closure)"),
        (own, None) if own.starts_with("<>") => "(a closure)".into(),
        (own, Some(outer)) => format!("{outer}.{}()", written(own)),
        (own, None) => format!("{}()", written(own)),
    }
}

/// For a heading: with its namespace, unless that would bury it.
pub fn title(name: &str) -> String {
    match name.contains('[') || name.starts_with("System.") {
        true => short(name),
        false => name.replace('+', "."),
    }
}

/// As a programmer writes it, and of a length that fits a table.
pub fn short(name: &str) -> String {
    const LONGEST: usize = 90;
    gctest_report::shortened(&gctest_record::short_type(name), LONGEST)
}

//! The runtime's names, cut to what a C# programmer would write.

const KEYWORDS: [(&str, &str); 15] = [
    ("System.Boolean", "bool"),
    ("System.Byte", "byte"),
    ("System.Char", "char"),
    ("System.Decimal", "decimal"),
    ("System.Double", "double"),
    ("System.Int16", "short"),
    ("System.Int32", "int"),
    ("System.Int64", "long"),
    ("System.Object", "object"),
    ("System.SByte", "sbyte"),
    ("System.Single", "float"),
    ("System.String", "string"),
    ("System.UInt16", "ushort"),
    ("System.UInt32", "uint"),
    ("System.UInt64", "ulong"),
];

/// The name that a method's author wrote, and whether the code is a lambda in that method.
/// `Shop.Cart+<Pay>d__3` and `MoveNext` give `Shop.Cart.Pay`. A local function follows its method's name.
pub fn authors_name(class: &str, method: &str) -> (String, bool) {
    let (mut parts, mut member, mut lambda) = (Vec::new(), method, false);
    for part in class.split('[').next().unwrap_or_default().split('+') {
        match part.split_once('@') {
            // F# names a closure after its function and its line.
            Some((function, _)) => (member, lambda) = (function, true),
            None if parts.is_empty() || !part.starts_with('<') => parts.push(with_parameters(part)),
            None if part.starts_with("<>") => {}
            // A state machine, whose every method belongs to the one that it is named after.
            None => member = part,
        }
    }
    let mut locals = Vec::new();
    while let Some((outer, kind)) = member.strip_prefix('<').and_then(|of| of.rsplit_once('>')) {
        lambda |= kind.starts_with("b__");
        locals.extend(kind.strip_prefix("g__").and_then(|of| of.split('|').next()));
        member = outer;
    }
    let class = parts
        .last()
        .map_or("", |of| last_word(of.split('<').next().unwrap_or(of)));
    parts.push(match member {
        ".ctor" | ".cctor" => class.into(),
        // An explicit implementation is named after its interface too.
        _ => last_word(member).into(),
    });
    parts.extend(locals.into_iter().map(String::from));
    (parts.join("."), lambda)
}

fn last_word(name: &str) -> &str {
    name.rsplit(['.', '-']).next().unwrap_or(name)
}

/// `List<T>` for ``List`1``.
fn with_parameters(class: &str) -> String {
    match class.split_once('`') {
        None => class.into(),
        Some((name, "1")) => format!("{name}<T>"),
        Some((name, count)) => {
            let numbers = 1..=count.parse::<u8>().unwrap_or(1);
            let parameters: Vec<_> = numbers.map(|number| format!("T{number}")).collect();
            format!("{name}<{}>", parameters.join(","))
        }
    }
}

/// `Exporter.Write` for `Shop.Exporter.Write`.
pub fn short_method(method: &str) -> &str {
    let dots = method.rmatch_indices('.');
    let start = dots.map(|(at, _)| at + 1).nth(1);
    &method[start.unwrap_or(0)..]
}

/// `List<int>[]` for ``System.Collections.Generic.List`1[System.Int32][]``.
pub fn short_type(name: &str) -> String {
    let mut short = String::new();
    // For each open bracket, whether it holds type arguments and not an array's rank.
    let mut open = Vec::new();
    let mut pieces = name.split_inclusive(['[', ']', ',']).peekable();
    while let Some(piece) = pieces.next() {
        let word = piece.trim_end_matches(['[', ']', ',']);
        let keyword = KEYWORDS.iter().find(|(full, _)| *full == word);
        let last = word.rsplit(['.', '+']).next().unwrap_or(word);
        short += keyword.map_or(last.split('`').next().unwrap_or(last), |(_, word)| word);
        short += match &piece[word.len()..] {
            "[" => {
                let generic = pieces.peek().is_some_and(|of| !of.starts_with([']', ',']));
                open.push(generic);
                if generic { "<" } else { "[" }
            }
            "]" if open.pop() == Some(true) => ">",
            "," if open.last() == Some(&true) => ", ",
            other => other,
        };
    }
    short
}

/// 8 for `8.0.20`.
pub fn major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

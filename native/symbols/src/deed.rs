//! What a frame did, and which instructions can have done that.

use crate::assembly::ANY_TYPE;
use crate::il::Instruction;

/// How the names start of the methods that `new` and `box` can call without the IL showing it.
const HELPERS: [&str; 5] = [
    "System.Runtime",
    "System.Array.",
    "System.GC.",
    "System.Nullable",
    "System.String.Ctor",
];
/// The framework's value types that are most often boxed, without their arguments.
const VALUES: [&str; 19] = [
    "bool",
    "byte",
    "char",
    "decimal",
    "double",
    "float",
    "int",
    "long",
    "sbyte",
    "short",
    "uint",
    "ulong",
    "ushort",
    "DateTime",
    "DateTimeOffset",
    "Guid",
    "KeyValuePair",
    "TimeSpan",
    "ValueTuple",
];

/// What a frame did, as the rest of its stack shows.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Deed {
    /// The method of the next frame inwards.
    pub(crate) called: Option<String>,
    /// The short name of the sample's type, if only the framework is further in. It may be a helper of `new` or `box`.
    pub(crate) allocated: Option<String>,
    /// Whether it asked for a collection, by a call that may have left no frame.
    pub(crate) induced: bool,
    /// The same, for a collection that it only suggested.
    pub(crate) suggested: bool,
}

impl Deed {
    /// The tests of whether an instruction did it, the surest first.
    pub(crate) const SIGNS: [fn(&Self, &Instruction) -> bool; 7] = [
        Self::is_call,
        Self::is_call_to_namesake,
        Self::is_call_to_class,
        Self::is_allocation,
        Self::is_generic_allocation,
        Self::is_call_by_name,
        Self::is_call_for_type,
    ];

    /// Whether no frame further in is the user's.
    pub(crate) fn is_site(&self) -> bool {
        self.allocated.is_some() || self.induced || self.suggested
    }

    fn is_call(&self, instruction: &Instruction) -> bool {
        if self.induced || self.suggested {
            return instruction
                .calls
                .as_ref()
                .is_some_and(|to| match &*to.method {
                    "System.GC.Collect" => self.induced || to.parameters >= 2,
                    "System.GC.GetTotalMemory" => self.induced,
                    "System.GC.AddMemoryPressure" => self.suggested,
                    _ => false,
                });
        }
        let calls = self.called.as_ref().zip(instruction.calls.as_ref());
        calls.is_some_and(|(name, callee)| {
            callee.method == *name
                || callee.slot.is_some() && split(&callee.method).1 == split(name).1
        })
    }

    /// The own names of the method that the instruction calls and of the next frame's, if one class of the framework has both.
    fn in_one_class<'a>(&'a self, instruction: &'a Instruction) -> Option<(&'a str, &'a str)> {
        let (class, name) = split(self.called.as_ref().filter(|_| self.allocated.is_some())?);
        let (other_class, other) = split(&instruction.calls.as_ref()?.method);
        // A `Stream` may be a `MemoryStream`.
        let base = other_class.rsplit('.').next()?;
        class.ends_with(base).then_some((other, name))
    }

    /// `List<T>.Add` is inlined, and calls `List<T>.AddWithResize`.
    fn is_call_to_namesake(&self, instruction: &Instruction) -> bool {
        self.in_one_class(instruction)
            .is_some_and(|(called, next)| next.starts_with(called))
    }

    /// A getter or a constructor seldom calls on.
    fn is_call_to_class(&self, instruction: &Instruction) -> bool {
        let is_plain = instruction.allocates.is_none()
            && instruction
                .calls
                .as_ref()
                .is_some_and(|to| !to.is_trivial());
        is_plain && self.in_one_class(instruction).is_some()
    }

    /// `Enumerable.ToArray` is inlined, and calls an iterator's `ToArray`.
    fn is_call_by_name(&self, instruction: &Instruction) -> bool {
        let calls = self.called.as_ref().zip(instruction.calls.as_ref());
        calls.is_some_and(|(name, to)| to.is_foreign() && split(&to.method).1 == split(name).1)
    }

    /// `String.Concat` is inlined, and leaves only its string to show it.
    fn is_call_for_type(&self, instruction: &Instruction) -> bool {
        let callee = instruction
            .calls
            .as_ref()
            .filter(|to| to.is_foreign() && !to.is_trivial());
        self.called.is_none()
            && callee.is_some_and(|to| to.returns.is_some() && to.returns == self.allocated)
    }

    /// The sample's type, unless the stack shows that a method of the framework made it for itself.
    fn own_allocation(&self) -> Option<&String> {
        let is_helper = |name: &String| HELPERS.iter().any(|start| name.starts_with(start));
        self.allocated
            .as_ref()
            .filter(|_| self.called.as_ref().is_none_or(is_helper))
    }

    fn is_allocation(&self, instruction: &Instruction) -> bool {
        self.own_allocation()
            .is_some_and(|name| instruction.allocates.as_ref() == Some(name))
    }

    fn is_generic_allocation(&self, instruction: &Instruction) -> bool {
        let types = instruction.allocates.as_ref().zip(self.own_allocation());
        types.is_some_and(|(pattern, name)| may_be(pattern, name))
    }
}

/// The class, and the method's own name.
fn split(method: &str) -> (&str, &str) {
    method.rsplit_once('.').unwrap_or_default()
}

/// Whether the type that IL spells as `pattern` can be `name`.
fn may_be(pattern: &str, name: &str) -> bool {
    match (pattern.split_once(ANY_TYPE), pattern.rsplit_once(ANY_TYPE)) {
        // Generic code boxes a `T` even to compare it with null, which allocates nothing for a class.
        (Some(("", "")), _) => {
            !name.ends_with(']')
                && name
                    .split('<')
                    .next()
                    .is_some_and(|of| VALUES.contains(&of))
        }
        (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
        _ => pattern == name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether an instruction that makes `pattern` explains a sample of `allocated` in a frame that called `called`.
    fn explains(pattern: &str, allocated: &str, called: Option<&str>) -> bool {
        let deed = Deed {
            called: called.map(String::from),
            allocated: Some(allocated.into()),
            ..Deed::default()
        };
        let instruction = Instruction {
            allocates: Some(pattern.into()),
            ..Instruction::default()
        };
        deed.is_allocation(&instruction) || deed.is_generic_allocation(&instruction)
    }

    #[test]
    fn what_the_framework_makes_for_itself_is_not_matched_to_a_new_of_the_caller() {
        assert!(explains("int[]", "int[]", None));
        assert!(explains("float[,]", "float[,]", Some("System.Array.Ctor")));
        for pattern in ["int[]", "?[]"] {
            assert!(!explains(
                pattern,
                "int[]",
                Some("System.Collections.Generic.List<T>.Grow")
            ));
        }
    }

    #[test]
    fn the_boxing_of_a_type_parameter_explains_only_a_value() {
        assert!(explains("?", "int", None) && explains("?", "KeyValuePair<int, int>", None));
        assert!(!explains("?", "Order", None) && !explains("?", "KeyValuePair<int, int>[]", None));
    }
}

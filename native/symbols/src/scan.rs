//! From the IL that an address maps to, to the line. In optimised code that IL can span several
//! statements, and hide inlined methods. So we look in it for the instruction that did what the stack shows.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use gctest_record::Code;

use crate::Assembly;
use crate::assembly::ANY_TYPE;
use crate::choice::{Confirmed, Places, choose};
use crate::il::{Callee, Instruction, Slot};
use crate::pdb::Pdb;

/// How many inlined methods deep we look.
const DEEPEST: u32 = 5;
const MOST_GUESSES: u32 = 3;
/// How far out the map of optimised code has been seen to be.
const MOST_LINES_OUT: u32 = 3;
/// A method with more calls and allocations than this is too large for the JIT to inline.
const MOST_INLINED: usize = 40;
/// A search that meets more instructions than this is given up.
const MOST_STEPS: usize = 20_000;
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
const WHOLE: Range<u32> = 0..u32::MAX;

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

/// What all the stacks show of the compiled code that a frame is in.
pub(crate) struct Seen<'a> {
    /// The methods that it really calls, and so has not inlined.
    pub(crate) callees: &'a BTreeSet<&'a str>,
    pub(crate) places: &'a Places,
    pub(crate) confirmed: &'a Confirmed,
}

#[derive(Clone, Default)]
pub(crate) struct Line {
    /// The inlined method that it is in, and whether that is a lambda. `None` for the frame's own.
    pub(crate) inlined: Option<(String, bool)>,
    pub(crate) path: String,
    pub(crate) number: u32,
    pub(crate) boxes: bool,
    /// The method of another assembly that it calls, if that is what was looked for.
    pub(crate) calls: Option<String>,
}

impl Line {
    pub(crate) fn is(&self, other: &Self) -> bool {
        (self.number, &self.path) == (other.number, &other.path)
    }
}

/// Innermost first. The last is the frame's own.
pub(crate) type Lines = Vec<Line>;

struct Query<'a> {
    wanted: &'a dyn Fn(&Instruction) -> bool,
    callees: &'a BTreeSet<&'a str>,
    /// Through how many delegates and virtual calls to try every method that they can reach. The JIT inlines those by its profile.
    guesses: u32,
    steps: usize,
}

pub(crate) struct Scanner {
    pub(crate) pdb: Pdb,
    assembly: Option<Assembly>,
    /// The tokens of the methods that ran.
    compiled: BTreeSet<u32>,
    methods: HashMap<u32, Rc<[Instruction]>>,
    targets: Option<Rc<HashMap<Slot, Vec<Callee>>>>,
}

impl Deed {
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

impl Scanner {
    /// Without the assembly, every line is only near.
    pub(crate) fn new(pdb: Pdb, assembly: Option<Assembly>, compiled: BTreeSet<u32>) -> Self {
        let (methods, targets) = Default::default();
        Self {
            pdb,
            assembly,
            compiled,
            methods,
            targets,
        }
    }

    /// The frame's lines, and whether they are exact. `None` for a method that the compiler made, or if not even near.
    pub(crate) fn lines(&mut self, code: Code, deed: &Deed, seen: &Seen) -> Option<(Lines, bool)> {
        let (method, mapped) = (code.token & 0xff_ffff, code.il_start..code.il_end);
        let all = self.instructions(method);
        let within = || all.iter().filter(|of| mapped.contains(&of.offset));
        let mapped_line = self.line(method, code.il_start).map(|line| line.number);
        // Precompiled code inlines nothing by a profile.
        let most_guesses = if code.precompiled { 0 } else { MOST_GUESSES };
        let mut find = |range, guesses, depth, wanted: &dyn Fn(&Instruction) -> bool| {
            let mut query = Query {
                wanted,
                callees: seen.callees,
                guesses,
                steps: 0,
            };
            let mut found = self.search(method, range, depth, &mut query);
            found.retain(|lines| lines.last().is_some_and(|of| of.inlined.is_none()));
            let confirmed = |lines: &[Line]| seen.confirmed.of(lines, deed.allocated.as_ref());
            choose(found, code.offset, seen.places, confirmed).filter(|_| query.steps <= MOST_STEPS)
        };
        let mut find_deed = |range, guesses| {
            let signs = [
                Deed::is_call,
                Deed::is_call_to_namesake,
                Deed::is_call_to_class,
                Deed::is_allocation,
                Deed::is_generic_allocation,
                Deed::is_call_by_name,
                Deed::is_call_for_type,
            ];
            signs
                .into_iter()
                .find_map(|sign| find(range, guesses, DEEPEST, &|of| sign(deed, of)))
        };
        let callees = || within().filter_map(|of| of.calls.as_ref());
        let is_opaque = callees().any(|callee| callee.slot.is_some());
        // What needs no guess explains one place in the native code, but may not explain two.
        let plain = find_deed(&mapped, 0);
        let is_explained = plain.is_some() && seen.places.len() == 1;
        let guessed = (!is_explained && most_guesses > 0).then(|| find_deed(&mapped, most_guesses));
        let found = guessed.flatten().or(plain);
        // The map of optimised code can be out by a few statements.
        let elsewhere = (found.is_none() && code.is_mapped())
            .then(|| find_deed(&WHOLE, most_guesses))
            .flatten();
        let found = found.or_else(|| {
            // An inlined method of the framework may have done it, which we cannot see into.
            let foreign = find(&mapped, 0, 0, &|of| {
                of.calls
                    .as_ref()
                    .is_some_and(|to| to.is_foreign() && !to.is_trivial())
            });
            let is_close = |lines: &Lines| {
                mapped_line
                    .zip(lines.last())
                    .is_some_and(|(mapped, own)| own.number.abs_diff(mapped) <= MOST_LINES_OUT)
            };
            let is_called =
                |lines: &Lines| lines[0].calls.is_some() && lines[0].calls == deed.called;
            match (elsewhere, foreign.filter(|_| deed.allocated.is_some())) {
                (Some((lines, is_sure)), None) if !is_opaque => Some((lines, is_sure)),
                (Some((lines, _)), None) => {
                    Some((lines, false)).filter(|(lines, _)| is_close(lines))
                }
                (Some((lines, is_sure)), _) if is_called(&lines) => Some((lines, is_sure)),
                (elsewhere, foreign) => foreign.map(|(lines, is_sure)| {
                    let is_alone =
                        !is_opaque && callees().all(|callee| callee.inlinable().is_none());
                    (lines, is_sure && is_alone && elsewhere.is_none())
                }),
            }
        });
        // If the native code does it twice, once may be in a method of the framework that another line calls.
        // The same goes for inlined code that the map leaves out.
        let is_adrift = !code.is_mapped() && !code.precompiled && deed.allocated.is_some();
        let is_twice = (seen.places.len() > 1 || is_adrift) && deed.called.is_none();
        // With no map, only an instruction that fits can place it.
        let found = found.filter(|&(_, is_sure)| is_sure || code.is_mapped());
        let found = found.and_then(|(lines, is_sure)| {
            let calls =
                within().filter(|of| is_twice && of.calls.as_ref().is_some_and(Callee::is_foreign));
            let mut others = calls.filter_map(|of| self.line(method, of.offset));
            let is_disputed = others.any(|other| lines.last().is_some_and(|own| !own.is(&other)));
            let is_near = code.is_mapped() || lines[0].calls.is_none();
            (is_near || !is_disputed).then_some((lines, is_sure && !is_disputed))
        });
        if !code.is_mapped() {
            return found;
        }
        found.or_else(|| {
            // A closure is made before the method's first line.
            let offsets = within().map(|of| of.offset).take(1).chain([code.il_start]);
            let later = all
                .iter()
                .map(|of| of.offset)
                .filter(|&at| at > code.il_start);
            let line = offsets.chain(later).find_map(|at| self.line(method, at))?;
            Some((vec![line], false))
        })
    }

    fn line(&self, method: u32, offset: u32) -> Option<Line> {
        let (path, number) = self.pdb.line(method, offset)?;
        let (inlined, path, boxes, calls) = (None, path.into(), false, None);
        Some(Line {
            inlined,
            path,
            number,
            boxes,
            calls,
        })
    }

    fn instructions(&mut self, method: u32) -> Rc<[Instruction]> {
        let read = || self.assembly.as_ref().map(|of| of.instructions(method));
        let entry = self.methods.entry(method);
        entry
            .or_insert_with(|| read().unwrap_or_default().into())
            .clone()
    }

    fn targets(&mut self) -> Rc<HashMap<Slot, Vec<Callee>>> {
        let read = || {
            self.assembly
                .as_ref()
                .map(|of| of.targets(&self.compiled))
                .unwrap_or_default()
                .into()
        };
        self.targets.get_or_insert_with(read).clone()
    }

    /// Where the wanted instructions are in a range of the method, and in what it may have inlined there, in order.
    fn search(
        &mut self,
        method: u32,
        range: &Range<u32>,
        depth: u32,
        query: &mut Query,
    ) -> Vec<Lines> {
        let (all, mut found) = (self.instructions(method), Vec::new());
        for instruction in all.iter().filter(|of| range.contains(&of.offset)) {
            query.steps += 1;
            let here = |scanner: &Self| scanner.line(method, instruction.offset);
            if (query.wanted)(instruction) {
                let foreign = instruction
                    .calls
                    .as_ref()
                    .filter(|to| to.is_foreign() && instruction.allocates.is_none());
                let (boxes, calls) = (instruction.boxes, foreign.map(|to| to.method.clone()));
                found.push(Vec::from_iter(here(self).map(|line| Line {
                    boxes,
                    calls,
                    ..line
                })));
            } else if let Some(callee) = instruction.calls.as_ref().filter(|_| depth > 0) {
                let slot = callee.slot.as_ref().filter(|_| query.guesses > 0);
                let guesses = slot.map(|slot| (slot, self.targets()));
                let guesses = guesses.as_ref().and_then(|(slot, all)| all.get(slot));
                let spent = u32::from(guesses.is_some());
                query.guesses -= spent;
                for callee in guesses.map_or(std::slice::from_ref(callee), Vec::as_slice) {
                    let call = || Instruction {
                        calls: Some(callee.clone()),
                        ..Instruction::default()
                    };
                    if spent > 0 && (query.wanted)(&call()) {
                        let calls = callee.is_foreign().then(|| callee.method.clone());
                        found.push(Vec::from_iter(
                            here(self).map(|line| Line { calls, ..line }),
                        ));
                        continue;
                    }
                    for mut lines in self.search_inlined(callee, depth - 1, query) {
                        lines.extend(here(self));
                        found.push(lines);
                    }
                }
                query.guesses += spent;
            }
        }
        found
    }

    fn search_inlined(&mut self, callee: &Callee, depth: u32, query: &mut Query) -> Vec<Lines> {
        query.steps += 1;
        let may_be_inlined = query.steps <= MOST_STEPS && !query.callees.contains(&*callee.method);
        let row = callee
            .inlinable()
            .filter(|&row| may_be_inlined && self.instructions(row).len() <= MOST_INLINED);
        let mut found = row.map_or(Vec::new(), |row| self.search(row, &WHOLE, depth, query));
        // An iterator's stub has no line, which leaves the line that calls it.
        for outermost in found.iter_mut().filter_map(|lines| lines.last_mut()) {
            outermost
                .inlined
                .get_or_insert_with(|| (callee.method.clone(), callee.lambda));
        }
        found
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

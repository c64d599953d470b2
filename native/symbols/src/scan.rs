//! From the IL that an address maps to, to the line. In optimised code that IL can span several
//! statements, and hide inlined methods. So we look in it for the instruction that did what the stack shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use gctest_record::{Code, Module};

use crate::Assembly;
use crate::choice::{Clues, choose};
use crate::deed::Deed;
use crate::il::{Callee, Instruction, Slot};
use crate::layout::Layout;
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
/// The part of a token that is a row.
const ROW: u32 = 0xff_ffff;
const WHOLE: Range<u32> = 0..u32::MAX;

/// What all the stacks show of the compiled code that a frame is in.
pub(crate) struct Seen<'a> {
    /// The methods that it really calls, and so has not inlined.
    pub(crate) callees: &'a BTreeSet<&'a str>,
    pub(crate) clues: Clues<'a>,
}

#[derive(Clone, Default)]
pub(crate) struct Line {
    /// The inlined method that it is in, and whether that is a lambda. `None` for the frame's own.
    pub(crate) inlined: Option<(String, bool)>,
    pub(crate) path: String,
    pub(crate) number: u32,
    /// Of the instruction, in its method.
    pub(crate) offset: u32,
    /// Whether it is only the first of several that fit.
    pub(crate) is_guess: bool,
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
    pub(crate) pdb: Rc<Pdb>,
    assembly: Option<Assembly>,
    /// The tokens of the methods that ran.
    compiled: BTreeSet<u32>,
    /// As in [`Module::maps`].
    maps: Rc<BTreeMap<u32, BTreeSet<u32>>>,
    methods: HashMap<u32, Rc<[Instruction]>>,
    targets: Option<Rc<HashMap<Slot, Vec<Callee>>>>,
}

/// Of the instruction in the frame's own method.
fn own_offset(lines: &Lines) -> u32 {
    lines.last().map_or(0, |own| own.offset)
}

impl Scanner {
    /// Without the assembly, every line is only near.
    pub(crate) fn new(pdb: Pdb, assembly: Option<Assembly>, module: &mut Module) -> Self {
        let (methods, targets) = Default::default();
        Self {
            pdb: pdb.into(),
            assembly,
            compiled: std::mem::take(&mut module.compiled),
            maps: std::mem::take(&mut module.maps).into(),
            methods,
            targets,
        }
    }

    /// The frame's lines, and whether they are exact. `None` for a method that the compiler made, or if not even near.
    pub(crate) fn lines(&mut self, code: Code, deed: &Deed, seen: &Seen) -> Option<(Lines, bool)> {
        let (method, mapped) = (code.token & ROW, code.il_start..code.il_end);
        let all = self.instructions(method);
        let within = || all.iter().filter(|of| mapped.contains(&of.offset));
        let mapped_line = self.line(method, code.il_start).map(|line| line.number);
        // Precompiled code inlines nothing by a profile.
        let most_guesses = if code.precompiled { 0 } else { MOST_GUESSES };
        let branches = self.assembly.as_ref().map(|of| of.branches(method));
        let (maps, pdb, no_map) = (self.maps.clone(), self.pdb.clone(), BTreeSet::new());
        let layout = Layout {
            entries: maps.get(&code.body).unwrap_or(&no_map),
            branches: &branches.unwrap_or_default(),
            line: &|offset| Some(pdb.line(method, offset)?.1),
        };
        let mut find =
            |range: &Range<u32>, guesses, depth, wanted: &dyn Fn(&Instruction) -> bool| {
                let mut query = Query {
                    wanted,
                    callees: seen.callees,
                    guesses,
                    steps: 0,
                };
                let mut found = self.search_own(method, range, depth, &mut query);
                if depth > 0 && *range != WHOLE {
                    found =
                        self.under_entry(code, found, &layout, seen.clues.places.len(), &mut query);
                }
                let offsets = found.iter().map(own_offset);
                let span = offsets.clone().min()?..offsets.max()?;
                let is_in_order = code.is_mapped() && layout.is_straight(span);
                choose(found, &seen.clues, is_in_order).filter(|_| query.steps <= MOST_STEPS)
            };
        let mut find_deed = |range, guesses| {
            Deed::SIGNS
                .into_iter()
                .find_map(|sign| find(range, guesses, DEEPEST, &|of| sign(deed, of)))
        };
        let callees = || within().filter_map(|of| of.calls.as_ref());
        let is_opaque = callees().any(|callee| callee.slot.is_some());
        // What needs no guess explains one place in the native code, but may not explain two.
        let plain = find_deed(&mapped, 0);
        let is_explained = plain.is_some() && seen.clues.places.len() == 1;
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
                // With no map, only an instruction that fits can place it.
                (elsewhere, foreign) => foreign
                    .map(|(mut lines, is_sure)| {
                        // Any of the calls is as near as the map's own line.
                        lines[0].is_guess = false;
                        let is_alone =
                            !is_opaque && callees().all(|callee| callee.inlinable().is_none());
                        (lines, is_sure && is_alone && elsewhere.is_none())
                    })
                    .filter(|&(_, is_sure)| is_sure || code.is_mapped()),
            }
        });
        // If the native code does it twice, once may be in a method of the framework that another line calls.
        // The same goes for inlined code that the map leaves out.
        let is_adrift = !code.is_mapped() && !code.precompiled && deed.allocated.is_some();
        let is_twice = (seen.clues.places.len() > 1 || is_adrift) && deed.called.is_none();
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
        Some(Line {
            path: path.into(),
            number,
            offset,
            ..Line::default()
        })
    }

    /// Those whose native code can be under the frame's entry in the map, given the ones `found` in the entry's IL.
    fn under_entry(
        &mut self,
        code: Code,
        mut found: Vec<Lines>,
        layout: &Layout,
        places: usize,
        query: &mut Query,
    ) -> Vec<Lines> {
        let method = code.token & ROW;
        let merged = self.search_own(method, &(0..code.il_start), 0, query);
        // IL that was found by elimination is no entry of this map.
        if !layout.entries.contains(&code.il_start) {
            return found;
        }
        let has_strays = found.iter().any(|of| layout.is_left_out(own_offset(of)));
        found.retain(|of| layout.follows(own_offset(of)));
        let is_merged = |of: &Lines| layout.merged_into(own_offset(of)) == Some(code.il_start);
        found.splice(..0, merged.into_iter().filter(is_merged));
        if found.len() < places && (has_strays || !found.is_empty()) {
            let all = self.search_own(method, &WHOLE, DEEPEST, query).into_iter();
            found.extend(all.filter(|of| layout.is_left_out(own_offset(of))));
        }
        found
    }

    /// As `search`, but only those that have a line in the method itself.
    fn search_own(
        &mut self,
        method: u32,
        range: &Range<u32>,
        depth: u32,
        query: &mut Query,
    ) -> Vec<Lines> {
        let mut found = self.search(method, range, depth, query);
        found.retain(|lines| lines.last().is_some_and(|of| of.inlined.is_none()));
        found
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

//! Giving a record's frames their lines.

use std::collections::{BTreeSet, HashMap, HashSet};

use gctest_record::{
    Code, Module, NoLines, Sampled, SourceFile, Stack, StackFrame, Stacks, short_type,
};

use crate::Search;
use crate::choice::{Clues, Confirmed, Places};
use crate::deed::Deed;
use crate::pdb::Pdb;
use crate::scan::{Line, Lines, Scanner, Seen};

/// Gives lines to the frames that still lack them, and a frame to each inlined method that can be told.
/// A module whose PDB is of no use keeps its methods' names, and says why.
pub fn add_lines(stacks: &mut Stacks, search: &Search) {
    let mut scanners = open_modules(stacks, search);
    if scanners.is_empty() {
        return;
    }
    let unplaced = Module::new(String::new(), String::new());
    let framework = stacks
        .modules
        .iter()
        .position(|of| *of == unplaced)
        .unwrap_or_else(|| {
            stacks.modules.push(unplaced);
            stacks.modules.len() - 1
        }) as u32;
    let deeds = Vec::from_iter(stacks.stacks.iter().map(|stack| deeds(stacks, stack)));
    let mut sampled = HashMap::<_, Sampled>::new();
    for (stack, deeds) in stacks.stacks.iter().zip(&deeds) {
        for (frame, deed) in deeds {
            *sampled.entry((*frame, deed)).or_default() += stack.sampled;
        }
    }
    let mut scanned = scan(&sampled, &mut scanners);
    let is_lineless = |lines: &Lines| lines.first().is_none_or(|line| line.is_guess);
    let sites = scanned.iter().filter(|((_, deed), _)| deed.is_site());
    let lineless = sites.filter(|(_, (lines, _))| is_lineless(lines));
    let lineless = BTreeSet::from_iter(lineless.map(|((frame, _), _)| frame.module as usize));
    let (mut files, mut frames) = (stacks.files.clone(), Vec::new());
    let (mut indexes, mut resolved) = (HashMap::new(), HashMap::new());
    let mut new_stacks = Vec::new();
    for (stack, deeds) in stacks.stacks.iter().zip(&deeds) {
        let mut new_stack = Vec::new();
        for &(frame, ref deed) in deeds {
            let resolve = || {
                let found = scanned.remove(&(frame, deed)).map(|(lines, exact)| {
                    let inlined = lines.first().and_then(|line| line.calls.clone());
                    let inlined = inlined
                        .filter(|_| exact)
                        .and_then(|method| inlined_frame(method, deed, framework));
                    let pdb = &scanners[&frame.module].pdb;
                    let own = with_lines(frame, (lines, exact), pdb, &mut files);
                    Vec::from_iter(inlined.into_iter().chain(own))
                });
                let found = found.unwrap_or_else(|| vec![frame.clone()]).into_iter();
                Vec::from_iter(found.map(|frame| {
                    *indexes.entry(frame).or_insert_with_key(|frame| {
                        frames.push(frame.clone());
                        frames.len() as u32 - 1
                    })
                }))
            };
            new_stack.extend_from_slice(resolved.entry((frame, deed)).or_insert_with(resolve));
        }
        new_stacks.push(((new_stack, stack.type_index), stack.sampled));
    }
    for module in lineless {
        stacks.modules[module]
            .no_lines
            .get_or_insert(NoLines::Optimised);
    }
    (stacks.files, stacks.frames) = (files, frames);
    stacks.stacks = Stack::merged(new_stacks);
}

/// The lines of each frame that has code and a PDB, for each of its deeds, and whether they are exact.
fn scan<'a>(
    sampled: &HashMap<(&'a StackFrame, &'a Deed), Sampled>,
    scanners: &mut HashMap<u32, Scanner>,
) -> HashMap<(&'a StackFrame, &'a Deed), (Lines, bool)> {
    let mut callees = HashMap::<_, BTreeSet<_>>::new();
    let mut places = HashMap::<_, Places>::new();
    let with_code = || {
        let all = sampled.iter();
        all.filter_map(|(&(frame, deed), &sampled)| Some((frame, frame.code?, deed, sampled)))
    };
    for (_, code, deed, sampled) in with_code() {
        callees
            .entry(code.body)
            .or_default()
            .extend(deed.called.as_deref());
        let places = places.entry((code.body, code.il_start, deed)).or_default();
        *places.entry(code.offset).or_default() += sampled;
    }
    let mut scan = |frame: &StackFrame, code: Code, deed, known: &Known<'a>| {
        let (nothing, body) = (Default::default(), (code.body, deed));
        let (open, taken) = known.bodies.get(&body).unwrap_or(&nothing);
        let seen = Seen {
            callees: &callees[&code.body],
            clues: Clues {
                allocated: deed.allocated.as_ref(),
                offset: code.offset,
                places: &places[&(code.body, code.il_start, deed)],
                open,
                taken,
                confirmed: &known.confirmed,
            },
        };
        let others = known
            .allocating
            .get(&(frame.module, code.token, &deed.allocated));
        let code = others
            .and_then(|all| by_elimination(code, all))
            .unwrap_or(code);
        let found = scanners.get_mut(&frame.module)?.lines(code, deed, &seen);
        Some(found.unwrap_or_default())
    };
    // What can be told by itself goes first, and then helps to tell the rest.
    let (mut scanned, mut known, mut again) = (HashMap::new(), Known::default(), Vec::new());
    for (frame, code, deed, sampled) in with_code() {
        let Some((lines, exact)) = scan(frame, code, deed, &Known::default()) else {
            continue;
        };
        if code.is_mapped() && deed.allocated.is_some() && !lines.iter().any(|of| of.is_guess) {
            let key = (frame.module, code.token, &deed.allocated);
            known.allocating.entry(key).or_default().insert(code);
        }
        let (open, taken) = known.bodies.entry((code.body, deed)).or_default();
        if exact {
            taken.extend(lines.first().cloned());
        } else {
            *open.entry(code.offset).or_default() += sampled;
        }
        if exact && places[&(code.body, code.il_start, deed)].len() == 1 {
            known
                .confirmed
                .add(&lines, deed.allocated.as_ref(), sampled);
            scanned.insert((frame, deed), (lines, exact));
        } else {
            again.push((frame, code, deed));
        }
    }
    for (frame, code, deed) in again {
        scanned.extend(scan(frame, code, deed, &known).map(|found| ((frame, deed), found)));
    }
    scanned
}

/// What the frames that need no help say of the others.
#[derive(Default)]
struct Known<'a> {
    confirmed: Confirmed,
    /// For each deed of each compilation, the places that have no exact line, and the lines of those that have.
    bodies: HashMap<(u32, &'a Deed), (Places, Vec<Line>)>,
    /// Where each method was seen to allocate each type.
    allocating: HashMap<(u32, u32, &'a Option<String>), HashSet<Code>>,
}

/// For compiled code that its map leaves out. `others` is where the method allocates the same type, in all its
/// compilations. If this compilation accounts for all of those but one, the code is of that one.
fn by_elimination(code: Code, others: &HashSet<Code>) -> Option<Code> {
    if code.is_mapped() || code.precompiled {
        return None;
    }
    let is_taken = |other: &&Code| {
        let mut own = others.iter().filter(|of| of.body == code.body);
        own.any(|of| of.il_start < other.il_end && other.il_start < of.il_end)
    };
    let left = others.iter().filter(|other| !is_taken(other));
    let il_start = left.clone().map(|of| of.il_start).max()?;
    let il_end = left.map(|of| of.il_end).min()?;
    (il_start < il_end).then_some(Code {
        il_start,
        il_end,
        ..code
    })
}

/// Each frame of a stack, with what it did if it has code to scan.
fn deeds<'a>(stacks: &'a Stacks, stack: &'a Stack) -> Vec<(&'a StackFrame, Deed)> {
    let (mut called, mut allocated) = (None::<&str>, stacks.type_of(stack).map(short_type));
    let with_deed = |frame: &'a StackFrame| {
        let asks = called.is_none_or(|name| name.starts_with("System.GC."));
        let deed = frame.code.map(|_| Deed {
            called: called.map(String::from),
            allocated: allocated.clone(),
            induced: asks && stack.sampled.induced > 0,
            suggested: asks && stack.sampled.suggested > 0,
        });
        called = Some(&*frame.method).filter(|name| !name.is_empty());
        allocated.take_if(|_| called.is_none() || stacks.is_own(frame));
        (frame, deed.unwrap_or_default())
    };
    stacks.frames_of(stack).map(with_deed).collect()
}

fn open_modules(stacks: &mut Stacks, search: &Search) -> HashMap<u32, Scanner> {
    let mut scanners = HashMap::new();
    for (index, module) in (0..).zip(&mut stacks.modules) {
        let mut frames = stacks.frames.iter().filter(|frame| frame.module == index);
        if module.framework || frames.all(|frame| frame.code.is_none()) {
            continue;
        }
        let assembly = search.assembly(&module.path, &module.pdb_id);
        match Pdb::find(search, module, assembly.as_ref()) {
            Ok(pdb) => {
                module.no_lines = module.no_lines.filter(|why| !why.is_of_pdb());
                scanners.insert(index, Scanner::new(pdb, assembly, module));
            }
            Err(why) => module.no_lines = Some(why),
        }
    }
    scanners
}

/// A frame for the framework's method that a line calls, unless the stack has that.
fn inlined_frame(method: String, deed: &Deed, module: u32) -> Option<StackFrame> {
    let is_shown = deed.called.as_ref() == Some(&method);
    let is_framework = Module::new(method.clone(), String::new()).framework;
    // IL calls `ToString` on `Object`, whichever type has it.
    (is_framework && !is_shown && !method.starts_with("System.Object.")).then(|| StackFrame {
        method,
        module,
        ..StackFrame::default()
    })
}

/// Innermost first.
fn with_lines(
    frame: &StackFrame,
    (lines, exact): (Lines, bool),
    pdb: &Pdb,
    files: &mut Vec<SourceFile>,
) -> Vec<StackFrame> {
    let lineless = StackFrame {
        code: None,
        ..frame.clone()
    };
    let mut frames = Vec::new();
    for line in lines {
        if line.is_guess {
            frames.push(lineless.clone());
            continue;
        }
        let known = files.iter().position(|file| file.path == line.path);
        let file = known.unwrap_or_else(|| {
            files.push(source_file(line.path, pdb));
            files.len() - 1
        });
        let (method, lambda) = line.inlined.unwrap_or((frame.method.clone(), frame.lambda));
        frames.push(StackFrame {
            method,
            lambda,
            file: Some(file as u32),
            line: Some(line.number),
            exact,
            boxes: exact && line.boxes,
            ..lineless.clone()
        });
    }
    if frames.is_empty() {
        vec![lineless]
    } else {
        frames
    }
}

/// Its name is its path from the current folder, or else from the folder that most of the assembly's sources share.
fn source_file(path: String, pdb: &Pdb) -> SourceFile {
    let here = std::env::current_dir().unwrap_or_default();
    let from_here = std::path::Path::new(&path).strip_prefix(&here).ok();
    let from_here = from_here.filter(|_| here.parent().is_some());
    let shared = |&end: &usize| {
        let sharing = pdb
            .checksums
            .keys()
            .filter(|of| of.starts_with(&path[..end]));
        4 * sharing.count() > 3 * pdb.checksums.len()
    };
    let mut folders = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
    let name = match from_here {
        Some(name) => name.to_string_lossy(),
        None => path[folders.find(shared).unwrap_or(0)..].into(),
    };
    SourceFile {
        name: name.replace('\\', "/"),
        checksum: pdb.checksums.get(&path).cloned().unwrap_or_default(),
        path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unmapped_code_gets_the_one_place_that_its_compilation_has_not_accounted_for() {
        let code = |body, il_start, il_end| Code {
            body,
            il_start,
            il_end,
            ..Code::default()
        };
        let (adrift, first_tier) = (code(2, 0, u32::MAX), [code(1, 24, 40), code(1, 59, 74)]);
        let mut others = HashSet::from(first_tier);
        assert_eq!(by_elimination(adrift, &others), None);
        others.insert(code(2, 59, u32::MAX));
        assert_eq!(by_elimination(adrift, &others), Some(code(2, 24, 40)));
        others.insert(code(2, 20, 44));
        assert_eq!(by_elimination(adrift, &others), None);
    }
}

//! Which method an address is in, and which of its IL.

use std::collections::{BTreeMap, HashMap};

use gctest_nettrace::{Event, Fields, Provider};
use gctest_record::{Module, NoLines, StackFrame, Stacks, authors_name};

const METHOD: u32 = 143;
const MODULE: u32 = 152;
const PRECOMPILED: u32 = 159;
const MAP: u32 = 190;
const RUNDOWN_METHOD: u32 = 144;
const RUNDOWN_MAP: u32 = 150;
const RUNDOWN_MODULE: u32 = 154;

const DYNAMIC_METHOD: u32 = 0x1;
const JITTED: u32 = 0x8;
const DYNAMIC_MODULE: u32 = 0x4;
/// The event of a precompiled method does not give its size. Few are longer than this.
const MOST_PRECOMPILED_BYTES: u64 = 16 << 10;

/// Stands in a map for an IL offset, where a method returns.
const EPILOG: u32 = -3_i32 as u32;

/// Native offsets in order, each with its IL offset.
type Map = Vec<(u32, u32)>;

#[derive(Default)]
struct Method {
    size: u64,
    /// `None` if only the event of a precompiled method told of it.
    module: Option<u64>,
    token: u32,
    flags: u32,
    class: String,
    name: String,
    map: Map,
}

/// Takes its events in any order, but for each thread's own.
#[derive(Default)]
pub(super) struct Code {
    /// By their start. Each tier of a method is one.
    methods: BTreeMap<u64, Method>,
    modules: HashMap<u64, Module>,
    /// A map follows its method on the thread that compiled it. This has that method's id and start.
    compiled: HashMap<u64, (u64, u64)>,
    /// In a rundown it comes first.
    next_map: Option<(u64, Map)>,
}

/// On 32-bit ARM the lowest bit of an address tells that its code is Thumb. No call on x86 is one byte long.
pub(super) fn without_thumb_bit(address: u64, pointer_bytes: usize) -> u64 {
    if pointer_bytes == 4 {
        address & !1
    } else {
        address
    }
}

impl Code {
    pub(super) fn wants(provider: &Provider, id: u32) -> bool {
        matches!(
            (provider, id),
            (Provider::Runtime, METHOD | MODULE | PRECOMPILED | MAP)
                | (
                    Provider::Rundown,
                    RUNDOWN_METHOD | RUNDOWN_MAP | RUNDOWN_MODULE
                )
        )
    }

    pub(super) fn take(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        let id = fields
            .u64()
            .filter(|_| Self::wants(event.provider, event.id))?;
        match event.id {
            METHOD | RUNDOWN_METHOD => {
                let (module, start) = (fields.u64()?, fields.u64()?);
                let mut method = Method {
                    module: Some(module),
                    size: fields.u32()?.into(),
                    token: fields.u32()?,
                    flags: fields.u32()?,
                    class: fields.text(),
                    name: fields.text(),
                    map: Map::new(),
                };
                if event.id == METHOD {
                    self.compiled.insert(event.thread, (id, start));
                } else {
                    let map = self
                        .next_map
                        .take_if(|(of, _)| *of == id)
                        .map(|(_, map)| map);
                    let earlier = self.methods.remove(&start).map(|of| of.map);
                    method.map = map.or(earlier).unwrap_or_default();
                }
                self.methods.insert(start, method);
            }
            MAP => {
                let (_, start) = self
                    .compiled
                    .remove(&event.thread)
                    .filter(|of| of.0 == id)?;
                self.methods.get_mut(&start)?.map = map(fields)?;
            }
            RUNDOWN_MAP => self.next_map = Some((id, map(fields)?)),
            PRECOMPILED => {
                let (class, name, _signature) = (fields.text(), fields.text(), fields.text());
                let start = Some(fields.u64()?).filter(|&start| start != 0)?;
                let start = without_thumb_bit(start, event.pointer_bytes);
                let size = MOST_PRECOMPILED_BYTES;
                self.methods.entry(start).or_insert(Method {
                    size,
                    class,
                    name,
                    ..Method::default()
                });
            }
            _ => {
                let (_assembly, flags, _) = (fields.u64()?, fields.u32()?, fields.u32()?);
                let (path, _native_path, _) = (fields.text(), fields.text(), fields.u16());
                let guid = fields
                    .array()
                    .map(u128::from_be_bytes)
                    .filter(|&guid| guid != 0);
                let path = if flags & DYNAMIC_MODULE == 0 {
                    path
                } else {
                    String::new()
                };
                let pdb_id = guid.map(|guid| format!("{guid:032x}"));
                self.modules
                    .insert(id, Module::new(path, pdb_id.unwrap_or_default()));
            }
        }
        Some(())
    }

    pub(super) fn names(&self) -> Names<'_> {
        Names {
            code: self,
            by_address: HashMap::new(),
            by_frame: HashMap::new(),
        }
    }

    /// `address` is where a call returns to. `None` for one of the runtime's stubs.
    fn frame(&self, address: u64, modules: &mut Vec<Module>) -> Option<StackFrame> {
        let call = address.saturating_sub(1);
        let found = self.methods.range(..=call).next_back();
        let found = found.map(|(start, method)| (call - start, method));
        let unnamed = Method {
            flags: DYNAMIC_METHOD,
            ..Method::default()
        };
        let (offset, method) = found
            .filter(|(offset, of)| *offset < of.size)
            .unwrap_or((0, &unnamed));
        if method.name.starts_with("IL_STUB_") {
            return None;
        }
        let module = self.module(method);
        let same = |of: &Module| (&of.path, of.framework) == (&module.path, module.framework);
        let index = modules.iter().position(same).unwrap_or_else(|| {
            let methods = self
                .methods
                .values()
                .filter(|_| !module.framework && !module.path.is_empty());
            let compiled = methods
                .filter(|of| of.module == method.module)
                .map(|of| of.token)
                .collect();
            modules.push(Module { compiled, ..module });
            modules.len() - 1
        });
        let module = &mut modules[index];
        if !module.framework && method.map.is_empty() {
            let why = if method.flags & JITTED == 0 {
                NoLines::Precompiled
            } else {
                NoLines::NoMap
            };
            module.no_lines = module.no_lines.max(Some(why));
        }
        let body = (call - offset) as u32;
        let is_scanned = !module.framework && !module.path.is_empty();
        if is_scanned && !method.map.is_empty() {
            let entries = method
                .map
                .iter()
                .map(|&(_, il)| il)
                .filter(|&il| il != EPILOG);
            module.maps.entry(body).or_insert_with(|| entries.collect());
        }
        let (name, lambda) = match &*method.name {
            "" => Default::default(),
            name => authors_name(&method.class, name),
        };
        Some(StackFrame {
            method: name,
            lambda,
            module: index as u32,
            code: is_scanned.then(|| method.code(body, offset)),
            ..StackFrame::default()
        })
    }

    fn module(&self, method: &Method) -> Module {
        match method.module.and_then(|id| self.modules.get(&id)) {
            _ if method.flags & DYNAMIC_METHOD != 0 => Module::new(String::new(), String::new()),
            Some(module) => module.clone(),
            // Its namespace has to tell whose it is.
            None => Module {
                framework: Module::new(method.class.clone(), String::new()).framework,
                ..Module::default()
            },
        }
    }
}

/// Offsets below 0 stand for a prolog, an epilog, or no IL. Code with no IL mostly belongs to the entry before it.
fn map(mut fields: Fields) -> Option<Map> {
    let (_version, _extent, count) = (fields.u64()?, fields.u8()?, fields.u16()?);
    let il: Vec<_> = (0..count).map_while(|_| fields.u32()).collect();
    let pairs = il.into_iter().map_while(|il| Some((fields.u32()?, il)));
    let mut map: Map = pairs
        .filter(|&(_, il)| il.cast_signed() >= 0 || il == EPILOG)
        .collect();
    map.sort_by_key(|&(native, _)| native);
    Some(map)
}

impl Method {
    /// The IL from the map's entry for a native offset to the next that has one. Without a map, all of it.
    fn code(&self, body: u32, offset: u64) -> gctest_record::Code {
        let before = self
            .map
            .partition_point(|&(native, _)| u64::from(native) <= offset);
        let entry = before.checked_sub(1).map_or(0, |last| self.map[last].1);
        let later = self
            .map
            .iter()
            .map(|&(_, il)| il)
            .filter(|&il| il > entry && il != EPILOG);
        let (il_start, il_end) = match entry {
            // The JIT moves the rare paths of inlined methods behind the epilog, from anywhere in the method.
            EPILOG => (0, u32::MAX),
            _ => (entry, later.min().unwrap_or(u32::MAX)),
        };
        gctest_record::Code {
            token: self.token,
            il_start,
            il_end,
            precompiled: self.flags & JITTED == 0,
            body,
            offset: offset as u32,
        }
    }
}

/// Turns addresses into a record's frames, and stores each once.
pub(super) struct Names<'a> {
    code: &'a Code,
    by_address: HashMap<u64, Option<u32>>,
    by_frame: HashMap<StackFrame, u32>,
}

impl Names<'_> {
    pub(super) fn frames(&mut self, addresses: &[u64], stacks: &mut Stacks) -> Vec<u32> {
        let mut frames = Vec::new();
        for &address in addresses {
            frames.extend(*self.by_address.entry(address).or_insert_with(|| {
                let frame = self.code.frame(address, &mut stacks.modules)?;
                Some(*self.by_frame.entry(frame).or_insert_with_key(|frame| {
                    stacks.frames.push(frame.clone());
                    stacks.frames.len() as u32 - 1
                }))
            }));
        }
        frames
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unmapped_code_belongs_to_the_statement_before_it_unless_an_epilog_lies_between() {
        let il = [-2, 7, 24, -1, 59, -1, -3, -1, 40];
        let native = [0, 0x13, 0x4b, 0x6c, 0x105, 0x113, 0x18a, 0x199, 0x300];
        let mut payload = [&[0; 9][..], &[9, 0]].concat();
        payload.extend(il.into_iter().chain(native).flat_map(i32::to_le_bytes));
        let event = Event {
            provider: &Provider::Runtime,
            id: MAP,
            version: 0,
            thread: 1,
            at_ns: 0,
            stack: &[],
            payload: &payload,
            pointer_bytes: 8,
        };
        let method = Method {
            map: map(event.fields()).unwrap(),
            ..Method::default()
        };
        let ranges = [0x80, 0x136, 0x210, 0x310].map(|offset| {
            let code = method.code(0, offset);
            code.il_start..code.il_end
        });
        assert_eq!(ranges, [24..40, 59..u32::MAX, 0..u32::MAX, 40..59]);
    }
}

//! The events of one walk, gathered into a graph. A reader gives `None` for an event that is cut short.

use std::io;

use gctest_nettrace::{Event, Fields};
use rustc_hash::FxHashMap;

use super::addresses::Addresses;
use crate::graph::{Graph, Root, RootKind, Source, Type, check_limits};

const ROOTS: u32 = 16;
const ATTACHMENTS: u32 = 17;
const NODES: u32 = 18;
pub const STATICS: u32 = 38;
const WEAK: u32 = 2;

#[derive(Default)]
pub struct Types {
    /// Those that the runtime has not named yet have no name.
    pub list: Vec<Type>,
    /// The id of each one's module.
    pub modules: Vec<u64>,
    by_id: FxHashMap<u64, u32>,
}

impl Types {
    #[inline]
    fn index(&mut self, id: u64) -> u32 {
        *self.by_id.entry(id).or_insert_with(|| {
            self.list.push(Type {
                id,
                ..Type::default()
            });
            self.modules.push(0);
            self.list.len() as u32 - 1
        })
    }

    pub fn take(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        let (count, _instance) = (fields.u32()?, fields.u16()?);
        for _ in 0..count {
            let (id, module, token) = (fields.u64()?, fields.u64()?, fields.u32()?);
            let (_flags, _element, name) = (fields.u32()?, fields.u8()?, fields.text());
            let arguments = (0..fields.u32()?).map(|_| Some(self.index(fields.u64()?)));
            let arguments = arguments.collect::<Option<_>>()?;
            let at = self.index(id) as usize;
            self.list[at] = Type {
                name,
                id,
                token,
                arguments,
                ..Type::default()
            };
            self.modules[at] = module;
        }
        Some(())
    }
}

#[derive(Default)]
pub struct Walk {
    pub collection: u32,
    pub at_ns: u64,
    /// The thread that walked, until a later event of its own shows that none before it was lost.
    pub unconfirmed_thread: Option<u64>,
    graph: Graph,
    addresses: Vec<u64>,
    /// How many references the objects so far have in all.
    claimed: u64,
    targets: Vec<u64>,
    /// An address, and an index into the graph's sources.
    roots: Vec<(u64, u32)>,
    /// The source for each kind of root; for locals, with their method.
    sources: FxHashMap<(RootKind, u64), u32>,
    attachments: Vec<(u64, u64)>,
    weakly_held: Vec<u64>,
    /// The index that the next event of each kind must have.
    next_indexes: [u32; 4],
    has_gap: bool,
}

impl Walk {
    pub fn new(collection: u32, at_ns: u64) -> Self {
        Self {
            collection,
            at_ns,
            ..Self::default()
        }
    }

    pub fn has_objects(&self) -> bool {
        !self.addresses.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        !self.has_gap && self.claimed == self.targets.len() as u64
    }

    pub fn has_locals_of(&self, method: Option<u64>) -> bool {
        method.is_some_and(|method| self.sources.contains_key(&(RootKind::Local, method)))
    }

    pub fn check_limits(&self) -> io::Result<()> {
        check_limits(
            self.addresses.len().max(self.roots.len()),
            self.targets.len() + self.attachments.len(),
        )
    }

    pub fn take(&mut self, event: &Event, types: &mut Types) -> Option<()> {
        let mut fields = event.fields();
        self.unconfirmed_thread = Some(event.thread);
        if event.id == STATICS {
            return self.take_statics(fields);
        }
        let (index, count, _instance) = (fields.u32()?, fields.u32()?, fields.u16()?);
        let next = &mut self.next_indexes[(event.id - ROOTS) as usize];
        self.has_gap |= index != std::mem::replace(next, index.wrapping_add(1));
        let rounding = event.pointer_bytes as u64 - 1;
        match event.id {
            ROOTS => (0..count).try_for_each(|_| self.take_root(&mut fields)),
            ATTACHMENTS => (0..count).try_for_each(|_| {
                self.attachments
                    .push((fields.pointer()?, fields.pointer()?));
                fields.pointer().map(drop)
            }),
            NODES => (0..count).try_for_each(|_| {
                self.addresses.push(fields.pointer()?);
                let (size, kind) = (
                    fields.u64()?.checked_add(rounding)? & !rounding,
                    fields.u64()?,
                );
                self.claimed = self.claimed.checked_add(fields.u64()?)?;
                self.graph
                    .add_ending_at(types.index(kind), size, self.claimed as u32);
                Some(())
            }),
            _ => (0..count).try_for_each(|_| {
                self.targets.push(fields.pointer()?);
                fields.u32().map(drop)
            }),
        }
    }

    fn take_root(&mut self, fields: &mut Fields) -> Option<()> {
        let (address, kind, flags, id) = (
            fields.pointer()?,
            fields.u8()?,
            fields.u32()?,
            fields.pointer()?,
        );
        let key = match kind {
            _ if address == 0 => return Some(()),
            _ if flags & WEAK != 0 => {
                self.weakly_held.push(address);
                return Some(());
            }
            0 => (RootKind::Local, id),
            1 => (RootKind::FinalizerQueue, 0),
            _ => (RootKind::Handle, 0),
        };
        let source = *self.sources.entry(key).or_insert_with(|| {
            self.graph.sources.push(Source::new(key.0, ""));
            self.graph.sources.len() as u32 - 1
        });
        self.roots.push((address, source));
        Some(())
    }

    fn take_statics(&mut self, mut fields: Fields) -> Option<()> {
        let (count, _domain, _instance) = (fields.u32()?, fields.u64()?, fields.u16()?);
        for _ in 0..count {
            let (_slot, address, _type, _flags) =
                (fields.u64()?, fields.u64()?, fields.u64()?, fields.u32()?);
            self.roots.push((address, self.graph.sources.len() as u32));
            self.graph
                .sources
                .push(Source::new(RootKind::Static, fields.text()));
        }
        Some(())
    }

    /// The graph without its types, and the addresses. `local` names the locals of a method.
    pub fn finish(self, local: impl Fn(u64) -> Source) -> (Graph, Vec<u64>) {
        let (mut graph, mut index) = (self.graph, Addresses::new(&self.addresses));
        // A reference to what is not on the heap, such as a frozen string, is left out like a null.
        graph
            .targets
            .reserve_exact(self.targets.len() + self.attachments.len());
        let mut start = 0;
        for end in &mut graph.ends {
            for &address in &self.targets[start..*end as usize] {
                graph.targets.extend(index.object_at(address));
            }
            start = std::mem::replace(end, graph.targets.len() as u32) as usize;
        }
        drop(self.targets);
        let attachments = self
            .attachments
            .iter()
            .filter_map(|&(key, value)| index.object_at(key).zip(index.object_at(value)));
        graph.attach(attachments.collect());
        let roots = self.roots.iter().filter_map(|&(address, source)| {
            Some(Root {
                object: index.object_at(address)?,
                source,
            })
        });
        graph.roots = roots.collect();
        let held = self.weakly_held.iter();
        graph.weakly_held = held
            .filter_map(|&address| index.object_at(address))
            .collect();
        graph.weakly_held.sort_unstable();

        for (&(_, method), &source) in self
            .sources
            .iter()
            .filter(|(key, _)| key.0 == RootKind::Local)
        {
            graph.sources[source as usize] = local(method);
        }
        (graph, self.addresses)
    }
}

//! A walk of the heap in a trace: the events that the runtime sends during a forced collection.

mod addresses;
mod objects;

use std::io::{self, ErrorKind, Read};

use gctest_nettrace::{Event, Item, Order, Provider, Reader};
use gctest_record::Module;
use rustc_hash::FxHashMap;

use self::objects::{STATICS, Types, Walk};
use crate::events::{END, ForcedPauses, RESTARTED, START, SUSPENDING, Start};
use crate::graph::{MOST_NAMES, RootKind, Source, damaged, invalid};
use crate::names;
use crate::snapshot::{About, Snapshot};

const TYPES: u32 = 15;
/// From the roots to the references.
const WALK: std::ops::RangeInclusive<u32> = 16..=19;
const METHOD_AT_END: u32 = 144;
const MODULE_AT_END: u32 = 154;
/// As dotnet-gcdump's own traces have them.
const MODULE_LOADED: u32 = 152;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the trace holds no walk of the heap; take a snapshot with `gctest heap PID`")]
    NoWalk,
    #[error(
        "its walk of the heap is not whole: the runtime dropped events, or the trace is cut off"
    )]
    NotWhole,
    /// The runtime names each type once, and had done so for another session.
    #[error(
        "its walk of the heap names no types, since the runtime had already named them for another tool; stop that tool, and take the snapshot again"
    )]
    NoNames,
    #[error(transparent)]
    Other(#[from] io::Error),
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Other(error) => error,
            _ => invalid(problem.to_string()),
        }
    }
}

#[derive(Default)]
struct Trace {
    types: Types,
    /// The walk that is under way.
    open: Option<Walk>,
    /// The first that ended whole.
    whole: Option<Walk>,
    broken: bool,
    pauses: ForcedPauses,
    modules: FxHashMap<u64, Module>,
    /// By its id: a method's module, class and name.
    methods: FxHashMap<u64, (u64, String, String)>,
    problem: Option<io::Error>,
}

fn is_wanted(provider: &Provider, id: u32) -> bool {
    match provider {
        Provider::Runtime => {
            WALK.contains(&id)
                || matches!(
                    id,
                    START | END | RESTARTED | SUSPENDING | TYPES | STATICS | MODULE_LOADED
                )
        }
        Provider::Rundown => matches!(id, METHOD_AT_END | MODULE_AT_END),
        _ => false,
    }
}

/// The first whole walk of the trace. Sizes are rounded up to the pointer's, as they are on the heap.
pub fn read(source: impl Read) -> Result<Snapshot, Problem> {
    let mut reader = Reader::new(source, Order::Time)?.only(is_wanted);
    let mut trace = Trace::default();
    let ended = loop {
        match reader.advance(&mut |item| trace.take(item)) {
            _ if let Some(problem) = trace.problem.take() => return Err(problem.into()),
            Ok(true) => {}
            ended => break ended,
        }
    };
    match ended {
        // A trace that is cut off lacks its modules, and may lack the news of a loss.
        Err(error) if error.kind() == ErrorKind::UnexpectedEof && trace.open.is_some() => {
            return Err(Problem::NotWhole);
        }
        ended => ended?,
    };
    let Some(walk) = trace.whole.take() else {
        let began = trace.broken || trace.open.is_some_and(|walk| walk.has_objects());
        return Err(if began {
            Problem::NotWhole
        } else {
            Problem::NoWalk
        });
    };
    let header = reader.header;
    let started_ns = header
        .started_at
        .and_then(|at| u64::try_from(at.timestamp_nanos_opt()?).ok());
    let about = About {
        pid: Some(header.pid),
        pointer_bytes: header.pointer_bytes as u8,
        taken_at_ns: started_ns
            .map(|ns| ns.saturating_add(walk.at_ns.saturating_sub(header.start_ns))),
        collection: Some(walk.collection),
        walk_ns: trace
            .pauses
            .found
            .iter()
            .find(|pause| pause.0 == walk.collection)
            .map(|pause| pause.1),
        ..About::default()
    };
    trace.snapshot(walk, about)
}

impl Trace {
    fn take(&mut self, item: Item) {
        match item {
            Item::Event(event) => {
                if self.take_event(&event).is_none() {
                    self.problem
                        .get_or_insert(damaged("an event of the walk is cut short"));
                }
                if let Some(Err(error)) = self.open.as_ref().map(Walk::check_limits) {
                    self.problem = Some(error);
                } else if self.types.list.len() > MOST_NAMES {
                    self.problem = Some(damaged("it has too many types"));
                }
            }
            Item::Lost { thread, .. } => {
                // A loss at the end of the walk shows only with that thread's next event.
                self.broken |= self
                    .whole
                    .take_if(|walk| walk.unconfirmed_thread == Some(thread))
                    .is_some();
                self.broken |= self.whole.is_none();
                self.open = None;
            }
        }
    }

    fn take_event(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        if *event.provider == Provider::Runtime {
            self.pauses.take(event);
            if let Some(walk) = &mut self.whole {
                walk.unconfirmed_thread
                    .take_if(|&mut thread| thread == event.thread);
            }
        }
        match event.id {
            START if self.whole.is_none() => {
                let start = Start::of(event)?;
                self.broken |= self.open.as_ref().is_some_and(Walk::has_objects);
                self.open = start
                    .is_forced()
                    .then(|| Walk::new(start.number, event.at_ns));
            }
            END => {
                let number = fields.u32()?;
                if let Some(mut walk) = self
                    .open
                    .take_if(|walk| walk.collection == number)
                    .filter(Walk::has_objects)
                {
                    walk.unconfirmed_thread
                        .take_if(|&mut thread| thread == event.thread);
                    self.broken |= !walk.is_whole();
                    self.whole = Some(walk).filter(Walk::is_whole);
                }
            }
            // A young collection at the same moment is walked too, and may be the one that names the types.
            TYPES => self.types.take(event)?,
            METHOD_AT_END
                if self
                    .whole
                    .as_ref()
                    .is_some_and(|walk| walk.has_locals_of(fields.u64())) =>
            {
                let mut fields = event.fields();
                let (method, module, _) = (fields.u64()?, fields.u64()?, fields.bytes(20)?);
                self.methods
                    .insert(method, (module, fields.text(), fields.text()));
            }
            MODULE_AT_END | MODULE_LOADED => {
                let (id, _) = (fields.u64()?, fields.bytes(16)?);
                let (path, _native_path, _) = (fields.text(), fields.text(), fields.u16());
                let pdb_id = fields
                    .bytes(16)
                    .filter(|id| id.iter().any(|&byte| byte != 0));
                self.modules.insert(
                    id,
                    Module::new(path, pdb_id.map(hex::encode).unwrap_or_default()),
                );
            }
            id if WALK.contains(&id) || id == STATICS => {
                if let Some(walk) = &mut self.open {
                    walk.take(event, &mut self.types)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn snapshot(self, walk: Walk, about: About) -> Result<Snapshot, Problem> {
        let local = |method: u64| {
            let Some((module, class, name)) = self.methods.get(&method) else {
                return Source::new(RootKind::Local, "");
            };
            let name = match names::is_generated(class) && name == "MoveNext" {
                true => names::owner(class),
                false => format!("{}.{}", names::owner(class), names::written(name)),
            };
            let own = self
                .modules
                .get(module)
                .is_some_and(|module| !module.framework);
            Source {
                own,
                ..Source::new(RootKind::Local, name)
            }
        };
        let (mut graph, addresses) = walk.finish(local);
        let mut modules: Vec<_> = self.modules.into_iter().collect();
        modules.sort_by_key(|&(id, _)| id);
        graph.types = self.types.list;
        for (kind, module) in graph.types.iter_mut().zip(self.types.modules) {
            kind.module = modules
                .binary_search_by_key(&module, |&(id, _)| id)
                .ok()
                .map(|at| at as u32);
        }
        graph.modules = modules.into_iter().map(|(_, module)| module).collect();
        let is_unnamed: Vec<_> = graph
            .types
            .iter()
            .map(|kind| kind.name.is_empty())
            .collect();
        if graph
            .type_of
            .iter()
            .filter(|&&kind| is_unnamed[kind as usize])
            .count()
            * 2
            > graph.objects()
        {
            return Err(Problem::NoNames);
        }
        graph.mark_own_types();
        for kind in graph.types.iter_mut().filter(|kind| kind.name.is_empty()) {
            (kind.name, kind.own) = (format!("(type {:#x})", kind.id), false);
        }
        graph.check()?;
        Ok(Snapshot {
            about,
            graph,
            addresses,
            fates: None,
        })
    }
}

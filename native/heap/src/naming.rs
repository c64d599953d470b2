//! Giving a snapshot what only the assemblies know: fields, outer types, and the classes of statics.

use std::rc::Rc;

use gctest_symbols::{Catalog, Fit, Lineage, Search, Shape, StaticField, Statics};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Field, Graph, NONE, Root, RootKind, Source};
use crate::{names, nui};

/// With more candidates, a static gets no class.
const MOST_CANDIDATES: usize = 3;
/// Arguments that lie deeper count as unknown.
const DEEPEST_ARGUMENT: u32 = 6;
/// Stands for the fields of a base class whose assembly is missing.
const INHERITED: &str = "(inherited)";

/// It reads each assembly once, however many snapshots it names.
#[derive(Default)]
pub struct Naming {
    catalog: Catalog,
    /// Whether the user named folders, and so vouches for an assembly that has no id to check.
    vouched: bool,
}

/// The types of one graph, as the assemblies know them.
struct Types<'a> {
    catalog: &'a Catalog,
    /// For each module.
    assemblies: Vec<Option<usize>>,
    shapes: Vec<Option<Shape>>,
    lineages: FxHashMap<u32, Lineage>,
}

impl Naming {
    /// `folders` are those of `--symbols`. The error names one that cannot be read.
    pub fn new(folders: &[std::path::PathBuf]) -> std::io::Result<Self> {
        Ok(Self {
            catalog: Catalog::new(Search::new(folders)?),
            vouched: !folders.is_empty(),
        })
    }

    /// Adds what it can. What the graph already has stays.
    pub fn name(&mut self, graph: &mut Graph) {
        self.name_within(graph, |_| None)
    }

    /// `seen_from_here` may give another path to a module's file, as for a process in a container.
    pub(crate) fn name_within(
        &mut self,
        graph: &mut Graph,
        seen_from_here: impl Fn(&str) -> Option<String>,
    ) {
        let has_tokens = graph.types.iter().any(|kind| kind.token != 0);
        let load = |module: &gctest_record::Module| {
            let mut paths = seen_from_here(&module.path)
                .into_iter()
                .chain([module.path.clone()]);
            (has_tokens || self.vouched)
                .then(|| paths.find_map(|path| self.catalog.load(&path, &module.pdb_id)))?
        };
        let assemblies: Vec<_> = graph.modules.iter().map(load).collect();
        let mut types = Types {
            catalog: &self.catalog,
            assemblies,
            shapes: vec![None; graph.types.len()],
            lineages: FxHashMap::default(),
        };
        types.add_fields(graph);
        types.add_classes_of_statics(graph);
        types.add_unreported_statics(graph);
        let modules = graph.modules.iter().zip(&types.assemblies);
        let found: FxHashSet<_> = modules
            .filter_map(|(module, found)| found.map(|_| module.file_name()))
            .collect();
        graph
            .missing_assemblies
            .retain(|name| !found.contains(&name[..]));
    }
}

impl Graph {
    /// For a reader: marks the user's types, and notes that none of their assemblies has been read yet.
    pub(crate) fn mark_own_types(&mut self) {
        let mut missing = std::collections::BTreeSet::new();
        for kind in &mut self.types {
            // Mono, and code that was made at run time, give modules that are no files.
            let module = kind
                .module
                .map(|at| &self.modules[at as usize])
                .filter(|module| module.file_name().contains('.'));
            let definition = names::definition(&kind.name);
            // A nested type has no namespace. Those that are generic are mostly the insides of collections.
            let by_name = !["System.", "Microsoft."]
                .iter()
                .any(|family| definition.starts_with(family))
                && (definition.contains('.') || definition == kind.name);
            kind.own =
                !names::is_array(&kind.name) && module.map_or(by_name, |module| !module.framework);
            missing.extend(
                module
                    .filter(|_| kind.own)
                    .map(|module| module.file_name().to_owned()),
            );
        }
        // A wrapped app has these, and its author has no build of them to give.
        for recorder in ["Entry", "Interop", "Mutator", "Recorder"] {
            missing.remove(&format!("GcTest.{recorder}.dll"));
        }
        self.missing_assemblies = missing.into_iter().collect();
    }
}

impl Types<'_> {
    fn shape(&mut self, graph: &Graph, index: u32, depth: u32) -> Shape {
        let kind = &graph.types[index as usize];
        match &self.shapes[index as usize] {
            Some(known) => return known.clone(),
            None if depth == 0 => return Shape::Unknown,
            None => {}
        }
        let mut arguments: Vec<_> = kind
            .arguments
            .iter()
            .map(|&at| self.shape(graph, at, depth - 1))
            .collect();
        let shape = if names::is_array(&kind.name) {
            match arguments.pop() {
                Some(element) => Shape::Array(Rc::new(element)),
                None => self.spelt(&kind.name, depth),
            }
        } else {
            if arguments.is_empty() {
                arguments.extend(
                    names::arguments(&kind.name)
                        .iter()
                        .map(|name| self.spelt(name, depth - 1)),
                );
            }
            let name = names::definition(&kind.name);
            match kind.module.and_then(|at| self.assemblies[at as usize]) {
                Some(assembly) => self
                    .catalog
                    .find(name, arguments, Some(assembly), kind.token),
                None => self.catalog.unfound(name, arguments),
            }
        };
        self.shapes[index as usize].insert(shape).clone()
    }

    /// From a name alone, which is all that a .gcdump has.
    fn spelt(&self, name: &str, depth: u32) -> Shape {
        let inner = |name: &str| self.spelt(name, depth - 1);
        match name.rsplit_once('[') {
            _ if depth == 0 => Shape::Unknown,
            Some((element, _)) if names::is_array(name) => Shape::Array(Rc::new(inner(element))),
            _ => self.catalog.find(
                names::definition(name),
                names::arguments(name).into_iter().map(inner).collect(),
                None,
                0,
            ),
        }
    }

    fn lineage(&mut self, graph: &Graph, index: u32) -> &Lineage {
        let shape = self.shape(graph, index, DEEPEST_ARGUMENT);
        self.lineages
            .entry(index)
            .or_insert_with(|| self.catalog.lineage(&shape))
    }

    fn fit(&mut self, graph: &Graph, declared: &Shape, index: u32) -> Fit {
        let catalog = self.catalog;
        catalog.fit(declared, self.lineage(graph, index))
    }

    fn add_fields(&mut self, graph: &mut Graph) {
        if self.assemblies.iter().all(Option::is_none) {
            return;
        }
        for (owner, held) in (0..).zip(held_types(graph)) {
            let shape = self.shape(graph, owner, DEEPEST_ARGUMENT);
            let Shape::Named(named) = &shape else {
                continue;
            };
            if !named.is_found() {
                continue;
            }
            let declared = (!held.is_empty())
                .then(|| self.catalog.reference_fields(&shape))
                .flatten();
            let fields = declared.into_iter().flatten().map(|field| {
                let fits = |&kind: &u32| {
                    field
                        .holds
                        .iter()
                        .any(|declared| self.fit(graph, declared, kind) != Fit::No)
                };
                Field {
                    holds: held.iter().copied().filter(fits).collect(),
                    name: field.name.unwrap_or(INHERITED.into()),
                    repeats: field.repeats,
                }
            });
            let fields: Vec<_> = fields.filter(|field| !field.holds.is_empty()).collect();
            let lineage = self.lineage(graph, owner);
            let (delegate, is_in_nui) = (lineage.is_delegate(), lineage.is_view());
            let view = is_in_nui
                && held
                    .iter()
                    .any(|&kind| nui::is_view_list(&graph.types[kind as usize]));
            let kind = &mut graph.types[owner as usize];
            kind.name = format!(
                "{}{}",
                named.name,
                &kind.name[names::definition(&kind.name).len()..]
            );
            (kind.delegate, kind.view) = (delegate, view);
            if kind.fields.is_empty() && fields.len() <= u16::MAX.into() {
                kind.fields = fields;
            }
        }
    }

    fn is_own(&self, graph: &Graph, assembly: usize) -> bool {
        let mut modules = graph.modules.iter().zip(&self.assemblies);
        modules.any(|(module, &found)| found == Some(assembly) && !module.framework)
    }

    /// The runtime names a static's field, and not its class.
    fn add_classes_of_statics(&mut self, graph: &mut Graph) {
        let (catalog, mut by_name) = (self.catalog, FxHashMap::<String, Statics>::default());
        for at in 0..graph.roots.len() {
            let Root { object, source: at } = graph.roots[at];
            let (source, value) = (&graph.sources[at as usize], graph.type_index(object));
            if source.kind != RootKind::Static || !source.candidates.is_empty() {
                continue;
            }
            let named = by_name
                .entry(source.member.clone())
                .or_insert_with(|| catalog.statics_named(&source.member).collect());
            // The true one may be in an assembly that is missing, so a field that only might fit is no candidate.
            let mut fields = named.fitting(catalog, self.lineage(graph, value));
            let is_own = |field: &&StaticField| self.is_own(graph, field.assembly);
            let own = graph.type_of(object).own || !fields.is_empty() && fields.iter().all(is_own);
            if graph.type_of(object).own && !fields.iter().any(is_own) {
                fields.retain(|field| !matches!(&field.declared, Shape::Named(of) if of.name == "System.Object"));
            }
            let source = &mut graph.sources[at as usize];
            (source.candidates, source.own) = (candidates(fields.into_iter()), own);
        }
    }

    /// The runtime keeps thread statics and generic classes' statics in arrays of objects, and names none of them.
    fn add_unreported_statics(&mut self, graph: &mut Graph) {
        if graph
            .sources
            .iter()
            .any(|source| source.kind == RootKind::InferredStatic)
        {
            return;
        }
        let own = self
            .assemblies
            .iter()
            .flatten()
            .filter(|&&assembly| self.is_own(graph, assembly));
        let mut fields: Vec<_> = own
            .flat_map(|&assembly| self.catalog.unreported_statics(assembly))
            .collect();
        // These would fit whatever else is in those arrays, such as the string literals.
        fields.retain(|field| match &field.declared {
            Shape::Named(of) => !matches!(&of.name[..], "System.Object" | "System.String"),
            Shape::Array(element) => !matches!(**element, Shape::Unknown),
            Shape::Unknown => false,
        });
        let fields = Statics::from_iter(fields);
        if fields.is_empty() {
            return;
        }
        let kind_of = |root: &Root| graph.sources[root.source as usize].kind;
        let statics = graph
            .roots
            .iter()
            .filter(|root| kind_of(root) == RootKind::Static);
        let mut taken: FxHashSet<_> = statics.map(|root| root.object).collect();
        let is_table = |&object: &u32| graph.type_of(object).name == "System.Object[]";
        let roots = graph
            .roots
            .iter()
            .filter(|root| matches!(kind_of(root), RootKind::Handle | RootKind::Local));
        let tables = roots.map(|root| root.object).filter(is_table);
        let mut tables = tables.sorted_unstable().dedup().collect_vec();
        // From .NET 9, a thread has an array of them.
        let inner = tables.iter().flat_map(|&table| graph.targets(table));
        let inner = inner.filter(|table| is_table(table) && !taken.contains(table));
        tables.extend(inner.collect_vec());
        let values: Vec<_> = tables
            .into_iter()
            .flat_map(|table| graph.targets(table))
            .filter(|&value| taken.insert(value))
            .collect();
        let mut sources = FxHashMap::default();
        for object in values {
            let value = graph.type_index(object);
            let source = *sources.entry(value).or_insert_with(|| {
                let mut fitting = fields.fitting(self.catalog, self.lineage(graph, value));
                // A generic class's field fits more types, so it is the less likely one.
                let is_generic = |field: &&StaticField| field.owner.contains('`');
                if !fitting.iter().all(is_generic) {
                    fitting.retain(|field| !is_generic(field));
                }
                let candidates = candidates(fitting.into_iter());
                if candidates.is_empty() {
                    return NONE;
                }
                graph.sources.push(Source {
                    candidates,
                    own: true,
                    ..Source::new(RootKind::InferredStatic, "")
                });
                graph.sources.len() as u32 - 1
            });
            graph
                .roots
                .extend((source != NONE).then_some(Root { object, source }));
        }
    }
}

fn candidates<'a>(fields: impl Iterator<Item = &'a StaticField>) -> Vec<String> {
    let name = |field: &StaticField| {
        let (owner, name) = (names::owner(&field.owner), names::written(&field.name));
        format!("{owner}.{name}")
    };
    let names = fields.map(name).sorted().dedup().collect_vec();
    if names.len() > MOST_CANDIDATES {
        Vec::new()
    } else {
        names
    }
}

/// For each type but the arrays, the types that its objects refer to, in order.
fn held_types(graph: &Graph) -> Vec<Vec<u32>> {
    let is_array: Vec<_> = graph
        .types
        .iter()
        .map(|kind| names::is_array(&kind.name))
        .collect();
    let mut held = vec![Vec::new(); graph.types.len()];
    for object in 0..graph.objects() as u32 {
        let owner = graph.type_index(object) as usize;
        if !is_array[owner] {
            for kind in graph.targets(object).map(|target| graph.type_index(target)) {
                if let Err(at) = held[owner].binary_search(&kind) {
                    held[owner].insert(at, kind);
                }
            }
        }
    }
    held
}

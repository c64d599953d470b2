//! The types of a process's assemblies: what each derives from, and what a variable of each can hold.

use std::collections::HashMap;
use std::rc::Rc;

use clrmeta::{CodedIndex, CodedIndexKind, ElementType, TableId, TypeDefRow, TypeSig};

use crate::assembly::row;
use crate::{Assembly, Search};

/// Types derive from each other and nest. In a damaged file they can do so in a circle.
pub(crate) const DEEPEST: u32 = 32;
const DEEPEST_ARGUMENT: u32 = 4;
const MOST_ANCESTORS: usize = 200;
const INTERFACE_FLAG: u32 = 0x20;
pub(crate) const OF_ARRAYS: [&str; 7] = [
    "IEnumerable",
    "ICollection",
    "IList",
    "IReadOnlyCollection",
    "IReadOnlyList",
    "IStructuralComparable",
    "IStructuralEquatable",
];
const NUMBERS: [&str; 14] = [
    "Boolean", "Byte", "SByte", "Char", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64",
    "Single", "Double", "IntPtr", "UIntPtr",
];

/// A type with its arguments.
#[derive(Debug, Clone)]
pub enum Shape {
    Named(Rc<Named>),
    Array(Rc<Shape>),
    /// A generic parameter, or what could not be read. It may be anything.
    Unknown,
}

#[derive(Debug)]
pub struct Named {
    /// Without arguments: ``Shop.Cart+Lines`1``. Without a `home`, it may lack its outer type.
    pub name: String,
    pub(crate) arguments: Vec<Shape>,
    pub(crate) home: Option<Home>,
    pub(crate) is_struct: Option<bool>,
}

/// An assembly of the catalog, and a row of its types.
pub(crate) type Home = (usize, u32);

/// Whether a variable can hold an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// An assembly that would tell is missing.
    Maybe,
    Yes,
}

/// A type, then its base classes and interfaces.
pub struct Lineage(pub(crate) Vec<Shape>);

#[derive(Default)]
pub struct Catalog {
    search: Search,
    pub(crate) assemblies: Vec<Assembly>,
    /// By path and PDB id.
    tried: HashMap<(String, String), Option<usize>>,
    /// By the last part of the name, without the count of arguments.
    homes: HashMap<String, Vec<Home>>,
    /// What each type declares that it implements.
    interfaces: HashMap<Home, Vec<CodedIndex>>,
    /// The owner and the row of each static field, by its name.
    pub(crate) statics: HashMap<String, Vec<(Home, u32)>>,
}

pub(crate) fn last_part(name: &str) -> &str {
    let last = name.rsplit(['.', '+']).next().unwrap_or(name);
    last.split('`').next().unwrap_or(last)
}

/// The parts of a name, without their counts of arguments, and the sum of those counts.
fn without_arity(name: &str) -> (Vec<&str>, usize) {
    let parts = name
        .split(['.', '+'])
        .map(|part| part.split_once('`').unwrap_or((part, "0")));
    let arity = parts
        .clone()
        .filter_map(|(_, count)| count.parse::<u8>().ok());
    (
        parts.map(|(part, _)| part).collect(),
        arity.map(usize::from).sum(),
    )
}

impl Named {
    pub(crate) fn is_number(&self) -> bool {
        self.name
            .strip_prefix("System.")
            .is_some_and(|name| NUMBERS.contains(&name))
    }

    pub fn is_found(&self) -> bool {
        self.home.is_some()
    }

    fn is_same_definition(&self, other: &Self) -> bool {
        match self.home.zip(other.home) {
            Some((one, other)) => one == other,
            None => {
                last_part(&self.name) == last_part(&other.name)
                    && self.arguments.len() == other.arguments.len()
            }
        }
    }
}

impl Shape {
    fn may_equal(&self, other: &Self, depth: u32) -> bool {
        match (self, other) {
            _ if depth == 0 => true,
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (Self::Array(one), Self::Array(other)) => one.may_equal(other, depth - 1),
            (Self::Named(one), Self::Named(other)) => {
                let mut pairs = one.arguments.iter().zip(&other.arguments);
                one.is_same_definition(other)
                    && pairs.all(|(one, other)| one.may_equal(other, depth - 1))
            }
            _ => false,
        }
    }
}

impl Lineage {
    /// Whether it is or extends one of the views of Tizen's UI toolkit.
    pub fn is_view(&self) -> bool {
        let families = [
            "Tizen.NUI.BaseComponents.",
            "Tizen.NUI.Components.",
            "Tizen.TV.NUI.",
        ];
        let is_base = |shape: &Shape| matches!(shape, Shape::Named(of) if families.iter().any(|family| of.name.starts_with(family)));
        self.0.iter().any(is_base)
    }

    pub fn is_delegate(&self) -> bool {
        let is_base = |shape: &Shape| matches!(shape, Shape::Named(of) if of.name == "System.MulticastDelegate");
        self.0.iter().any(is_base)
    }
}

impl Catalog {
    pub fn new(search: Search) -> Self {
        Self {
            search,
            ..Self::default()
        }
    }

    /// Adds the assembly that a program loaded from `path`, and gives its number. `None` if it is not found.
    pub fn load(&mut self, path: &str, pdb_id: &str) -> Option<usize> {
        let key = (path.to_owned(), pdb_id.to_owned());
        if let Some(&known) = self.tried.get(&key) {
            return known;
        }
        let number = self.search.assembly(path, pdb_id).map(|assembly| {
            let (number, metadata) = (self.assemblies.len(), &assembly.metadata);
            for (at, found) in (1..).zip(&metadata.type_defs) {
                let name = last_part(metadata.strings.get(found.type_name).unwrap_or_default());
                self.homes
                    .entry(name.into())
                    .or_default()
                    .push((number, at));
            }
            for found in &metadata.interface_impls {
                self.interfaces
                    .entry((number, found.class))
                    .or_default()
                    .push(found.interface);
            }
            for (owner, field, name) in assembly.static_fields() {
                self.statics
                    .entry(name.into())
                    .or_default()
                    .push(((number, owner), field));
            }
            self.assemblies.push(assembly);
            number
        });
        *self.tried.entry(key).or_insert(number)
    }

    pub(crate) fn definition(&self, (assembly, at): Home) -> Option<&TypeDefRow> {
        row(&self.assemblies[assembly].metadata.type_defs, at)
    }

    pub(crate) fn name_of(&self, (assembly, row): Home) -> Option<String> {
        let table = Some(TableId::TypeDef);
        self.assemblies[assembly].type_name(CodedIndex { table, row })
    }

    fn namesakes(&self, name: &str) -> impl Iterator<Item = Home> + use<'_> {
        let homes = self.homes.get(last_part(name));
        homes.into_iter().flatten().copied()
    }

    /// The type of that name, which may lack its outer type. It is in `assembly` if that is given, at `token` if that is not 0.
    pub fn find(
        &self,
        name: &str,
        arguments: Vec<Shape>,
        assembly: Option<usize>,
        token: u32,
    ) -> Shape {
        let named = self.namesakes(name);
        let placed = named.filter(|home| assembly.is_none_or(|assembly| home.0 == assembly));
        let wanted = without_arity(name).0;
        let mut fitting = placed.filter(|&home| {
            let full = self.name_of(home).unwrap_or_default();
            let (parts, arity) = without_arity(&full);
            match token & 0xff_ffff {
                at @ 1.. if assembly.is_some() => home.1 == at,
                _ => {
                    arity == arguments.len()
                        && (parts == wanted || wanted.len() == 1 && full.contains('+'))
                }
            }
        });
        let home = fitting.next().filter(|_| fitting.next().is_none());
        self.shape(name.into(), arguments, home, None)
    }

    /// A type whose assembly is missing.
    pub fn unfound(&self, name: &str, arguments: Vec<Shape>) -> Shape {
        self.shape(name.into(), arguments, None, None)
    }

    fn shape(
        &self,
        name: String,
        arguments: Vec<Shape>,
        home: Option<Home>,
        is_struct: Option<bool>,
    ) -> Shape {
        let name = home.and_then(|home| self.name_of(home)).unwrap_or(name);
        let by_base = |home: Home| {
            let base = self.assemblies[home.0].type_name(self.definition(home)?.extends);
            Some(
                matches!(base.as_deref(), Some("System.ValueType" | "System.Enum"))
                    && name != "System.Enum",
            )
        };
        let is_class = matches!(&name[..], "System.String" | "System.Object");
        let is_struct = is_struct
            .or(is_class.then_some(false))
            .or_else(|| by_base(home?));
        Shape::Named(Rc::new(Named {
            name,
            arguments,
            home,
            is_struct,
        }))
    }

    /// The type that the metadata of `assembly` refers to.
    pub(crate) fn referred(&self, assembly: usize, to: CodedIndex, arguments: &[Shape]) -> Shape {
        match to.table {
            Some(TableId::TypeSpec) => match self.assemblies[assembly].type_spec(to.row) {
                Some(signature) => self.signed(assembly, &signature, arguments),
                None => Shape::Unknown,
            },
            _ => self.declared(assembly, to, Vec::new(), None),
        }
    }

    fn declared(
        &self,
        assembly: usize,
        to: CodedIndex,
        arguments: Vec<Shape>,
        is_struct: Option<bool>,
    ) -> Shape {
        let name = self.assemblies[assembly].type_name(to);
        let Some(name) = name.filter(|_| to.table != Some(TableId::TypeSpec)) else {
            return Shape::Unknown;
        };
        let home = if to.table == Some(TableId::TypeDef) {
            Some((assembly, to.row))
        } else {
            let named = self.namesakes(&name);
            let mut same = named.filter(|&home| self.name_of(home).as_ref() == Some(&name));
            same.next().filter(|_| same.next().is_none())
        };
        self.shape(name, arguments, home, is_struct)
    }

    /// The type in a signature, where `arguments` stand for the class's parameters.
    pub(crate) fn signed(
        &self,
        assembly: usize,
        signature: &TypeSig,
        arguments: &[Shape],
    ) -> Shape {
        let inner = |signature| self.signed(assembly, signature, arguments);
        let coded = |&coded| CodedIndex::decode(CodedIndexKind::TypeDefOrRef, coded);
        let system = |name: &str, is_struct| {
            self.shape(format!("System.{name}"), Vec::new(), None, Some(is_struct))
        };
        match signature {
            TypeSig::Primitive(element) => {
                let is_class = matches!(element, ElementType::String | ElementType::Object);
                system(&crate::assembly::primitive_name(*element), !is_class)
            }
            TypeSig::Ptr(_) | TypeSig::FnPtr(_) | TypeSig::ByRef(_) => system("IntPtr", true),
            TypeSig::Class(to) => self.declared(assembly, coded(to), Vec::new(), Some(false)),
            TypeSig::ValueType(to) => self.declared(assembly, coded(to), Vec::new(), Some(true)),
            TypeSig::GenericInst {
                is_value_type,
                type_ref,
                type_args,
            } => {
                let arguments = type_args.iter().map(inner).collect();
                self.declared(assembly, coded(type_ref), arguments, Some(*is_value_type))
            }
            TypeSig::SzArray(element_type) | TypeSig::Array { element_type, .. } => {
                Shape::Array(Rc::new(inner(element_type)))
            }
            TypeSig::Modified {
                inner: modified, ..
            } => inner(modified),
            TypeSig::Var(at) => arguments
                .get(*at as usize)
                .cloned()
                .unwrap_or(Shape::Unknown),
            _ => Shape::Unknown,
        }
    }

    /// `None` for `System.Object`, an interface, and a type that was not found.
    pub(crate) fn base(&self, of: &Named) -> Option<Shape> {
        let base = self.definition(of.home?)?.extends;
        (base.row != 0).then(|| {
            of.home
                .map(|home| self.referred(home.0, base, &of.arguments))
        })?
    }

    pub fn lineage(&self, of: &Shape) -> Lineage {
        let (mut found, mut next) = (vec![of.clone()], 0);
        while let Some(shape) = found.get(next).cloned() {
            next += 1;
            let Shape::Named(named) = shape else { continue };
            let Some(home) = named.home else { continue };
            let declared = self.interfaces.get(&home).into_iter().flatten();
            let interfaces = declared.map(|&to| self.referred(home.0, to, &named.arguments));
            for ancestor in self.base(&named).into_iter().chain(interfaces) {
                let is_known = |known: &Shape| known.may_equal(&ancestor, DEEPEST_ARGUMENT);
                if matches!(ancestor, Shape::Unknown) || !found.iter().any(is_known) {
                    found.push(ancestor);
                }
            }
            if found.len() > MOST_ANCESTORS {
                found.push(Shape::Unknown);
                break;
            }
        }
        Lineage(found)
    }

    /// Whether a variable of the type `declared` can hold an object of that lineage. It errs towards yes.
    pub fn fit(&self, declared: &Shape, object: &Lineage) -> Fit {
        let wanted = match (declared, &object.0[0]) {
            (Shape::Unknown, _) | (_, Shape::Unknown) => return Fit::Maybe,
            (Shape::Array(wanted), Shape::Array(element)) => {
                return self.fit_of_elements(wanted, element);
            }
            (Shape::Array(_), _) => return Fit::No,
            (Shape::Named(wanted), _) if wanted.name == "System.Object" => return Fit::Yes,
            (Shape::Named(wanted), Shape::Array(element)) => {
                let is_collection = wanted.name.starts_with("System.Collections.")
                    && OF_ARRAYS.contains(&last_part(&wanted.name));
                return match &wanted.arguments[..] {
                    [] if is_collection
                        || matches!(&wanted.name[..], "System.Array" | "System.ICloneable") =>
                    {
                        Fit::Yes
                    }
                    [wanted] if is_collection => self.fit_of_elements(wanted, element),
                    _ => Fit::No,
                };
            }
            (Shape::Named(wanted), _) => wanted,
        };
        let fit = |ancestor: &Shape| match ancestor {
            Shape::Named(ancestor) if ancestor.is_same_definition(wanted) => {
                let exact = declared.may_equal(&Shape::Named(ancestor.clone()), DEEPEST_ARGUMENT);
                match () {
                    () if exact => Fit::Yes,
                    () if (object.is_delegate() || self.may_be_interface(wanted))
                        && wanted
                            .arguments
                            .iter()
                            .zip(&ancestor.arguments)
                            .all(|(one, other)| self.may_vary(one, other)) =>
                    {
                        Fit::Maybe
                    }
                    () => Fit::No,
                }
            }
            Shape::Named(ancestor)
                if ancestor.home.is_some() || ancestor.name == "System.Object" =>
            {
                Fit::No
            }
            // Nothing derives from a string, and none of .NET's own types from another library's.
            Shape::Named(ancestor)
                if wanted.name == "System.String"
                    || ancestor.name.starts_with("System.")
                        && !wanted.name.starts_with("System.") =>
            {
                Fit::No
            }
            _ => Fit::Maybe,
        };
        object.0.iter().map(fit).max().unwrap_or(Fit::Maybe)
    }

    fn fit_of_elements(&self, wanted: &Shape, element: &Shape) -> Fit {
        match element {
            _ if wanted.may_equal(element, DEEPEST_ARGUMENT) => Fit::Yes,
            Shape::Named(of) if of.is_number() || of.is_struct == Some(true) => Fit::No,
            _ => self.fit(wanted, &self.lineage(element)),
        }
    }

    /// Whether one argument could stand for the other: they are the same, or classes of which one derives from the other.
    fn may_vary(&self, one: &Shape, other: &Shape) -> bool {
        let (Shape::Named(first), Shape::Named(second)) = (one, other) else {
            return true;
        };
        let may_derive = |shape: &Shape, base: &Named| {
            let may_be_base = |ancestor: &Shape| match ancestor {
                Shape::Named(of) => {
                    of.is_same_definition(base) || of.home.is_none() && of.name != "System.Object"
                }
                _ => true,
            };
            base.name == "System.Object" || self.lineage(shape).0.iter().any(may_be_base)
        };
        match [first, second].iter().any(|of| of.is_struct == Some(true)) {
            true => one.may_equal(other, DEEPEST_ARGUMENT),
            false => may_derive(one, second) || may_derive(other, first),
        }
    }

    /// Interfaces and delegates may take other arguments than they were declared with.
    fn may_be_interface(&self, named: &Named) -> bool {
        let found = named.home.and_then(|home| self.definition(home));
        found.is_none_or(|found| found.flags & INTERFACE_FLAG != 0)
    }
}

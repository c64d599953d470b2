//! What assemblies and their PDBs say of the code in a trace. It runs on the user's computer only.
//!
//! - [`Search`] finds the files that a trace names, and reads nothing else through its paths.
//! - [`Assembly`] opens a PE file and its metadata.
//! - [`add_lines`] gives a record's frames their lines, from the PDB and a scan of the IL.
//! - [`blame_handlers`] makes sense of the stacks of a Tizen app's main loop.
//! - [`Catalog`] knows the types of a process's assemblies, and their fields.
//! - [`source_line`] reads a line's text, if the file is the one that was compiled.

mod assembly;
mod catalog;
mod choice;
mod deed;
mod fields;
mod il;
mod layout;
mod lines;
mod main_loop;
mod pdb;
mod pe;
mod scan;
mod search;
mod source;
mod statics;

pub use assembly::Assembly;
pub use catalog::{Catalog, Fit, Lineage, Named, Shape};
pub use clrmeta;
pub use fields::{ReferenceField, StaticField};
pub use lines::add_lines;
pub use main_loop::blame_handlers;
pub use search::Search;
pub use source::source_line;
pub use statics::Statics;

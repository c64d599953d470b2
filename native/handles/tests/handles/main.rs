mod model;
mod registry;
mod table;
mod threads;

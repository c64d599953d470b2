mod generated;
mod misuse;

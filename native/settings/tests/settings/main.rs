mod parsing;
mod read_back;
mod search;
mod start;

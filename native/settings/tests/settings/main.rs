mod parsing;
mod read_back;
mod start;

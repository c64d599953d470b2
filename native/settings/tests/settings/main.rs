mod parsing;
mod read_back;

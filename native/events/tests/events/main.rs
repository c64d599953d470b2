mod streams;
mod timelines;

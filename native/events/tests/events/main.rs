mod reference;
mod streams;
mod timelines;

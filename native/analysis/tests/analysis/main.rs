mod comparison;
mod fixtures;
mod simulation;
mod studies;

mod comparison;
mod fixtures;
mod json;
mod metrics;
mod simulation;
mod studies;

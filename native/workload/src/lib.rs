//! Profiles and plans.

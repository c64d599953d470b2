mod plans;
mod profile_files;

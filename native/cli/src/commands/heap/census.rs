use std::path::PathBuf;

use gctest_heap::{Census, Naming, Snapshot, formats, live};
use gctest_program::{Exit, Failure, Runtime, prepare_folder};
use gctest_report::units::nanos;
use gctest_session::default_folder;
use gctest_system::interrupt;

use super::files::{self, formats_of, pid_in};
use super::target::{Local, warn_of_stop};
use crate::args::SymbolsArgs;
use crate::output;
use crate::output_file::Content;

const EXAMPLES: &str = "\
Examples:
  gctest heap 4242                             a running process; `gctest attach` lists them
  gctest heap 4242 -o heap.html                with a page to explore
  gctest heap app.gcdump                       a file from dotnet-gcdump or PerfView
  gctest heap 4242 -o app.gcdump               for PerfView or Visual Studio

To find what keeps growing, use `gctest leaks`.";

/// Show what holds the memory of a .NET process, from one snapshot of its heap
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A process; or a .gcheap, a .gcdump, or a .nettrace that holds a walk of the heap
    #[arg(value_name = "PID|FILE")]
    source: PathBuf,
    /// A file to write too, ending in .html, .md, .txt, .gcdump or .gcheap
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The folder for a process's snapshot
    #[arg(long, value_name = "DIR", default_value_os_t = default_folder())]
    out: PathBuf,
    /// Print every type and holder as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    symbols: SymbolsArgs,
}

#[derive(Clone, Copy)]
enum Format {
    Snapshot(fn(&Snapshot, &mut dyn std::io::Write) -> std::io::Result<()>),
    Census(fn(&Census) -> String),
}

const FORMATS: [(&str, Format); 6] = [
    ("html", Format::Census(Census::page)),
    ("htm", Format::Census(Census::page)),
    ("md", Format::Census(|of| of.document().to_markdown())),
    ("txt", Format::Census(|of| of.document().to_text())),
    ("gcdump", Format::Snapshot(formats::gcdump::write)),
    ("gcheap", Format::Snapshot(formats::saved::write)),
];

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let outputs = formats_of(&self.output, &FORMATS, |format| match format {
            Format::Snapshot(_) => Content::Snapshot,
            Format::Census(_) => Content::Report,
        })?;
        let mut naming = self.symbols.naming()?;
        let snapshot = match pid_in(&self.source) {
            Some(pid) => self.take(pid, &mut naming)?,
            None => self.load(&mut naming)?,
        };
        for (path, format) in &outputs {
            if let Format::Snapshot(write) = format {
                let mut bytes = Vec::new();
                write(&snapshot, &mut bytes).map_err(|error| {
                    Failure::failed(format!("cannot write {}: {error}", path.display()))
                })?;
                Content::Snapshot.save(path, &bytes)?;
            }
        }
        let census = Census::of(snapshot);
        match self.json {
            true => output::json(&census)?,
            false => output::text(census.document().to_text())?,
        }
        for (path, format) in &outputs {
            if let Format::Census(render) = format {
                Content::Report.save(path, render(&census).as_bytes())?;
            }
        }
        Ok(Exit::Done)
    }

    fn take(&self, pid: u32, naming: &mut Naming) -> Result<Snapshot, Failure> {
        let runtime = Runtime::attach(pid)?;
        prepare_folder(&self.out)?;
        let target = Local::new(runtime);
        warn_of_stop(&target);
        let snapshot = live::take(&target, naming).map_err(|refusal| target.failure(&refusal))?;
        if let Some(ns) = snapshot.about.stopped_ns {
            output::note(format_args!(
                "it was stopped for {}, and goes on",
                nanos(ns)
            ));
        }
        let path = files::fresh_name(&self.out, "heap").with_extension("gcheap");
        match files::save(&snapshot, &path) {
            Ok(()) => output::note(format_args!("saved {}", path.display())),
            Err(problem) => output::warn(problem),
        }
        if interrupt::requested() {
            return Err(Failure::interrupted());
        }
        interrupt::release();
        Ok(snapshot)
    }

    fn load(&self, naming: &mut Naming) -> Result<Snapshot, Failure> {
        if self.source.is_dir() {
            let folder = self.source.display();
            return Err(Failure::bad_input(format!(
                "{folder} is a folder; name one snapshot in it, or compare them with `gctest leaks`"
            )));
        }
        let mut only = None;
        files::each(&self.source, naming, |snapshot| {
            match only.replace(snapshot) {
                None => Ok(()),
                Some(_) => Err(
                    "the archive holds several snapshots; unpack one, or compare them with `gctest leaks`",
                ),
            }
        })?;
        Ok(only.expect("a file gives a snapshot or an error"))
    }
}

//! The `gctest` command. It parses options, starts processes and prints what the other crates compute.

mod args;
mod commands;
mod help;
mod output;
mod output_file;
mod progress;

use std::env;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use gctest_program::{Exit, Failure, host_files, port};

use crate::commands::{attach, decide, doctor, heap, import, plan, run, tizen};

const EXAMPLES: &str = "\
Examples:
  gctest run                                   the default profile on the installed .NET
  gctest run --profile my.xml --threads 2      your own profile
  gctest run all --quick                       every scenario, for a few seconds each
  gctest run -- dotnet app.dll                 your own program
  gctest attach 4242                           a process that is running
  gctest leaks 4242                            what keeps growing in it, and who holds that?
  gctest sweep --gc gen0size=4MiB,64MiB        which setting is better?
  gctest tune --require 'p99<8ms'              which setting meets this goal?
  gctest compare before/ after/                did it get better or worse?
  gctest check results/ --require 'p99<8ms'    is it good enough?
  gctest device run                            the same run on a Tizen device

Exit status: 0 done; 1 a failed run, a regression, a leak or a missed goal; 2 bad input;
130 interrupted.";

/// Measures what the .NET garbage collector costs, on this machine or on a Tizen device.
#[derive(Parser)]
#[command(name = "gctest", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Attach(attach::Args),
    Import(import::Args),
    Heap(heap::census::Args),
    Leaks(Box<heap::leaks::Args>),
    Plan(plan::Args),
    Explain(decide::explain::Args),
    Compare(decide::compare::Args),
    Check(decide::check::Args),
    Sweep(Box<decide::sweep::Args>),
    Tune(Box<decide::tune::Args>),
    MinHeap(Box<decide::min_heap::Args>),
    Report(decide::report::Args),
    Pack(tizen::pack::Args),
    /// List Tizen devices, install the app, run it, find its leaks and fetch its records
    #[command(subcommand)]
    Device(tizen::device::Command),
    /// List the GC settings that --gc takes
    Settings,
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(gctest completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// The child process of a launch on the native heap
    #[command(hide = true)]
    Host,
    /// Serves a diagnostic port for the processes that outlive a launch
    #[command(hide = true, name = port::KEEPER)]
    KeepPort {
        path: String,
    },
}

/// As `Cli::parse`, with short help, and a tip for a command that lacks the `--` before it.
fn parse() -> Cli {
    Cli::try_parse_from(args::arguments()).unwrap_or_else(|mut error| {
        let words: Vec<_> = env::args_os()
            .map(|word| word.display().to_string())
            .collect();
        if error.kind() == ErrorKind::DisplayHelp {
            // This prints the help, and exits.
            help::shorten(Cli::command(), &words).get_matches();
        }
        let is_program = |word: &String| word == "dotnet" || word.ends_with(".dll");
        if error.kind() == ErrorKind::UnknownArgument
            && words.iter().any(is_program)
            && !words.contains(&"--".into())
        {
            let tip = "to measure your own program, put -- before its command".into();
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
        }
        if let Some(ContextValue::String(value)) = error.get(ContextKind::InvalidValue) {
            let masked = ContextValue::String(gctest_record::secrets::mask_line(value));
            error.insert(ContextKind::InvalidValue, masked);
        }
        error.exit()
    })
}

fn main() -> ExitCode {
    gctest_system::interrupt::release();
    gctest_system::terminal::prepare();
    let host_files: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/host_files.rs"));
    host_files::embed(host_files, env!("GCTEST_HOST_HASH"));
    let outcome = match parse().command {
        Command::Run(args) => args.run(),
        Command::Attach(args) => args.run(),
        Command::Import(args) => args.run(),
        Command::Heap(args) => args.run(),
        Command::Leaks(args) => args.run(),
        Command::Plan(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Sweep(args) => args.run(),
        Command::Tune(args) => args.run(),
        Command::MinHeap(args) => args.run(),
        Command::Report(args) => args.run(),
        Command::Pack(args) => args.run(),
        Command::Device(command) => command.run(),
        Command::Settings => output::text(gctest_settings::help() + "\n").map(|()| Exit::Done),
        Command::Doctor(args) => args.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gctest", &mut script);
            output::text(String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
        Command::Host => gctest_session::host::serve(None)
            .map(|()| Exit::Done)
            .map_err(Failure::failed),
        Command::KeepPort { path } => port::keep(&path)
            .map(|()| Exit::Done)
            .map_err(Failure::failed),
    };
    let exit = outcome.unwrap_or_else(|failure| {
        output::note(format_args!("error: {}", failure.message));
        failure.exit
    });
    ExitCode::from(exit as u8)
}

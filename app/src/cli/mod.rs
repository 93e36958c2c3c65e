//! The command line.

mod console;
mod devices;
mod json;
mod run;
mod selftest;
mod translate;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{Args, Parser, Subcommand, ValueEnum};
use kiln_engine::diagnostic::{Diagnostic, Span};
use kiln_engine::run::Job;
use kiln_engine::run::driver::Package;
use kiln_engine::worker::{self, WorkerCommand, WorkerError};

use crate::{gui, notebook, script};

/// The Python package, which the build script lists.
const PYTHON_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python_files.rs"));

/// A workbench for GPU kernels. With no command, opens the window.
#[derive(Parser)]
#[command(name = "kiln", version, args_conflicts_with_subcommands = true)]
struct Cli {
    /// A script to open in the window
    file: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices that can run kernels
    Devices(devices::Options),
    /// Run a script: its launch block, or else its own Python code
    Run(run::Options),
    /// Print a kernel as OpenCL C, CUDA C or WGSL
    Translate(translate::Options),
    /// Run the conformance suite and time the gallery on every device, and write a report
    Selftest(selftest::Options),
    /// Serve requests on standard input
    #[command(hide = true)]
    Worker {
        /// Serve the Python package, and not a front end
        #[arg(long)]
        driver: bool,
    },
}

/// The options that make a [`Job`].
#[derive(Args)]
struct JobOptions {
    /// The script
    file: PathBuf,
    /// Replace a parameter, a scalar argument or a constant (repeatable)
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    overrides: Vec<(String, String)>,
    /// Compute in float32 whatever would be float64
    #[arg(long, value_enum)]
    precision: Option<Precision>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    Float32,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        None | Some(("", _) | (_, "")) => Err("write a name, `=` and a value, as in n=1024"),
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
    }
}

impl JobOptions {
    fn job(&self, device: Option<String>) -> Result<Job, Failure> {
        Ok(self.job_of(script::read(&self.file).map_err(Failure::call)?.text, device))
    }

    /// Takes a notebook too.
    fn job_to_run(&self, device: Option<String>) -> Result<Job, Failure> {
        if !notebook::is_notebook(&self.file) {
            return self.job(device);
        }
        Ok(self.job_of(notebook::driver(&self.file).map_err(Failure::call)?, device))
    }

    fn job_of(&self, source: String, device: Option<String>) -> Job {
        Job {
            source,
            folder: script::folder_of(&self.file),
            device,
            overrides: self.overrides.clone(),
            float32: self.precision.is_some(),
            ..Job::default()
        }
    }
}

#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    /// A fault in the script or its run.
    Fault = 1,
    WrongCall = 2,
}

/// What ends a command before it has anything else to report.
struct Failure(Exit, Diagnostic);

impl Failure {
    fn call(message: String) -> Failure {
        Failure(Exit::WrongCall, Diagnostic::error(Span::NONE, message))
    }

    fn fault(message: String) -> Failure {
        Failure(Exit::Fault, Diagnostic::error(Span::NONE, message))
    }
}

impl From<WorkerError> for Failure {
    fn from(error: WorkerError) -> Failure {
        Failure(Exit::Fault, error.diagnostic())
    }
}

/// How to start a worker, where this process is not the `kiln` binary.
static WORKER: OnceLock<WorkerCommand> = OnceLock::new();

fn own_worker() -> Result<WorkerCommand, Failure> {
    if let Some(worker) = WORKER.get() {
        return Ok(worker.clone());
    }
    std::env::current_exe().map(WorkerCommand::local).map_err(|error| {
        Failure::fault(format!("cannot find Kiln's own program, to start a worker: {error}"))
    })
}

fn open_window(file: Option<PathBuf>) -> Result<Exit, Failure> {
    // A misspelt command looks like a file, and should be refused here and not in a window.
    if let Some(file) = &file {
        script::read(file).map_err(|message| {
            let error = Diagnostic::error(Span::NONE, message);
            let commands = ["devices", "run", "translate", "selftest"];
            let help = "`kiln --help` lists the commands";
            Failure(Exit::WrongCall, error.suggest(&file.to_string_lossy(), commands, help))
        })?;
    }
    let device = std::env::var("KILN_DEVICE").ok().filter(|id| !id.is_empty());
    let setup =
        gui::Setup { worker: own_worker()?, device, folders: gui::Folders::of_user(), file };
    gui::open(setup).map_err(|diagnostic| Failure(Exit::Fault, diagnostic))?;
    Ok(Exit::Success)
}

pub fn main() -> ExitCode {
    ExitCode::from(dispatch(Cli::parse()))
}

/// The command line inside another program, such as Python. Gives the exit code.
pub fn embedded(arguments: Vec<OsString>, worker: WorkerCommand) -> u8 {
    WORKER.get_or_init(|| worker);
    dispatch(Cli::parse_from(arguments))
}

fn dispatch(cli: Cli) -> u8 {
    let outcome = match cli.command {
        None => open_window(cli.file),
        Some(Command::Devices(options)) => devices::list(&options),
        Some(Command::Run(options)) => run::run(&options),
        Some(Command::Translate(options)) => translate::print(&options),
        Some(Command::Selftest(options)) => selftest::run(&options),
        Some(Command::Worker { driver: true }) => worker::serve_driver(),
        Some(Command::Worker { driver: false }) => {
            own_worker().map(|worker| worker::serve(Package { files: PYTHON_FILES, worker }))
        }
    };
    let exit = outcome.unwrap_or_else(|Failure(exit, diagnostic)| {
        console::diagnostic(&diagnostic, "", "".as_ref());
        exit
    });
    exit as u8
}

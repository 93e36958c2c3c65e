//! Runs a script's own code in the user's Python, and turns what it does into a run's events.

use std::cell::RefCell;
use std::io::{self, BufReader, Read};
use std::panic::resume_unwind;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, SyncSender};
use std::time::Instant;

use ruff_python_ast::helpers::any_over_body;
use ruff_python_ast::{Expr, PySourceType, Stmt};
use serde::Deserialize;
use serde_json::json;

use super::family::Family;
use super::package::{Package, default_python};
use super::pipe::Pipe;
use super::runtime::Runtime;
use super::shown::Shown;
use super::variants::Settings;
use crate::device::stop_launches_when;
use crate::diagnostic::{Diagnostic, Span};
use crate::run::choose::OpenDevices;
use crate::run::log::Log;
use crate::run::{Event, Job, Outcome};

/// Puts the package first on the path, in place of the working directory.
const START: &str = "import sys; sys.path = [sys.argv[1], *filter(None, sys.path)]; \
                     from kiln._script import main; main(int(sys.argv[2]))";

/// How the error ends where the interpreter lacks NumPy, so that a front end can offer to mend that.
pub const NEEDS_NUMPY: &str = "could not load Kiln's package, which needs NumPy";

thread_local! {
    /// Whether the driver that this thread serves has gone, and will never want its launch.
    static HAS_ENDED: RefCell<Arc<AtomicBool>> = RefCell::default();
}

/// Whether a script does more at its top level than import and define things.
pub fn is_driver(source: &str) -> bool {
    let body =
        ruff_python_parser::parse_unchecked_source(source, PySourceType::Python).into_suite();
    let is_own = |name: &str| {
        body.iter().filter_map(Stmt::as_function_def_stmt).any(|def| def.name == *name)
    };
    body.iter().any(|stmt| match stmt {
        Stmt::Import(_) | Stmt::ImportFrom(_) | Stmt::ClassDef(_) | Stmt::Pass(_) => false,
        // The script's own decorator may call what it is given.
        Stmt::FunctionDef(def) => def.decorator_list.iter().any(|decorator| {
            decorator.expression.as_name_expr().is_some_and(|name| is_own(&name.id))
        }),
        Stmt::Expr(it) => !it.value.is_literal_expr(),
        Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) => {
            any_over_body(std::slice::from_ref(stmt), |expr: &Expr| {
                let callee = expr.as_call_expr().map(|call| &*call.func);
                callee.is_some_and(|it| {
                    it.is_subscript_expr() || it.as_name_expr().is_some_and(|it| is_own(&it.id))
                })
            })
        }
        _ => true,
    })
}

/// What the package says when it is running a script, besides its requests.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    Started {
        python: String,
    },
    /// What ended the script, with spans in it.
    Raised(Vec<Diagnostic>),
}

/// Says whether the script ended well.
pub fn run(
    job: &Job,
    package: &Package,
    devices: &mut OpenDevices,
    log: &mut Log<'_>,
) -> Outcome<bool> {
    let fail =
        |message: String, help: &str| vec![Diagnostic::error(Span::NONE, message).help(help)];
    if let Some((name, _)) = job.overrides.first() {
        let message = format!("`{name}` cannot be set, since the script has no launch block");
        return Err(fail(message, "change it in the script, or capture a launch and set it there"));
    }
    if let Some(id) = &job.device {
        devices.get(id).map_err(|error| vec![Diagnostic::error(Span::NONE, error.to_string())])?;
    }
    let python = job.driver.python.clone().unwrap_or_else(default_python);
    let (folder, _kept) = package.unpack().map_err(|error| {
        fail(
            format!("cannot unpack Kiln's Python package: {error}"),
            "set KILN_CACHE_DIR to a folder that you may write to",
        )
    })?;
    let runtime = Runtime {
        devices: std::mem::take(devices),
        settings: Settings { device: job.device.clone(), float32: job.float32 },
        shown: Some(Shown { wanted: job.driver.shown.clone(), ..Shown::default() }),
        ..Runtime::default()
    };
    let mut run = Run { job, runtime, has_started: false, has_explained: false };
    let status =
        command(job, package, &python, &folder).and_then(|command| run.supervise(command, log));
    // The script has been told of any fault, unless it ended for another reason first.
    run.runtime.logged(None, &mut |event| log.send(event), |it, log| log.finish(&mut it.devices));
    // Results that cannot be had do not undo a run that has ended well.
    run.runtime.send_results(log).ok();
    run.runtime.send_counts(log);
    run.runtime.send_listings(&job.driver.languages, log);
    *devices = run.runtime.into_devices();

    let (name, choose) = (python.display(), "set KILN_PYTHON to Python 3.10 or later, with NumPy");
    match status {
        Err(error) => {
            Err(fail(format!("cannot start `{name}` to run the script: {error}"), choose))
        }
        Ok(_) if !run.has_started => Err(fail(
            format!("`{name}` {NEEDS_NUMPY}"),
            &format!("run `{name} -m pip install numpy`, or {choose}"),
        )),
        Ok(status) if status.success() || run.has_explained => Ok(status.success()),
        Ok(status) => {
            Err(vec![Diagnostic::error(Span::NONE, format!("the script ended with {status}"))])
        }
    }
}

fn command(job: &Job, package: &Package, python: &Path, folder: &Path) -> io::Result<Command> {
    // The working directory is about to change, and a bare name is looked up on the path.
    let is_path = python.components().count() > 1;
    let mut command =
        Command::new(if is_path { std::path::absolute(python)? } else { python.into() });
    let worker = std::iter::once(package.worker.program.as_os_str())
        .chain(package.worker.arguments.iter().map(|it| &**it));
    let worker: Vec<_> = worker.map(|part| part.to_string_lossy()).collect();
    command.args(["-u", "-c", START]).arg(folder);
    command.env("KILN_WORKER", json!(worker).to_string()).env("PYTHONIOENCODING", "utf-8");
    command.env("KILN_DEVICE", job.device.as_deref().unwrap_or_default());
    command.env("KILN_PRECISION", if job.float32 { "float32" } else { "" });
    let directory = job.driver.directory.as_ref().unwrap_or(&job.folder);
    if directory.is_dir() {
        command.current_dir(directory);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

struct Run<'a> {
    job: &'a Job,
    runtime: Runtime,
    has_started: bool,
    has_explained: bool,
}

impl Run<'_> {
    /// Serves the driver on another thread, so that its prints are shown while a kernel runs.
    fn supervise(&mut self, command: Command, log: &mut Log<'_>) -> io::Result<ExitStatus> {
        let (requests, channel) = io::pipe()?;
        let (family, mut child) = Family::start(command, channel)?;
        let pipe = Pipe::new(BufReader::new(requests), child.stdin.take().expect("stdin is piped"));
        let (stdout, stderr) =
            child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let began = log.began.unwrap_or_else(Instant::now);
        let has_ended = Arc::new(AtomicBool::new(false));
        let watched = Arc::clone(&has_ended);
        stop_launches_when(|| HAS_ENDED.with_borrow(|has_ended| has_ended.load(Relaxed)));
        let (status, raised) = std::thread::scope(|scope| {
            // The bound makes a script that prints without end wait for its reader.
            let (sender, events) = mpsc::sync_channel(256);
            let (printed, logged, this) = (sender.clone(), sender.clone(), &mut *self);
            scope.spawn(move || pass_on(stdout, Event::Printed, &printed));
            scope.spawn(move || pass_on(stderr, Event::Logged, &logged));
            let waiter = scope.spawn(move || {
                let status = child.wait();
                has_ended.store(true, Relaxed);
                drop(family);
                status
            });
            let server = scope.spawn(move || {
                HAS_ENDED.set(watched);
                this.converse(pipe, began, &mut |event| drop(sender.send(event)))
            });
            events.into_iter().for_each(|event| log.send(event));
            (waiter.join(), server.join())
        });
        let raised = raised.unwrap_or_else(|panic| resume_unwind(panic));
        self.has_explained = !raised.is_empty();
        raised.into_iter().for_each(|error| log.send(Event::Diagnostic(error)));
        status.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Gives what ended the script, if that was an exception.
    fn converse(
        &mut self,
        mut pipe: Pipe<impl io::BufRead, impl io::Write>,
        began: Instant,
        send: &mut dyn FnMut(Event),
    ) -> Vec<Diagnostic> {
        let (Job { source, folder, driver, .. }, mut raised, mut warned) =
            (self.job, Vec::new(), Vec::new());
        while let Some(message) = pipe.receive() {
            let answer = match serde_json::from_slice(&message) {
                Ok(Notice::Started { python }) => {
                    self.has_started = true;
                    send(Event::DriverStarted { python });
                    let file = driver.file.clone().unwrap_or_else(|| folder.join("untitled.py"));
                    let capture = driver
                        .capture
                        .as_ref()
                        .map(|it| (it.folder.to_string_lossy(), it.launch, &it.kernel));
                    json!({ "done": [source, file.to_string_lossy(), driver.arguments, capture] })
                }
                Ok(Notice::Raised(diagnostics)) => {
                    raised = diagnostics;
                    json!({ "done": null })
                }
                Err(_) => self.runtime.answer(&message, &mut pipe, began, send),
            };
            for (line, warning) in
                self.runtime.shown.iter_mut().flat_map(|it| it.warnings.drain(..))
            {
                if !warned.contains(&line) {
                    warned.push(line);
                    let span =
                        line.and_then(|line| span_of_line(source, line)).unwrap_or(Span::NONE);
                    send(Event::Diagnostic(Diagnostic { span, ..warning }));
                }
            }
            if pipe.send(&answer).is_err() {
                break;
            }
        }
        raised
    }
}

fn span_of_line(source: &str, line: u32) -> Option<Span> {
    let text = source.lines().nth((line as usize).checked_sub(1)?)?.trim();
    let start = text.as_ptr().addr() - source.as_ptr().addr();
    Some((start..start + text.len()).into())
}

/// Sends text as it comes, without cutting a character in two.
fn pass_on(mut output: impl Read, event: fn(String) -> Event, sender: &SyncSender<Event>) {
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut chunk = vec![0; 1 << 16];
    while let Ok(length @ 1..) = output.read(&mut chunk) {
        let mut text =
            String::with_capacity(decoder.max_utf8_buffer_length(length).unwrap_or(length));
        _ = decoder.decode_to_string(&chunk[..length], &mut text, false);
        sender.send(event(text)).ok();
    }
}

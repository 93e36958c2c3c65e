//! `kiln run`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use kiln_engine::array::Shape;
use kiln_engine::diagnostic::{Diagnostic, Span};
use kiln_engine::launch::files::write_npy;
use kiln_engine::run::{Capture, Driver, Event, Job, Output};
use kiln_engine::worker::{Connection, Preview, Report, Results};

use super::{Exit, Failure, JobOptions, console, json, own_worker};
use crate::report::{Record, device, headline, numpy, verdict};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: JobOptions,
    /// A device from `kiln devices` [default: the best that can run the kernel]
    #[arg(long, value_name = "ID", env = "KILN_DEVICE")]
    device: Option<String>,
    /// Write each array argument to DIR/NAME.npy
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
    /// Write a launch of each of a driver's kernels to DIR/KERNEL, as a script with a launch block
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// Which launch of each kernel to capture
    #[arg(long, value_name = "N", requires = "capture", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    launch: u64,
    /// Arguments for a driver's `sys.argv`
    #[arg(last = true)]
    arguments: Vec<String>,
}

pub fn run(options: &Options) -> Result<Exit, Failure> {
    let device = options.device.clone().filter(|id| !id.is_empty());
    let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
    let driver = Driver {
        file: Some(absolute(&options.job.file)),
        python: None,
        directory: std::env::current_dir().ok(),
        arguments: options.arguments.clone(),
        capture: options.capture.as_ref().map(|folder| Capture {
            folder: absolute(folder),
            launch: options.launch,
            kernel: None,
        }),
        shown: None,
        languages: Vec::new(),
    };
    let job = Job { driver, ..options.job.job_to_run(device.clone())? };
    // Found out now, so that a long run is not lost to a slip in the folder's name.
    if let Some(folder) = &options.save {
        std::fs::create_dir_all(folder).map_err(|error| {
            Failure::call(format!(
                "cannot make `{}` a folder for --save: {error}",
                folder.display()
            ))
        })?;
    }
    let mut run = Run {
        options,
        source: job.source.clone(),
        record: Record::default(),
        previews: Vec::new(),
    };
    let results = if options.save.is_some() { Results::Whole } else { Results::Previews };
    let mut worker = Connection::open(&own_worker()?.sharing_standard_input())?;
    let began = Instant::now();
    let outcome = worker.run(job, results, &mut |report| match report {
        Report::Event(event) => run.event(event),
        Report::Preview(preview) => run.previews.push(preview),
    });
    if let Err(error) = &outcome {
        error.ending(began).into_iter().for_each(|event| run.event(event));
    }
    if let Some(folder) = &options.save {
        run.save(folder);
    }
    if options.json {
        console::json(&json::run(&run.record, &run.previews, &run.source));
    } else if run.record.python.is_some() {
        // Standard output is the script's own.
        run.times()
            .filter(|_| run.record.device.is_some())
            .iter()
            .for_each(|times| console::progress(times));
    } else {
        console::result(&run.summary());
    }
    if run.record.ok {
        return Ok(Exit::Success);
    }
    // Listing loads every driver, so only a run that never got a device pays for it.
    let suspect = device.filter(|_| outcome.is_ok() && run.record.device.is_none());
    let unknown =
        suspect.is_some_and(|id| worker.devices().is_ok_and(|list| !device::is_listed(&id, &list)));
    Ok(if unknown { Exit::WrongCall } else { Exit::Fault })
}

struct Run<'a> {
    options: &'a Options,
    source: String,
    record: Record,
    previews: Vec<Preview>,
}

impl Run<'_> {
    fn event(&mut self, event: Event) {
        match &event {
            Event::DeviceChosen { device, note } => {
                console::progress(&format!("Running on {}", device::title(device)));
                note.iter().for_each(|note| console::progress(&format!("note: {note}")));
            }
            Event::Printed(text) if !self.options.json => return console::result(text),
            Event::Logged(text) => return console::log(text),
            Event::Result(output) => self.previews.push(Preview::of(output)),
            Event::Diagnostic(diagnostic) => {
                console::diagnostic(diagnostic, &self.source, &self.options.job.file);
            }
            _ => {}
        }
        self.record.add(event);
    }

    fn save(&mut self, folder: &Path) {
        for Output { name, array, .. } in std::mem::take(&mut self.record.outputs) {
            let path = folder.join(format!("{name}.npy"));
            match write_npy(&path, &array) {
                Ok(()) => console::progress(&format!("Saved {}", path.display())),
                Err(error) => {
                    let message = format!("cannot write `{}`: {error}", path.display());
                    let help = "give --save a folder that has room and that you may write to";
                    self.event(Event::Diagnostic(
                        Diagnostic::error(Span::NONE, message).help(help),
                    ));
                    self.record.ok = false;
                }
            }
        }
    }

    fn summary(&self) -> String {
        let mut lines = Vec::new();
        for preview in headline(&self.previews, |preview| (preview.returned, preview.written)) {
            lines.push(format!("{}: {} {}", preview.name, preview.dtype, Shape(&preview.shape)));
            lines.push(numpy::render(preview));
        }
        for checked in &self.record.verdicts {
            let mark = if checked.passed { "ok" } else { "FAILED" };
            lines.push(format!("{mark}: {}", verdict::summary(checked)));
            lines.extend(verdict::details(checked).iter().map(|detail| format!("  {detail}")));
        }
        lines.into_iter().chain(self.times()).map(|line| line + "\n").collect()
    }

    fn times(&self) -> Option<String> {
        let times = &self.record.times;
        let times =
            times.rows().map(|(phase, _)| format!("{} {}", phase.name(), times.cost(phase)));
        let has_ended = self.record.ok || !self.record.verdicts.is_empty();
        has_ended.then(|| times.collect::<Vec<_>>().join(", "))
    }
}

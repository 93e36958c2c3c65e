//! One worker process, and calls that wait for it.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::protocol::{self, LargeResult, ProtocolError, Reply, Request, Results};
use super::{Preview, shared};
use crate::array::{ArrayError, HostArray};
use crate::device::DeviceList;
use crate::diagnostic::{Diagnostic, Span};
use crate::run::{Event, Job, Output};

/// How much of a worker's standard error is kept for a crash message.
const TAIL_BYTES: usize = 2000;

/// How long a worker whose pipe has closed gets to finish its last words.
const LAST_WORDS: Duration = Duration::from_millis(300);

/// How to start a worker.
#[derive(Clone, Debug)]
pub struct WorkerCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// Variables to set beside those inherited.
    pub environment: Vec<(OsString, OsString)>,
    /// Whether the program is the worker itself, and not a way to reach one, as `ssh` is.
    pub local: bool,
}

impl WorkerCommand {
    /// Runs `kiln worker` with the given `kiln` binary.
    pub fn local(kiln: impl Into<PathBuf>) -> WorkerCommand {
        let arguments = vec!["worker".into()];
        WorkerCommand { program: kiln.into(), arguments, environment: Vec::new(), local: true }
    }

    /// Lets the worker's drivers read this process's standard input, through a descriptor that
    /// every child of this process inherits. Windows has no such descriptors.
    pub fn sharing_standard_input(mut self) -> WorkerCommand {
        // SAFETY: `dup` touches no memory.
        let copy = if cfg!(unix) { unsafe { libc::dup(0) } } else { -1 };
        if copy >= 0 {
            self.environment.push(("KILN_INPUT".into(), copy.to_string().into()));
        }
        self
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("could not start the worker `{}`: {source}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("the worker process ended unexpectedly ({status})")]
    Ended { status: ExitStatus, last_words: String },
    #[error("could not talk to the worker: {0}")]
    Protocol(#[from] ProtocolError),
    #[error("could not take a result from the worker: {0}")]
    Array(#[from] ArrayError),
    #[error("the run was stopped")]
    Stopped,
}

impl WorkerError {
    pub fn diagnostic(&self) -> Diagnostic {
        let error = Diagnostic::error(Span::NONE, self.to_string());
        match self {
            WorkerError::Start { .. } | WorkerError::Protocol(_) => {
                error.help("check that the worker is this version of Kiln, and start Kiln again")
            }
            WorkerError::Ended { last_words, .. } => {
                let advice = "a driver may have crashed, or memory run out: run again, or try \
                              another device or smaller arrays";
                match last_words.as_str() {
                    "" => error.help(advice),
                    words => error.help(format!("{advice}. Its last output was:\n{words}")),
                }
            }
            WorkerError::Array(_) => error.help("use smaller arrays"),
            WorkerError::Stopped => error,
        }
    }

    /// The events with which a run ends when this cuts it short.
    pub fn ending(&self, began: Instant) -> [Event; 2] {
        let finished = Event::Finished { duration: began.elapsed(), ok: false };
        [Event::Diagnostic(self.diagnostic()), finished]
    }
}

/// Something that a worker says about a run.
#[derive(Debug)]
pub enum Report {
    Event(Event),
    Preview(Preview),
}

/// A handle through which any thread can end a worker.
#[derive(Clone)]
pub(super) struct Process {
    child: Arc<Mutex<Child>>,
    requests: Arc<Mutex<Option<ChildStdin>>>,
}

impl Process {
    pub fn id(&self) -> u32 {
        lock(&self.child).id()
    }

    pub fn kill(&self) {
        lock(&self.child).kill().ok();
        // A worker behind a wrapper outlives the wrapper, but not the end of its input.
        if let Ok(mut requests) = self.requests.try_lock() {
            *requests = None;
        }
    }

    fn send(&self, request: &Request) -> Result<(), ProtocolError> {
        protocol::send(lock(&self.requests).as_mut().ok_or(ProtocolError::Closed)?, request)
    }

    pub fn has_ended(&self) -> bool {
        !matches!(lock(&self.child).try_wait(), Ok(None))
    }

    fn reap(&self) -> io::Result<ExitStatus> {
        self.kill();
        // Polls, since a process that is stuck in a driver must not hold up other threads' `kill`.
        loop {
            if let Some(status) = lock(&self.child).try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

/// A running worker. It is of no further use after an error, and dropping it ends the process.
pub struct Connection {
    pub(super) process: Process,
    replies: BufReader<ChildStdout>,
    tail: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects when the worker's standard error closes.
    tail_ended: Receiver<()>,
    command: WorkerCommand,
    /// Whether memory can be shared, once the worker's greeting has been read.
    shared_memory: Option<bool>,
}

impl Connection {
    /// Starts a worker, without waiting for it to be ready.
    pub fn open(command: &WorkerCommand) -> Result<Connection, WorkerError> {
        let mut child = Command::new(&command.program)
            .args(&command.arguments)
            .envs(command.environment.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|source| WorkerError::Start { program: command.program.clone(), source })?;
        let requests = Arc::new(Mutex::new(child.stdin.take()));
        let replies = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let stderr = child.stderr.take().expect("stderr is piped");
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let (reading, tail_ended) = mpsc::channel();
        let kept = Arc::clone(&tail);
        std::thread::spawn(move || {
            keep_tail(stderr, &kept);
            drop(reading);
        });
        let process = Process { child: Arc::new(Mutex::new(child)), requests };
        let command = command.clone();
        Ok(Connection { process, replies, tail, tail_ended, command, shared_memory: None })
    }

    pub fn devices(&mut self) -> Result<DeviceList, WorkerError> {
        self.converse(|connection, _| {
            connection.process.send(&Request::Devices)?;
            match protocol::receive(&mut connection.replies)? {
                Reply::Devices(list) => Ok(list),
                _ => Err(out_of_turn()),
            }
        })
    }

    /// Runs a job. Unless this fails, the last report is [`Event::Finished`]. If the run loses its
    /// device, a fresh process takes this one's place.
    pub fn run(
        &mut self,
        job: Job,
        results: Results,
        report: &mut dyn FnMut(Report),
    ) -> Result<(), WorkerError> {
        let mut is_retiring = false;
        self.converse(|connection, shared_memory| {
            let request = Request::Run { job: Box::new(job), results, shared_memory };
            connection.process.send(&request)?;
            loop {
                match protocol::receive(&mut connection.replies)? {
                    Reply::Event(event @ Event::Finished { .. }) => {
                        report(Report::Event(event));
                        return Ok(());
                    }
                    Reply::Event(event) => report(Report::Event(event)),
                    Reply::Preview(preview) => report(Report::Preview(preview)),
                    Reply::LargeResult(header) => {
                        report(Report::Event(Event::Result(connection.take_large(header)?)));
                    }
                    Reply::Retiring => is_retiring = true,
                    Reply::Devices(_) => return Err(out_of_turn()),
                }
            }
        })?;
        if is_retiring {
            self.process.kill();
            // The run has had its last event, so a failure to start is the next request's to meet.
            if let Ok(fresh) = Connection::open(&self.command) {
                *self = fresh;
            }
        }
        Ok(())
    }

    /// Makes one exchange, and turns a closed pipe into an account of how the worker ended.
    fn converse<T>(
        &mut self,
        exchange: impl FnOnce(&mut Connection, bool) -> Result<T, WorkerError>,
    ) -> Result<T, WorkerError> {
        match self.greeted().and_then(|shared_memory| exchange(self, shared_memory)) {
            Err(WorkerError::Protocol(ProtocolError::Closed)) => {
                self.tail_ended.recv_timeout(LAST_WORDS).ok();
                let status = self.process.reap().map_err(ProtocolError::Io)?;
                let last_words =
                    String::from_utf8_lossy(lock(&self.tail).make_contiguous()).trim().to_owned();
                Err(WorkerError::Ended { status, last_words })
            }
            result => result,
        }
    }

    fn greeted(&mut self) -> Result<bool, WorkerError> {
        if let Some(shared_memory) = self.shared_memory {
            return Ok(shared_memory);
        }
        let probe =
            protocol::await_greeting(&mut self.replies)?.probe.filter(|_| self.command.local);
        let opens = probe.is_some_and(|probe| shared::accept(self.process.id(), probe).is_ok());
        Ok(*self.shared_memory.insert(opens))
    }

    fn take_large(&mut self, header: LargeResult) -> Result<Output, WorkerError> {
        let LargeResult { name, written, returned, dtype, shape, descriptor } = header;
        let array = match descriptor {
            Some(_) if self.shared_memory != Some(true) => return Err(out_of_turn()),
            Some(descriptor) => {
                let map = shared::accept(self.process.id(), descriptor).map_err(|error| {
                    if error.kind() == io::ErrorKind::NotFound {
                        ProtocolError::Closed
                    } else {
                        error.into()
                    }
                })?;
                HostArray::from_map(dtype, &shape, map)?
            }
            None => {
                let mut array = HostArray::zeros(dtype, &shape)?;
                self.replies.read_exact(array.bytes_mut()).map_err(ProtocolError::from)?;
                array
            }
        };
        Ok(Output { name, array: Arc::new(array), written, returned })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.process.kill();
        // The system may take a while to free a large process, and nobody need wait for that.
        let process = self.process.clone();
        std::thread::spawn(move || process.reap());
    }
}

fn out_of_turn() -> WorkerError {
    ProtocolError::Damaged("it does not answer the request".into()).into()
}

fn keep_tail(mut stderr: impl Read, tail: &Mutex<VecDeque<u8>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk) {
        let mut tail = lock(tail);
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
    }
}

/// Nothing behind these locks can be left half changed, so a panic elsewhere does not spoil it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

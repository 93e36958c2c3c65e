//! Marks in a device's queue, from which the package makes Numba's events.

use std::sync::LazyLock;
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::messages::Error;
use super::runtime::Runtime;
use crate::run::backlog::Reached;
use crate::run::log::Log;

/// What the host's times count from. It is set before any mark is made.
static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

impl Runtime {
    pub(super) fn mark(&mut self, mark: u64, log: &mut Log<'_>) -> Result<Json, Error> {
        LazyLock::force(&ORIGIN);
        let id = self.device()?.id;
        if log.backlog.device() != Some(&id) {
            log.finish(&mut self.devices);
        }
        match self.devices.memory_of(&id).filter(|memory| memory.has_clock()) {
            Some(memory) => {
                memory.mark()?;
                log.backlog.turn_to(&id);
                log.backlog.add_mark(mark);
                if log.backlog.is_full() {
                    log.finish(&mut self.devices);
                }
            }
            // Every launch here has been waited for.
            None => {
                log.backlog.reached.push(Reached { mark, by_host: Instant::now(), by_device: None })
            }
        }
        Ok(reached(log))
    }

    pub(super) fn poll(&mut self, log: &mut Log<'_>) -> Json {
        let memory = log.backlog.device().and_then(|id| self.devices.memory_of(id));
        if memory.is_some_and(|memory| memory.is_idle()) {
            log.finish(&mut self.devices);
        }
        reached(log)
    }
}

/// Each mark's number, and its times in nanoseconds: the host's, and the device's if it has one.
pub(super) fn reached(log: &mut Log<'_>) -> Json {
    let describe = |Reached { mark, by_host, by_device }| {
        let by_host = by_host.saturating_duration_since(*ORIGIN).as_nanos() as u64;
        json!([mark, by_host, by_device.map(|(id, time)| (id, time.as_nanos() as u64))])
    };
    log.backlog.reached.drain(..).map(describe).collect()
}

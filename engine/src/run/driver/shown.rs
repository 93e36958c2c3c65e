//! Tells a front end which kernel a driver is running, and what its last call left.

use std::sync::Arc;

use indexmap::IndexMap;

use super::call::Held;
use super::messages::{ArrayRef, Error, Invocation, Value};
use super::runtime::Runtime;
use super::variants::Variant;
use crate::diagnostic::Diagnostic;
use crate::lang::GATHERED;
use crate::run::log::Log;
use crate::run::{Direction, Event, LaunchNumber, Output};

/// What a front end is being told, where one is showing the driver's run.
#[derive(Default)]
pub struct Shown {
    /// The id of the device that it last heard of.
    pub device: String,
    pub last: Option<LastCall>,
    pub wanted: Option<LaunchNumber>,
    /// The launch whose results have been sent.
    pub sent: Option<LaunchNumber>,
    /// How often the kernels of each name have been called.
    pub calls: IndexMap<String, u64>,
    /// Released arrays that wait, in case they are the run's results.
    pub released: Vec<u64>,
    /// Each with its line of the running script, until the front end has them.
    pub warnings: Vec<(Option<u32>, Diagnostic)>,
}

/// The latest call, whose arrays are the run's results if no other follows.
pub struct LastCall {
    kernel: usize,
    launch: LaunchNumber,
    outputs: Vec<Pending>,
    regions: Vec<Held>,
}

struct Pending {
    name: String,
    array: ArrayRef,
    written: bool,
    returned: bool,
}

impl LastCall {
    pub fn uses(&self, buffer: u64) -> bool {
        self.regions.iter().any(|held| held.region.buffer == Some(buffer))
    }
}

impl Runtime {
    /// Tells the front end what is about to run, unless that has just run. Says whether it did.
    pub(super) fn introduce(
        &mut self,
        id: usize,
        is_same_variant: bool,
        log: &mut Log<'_>,
    ) -> bool {
        let Some(shown) = &mut self.shown else { return false };
        let (kernel, last) = (&mut self.kernels[id], shown.last.take());
        for warning in std::mem::take(&mut kernel.variants[0].warnings) {
            shown.warnings.push((kernel.line_of(warning.span), warning));
        }
        let Variant { device, note, calls, translating, .. } = &*kernel.variants[0];
        if shown.device != device.id {
            shown.device.clone_from(&device.id);
            log.send(Event::DeviceChosen { device: Box::new(device.clone()), note: note.clone() });
        }
        let is_news = !is_same_variant || last.is_none_or(|last| last.kernel != id);
        if is_news {
            let duration = if *calls == 0 { *translating } else { Default::default() };
            log.send(kernel.translated(log.now().saturating_sub(duration), duration));
        }
        is_news
    }

    pub(super) fn remember(
        &mut self,
        invocation: &Invocation,
        regions: Vec<Held>,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        let Some(shown) = &mut self.shown else { return Ok(()) };
        let kernel = &self.kernels[invocation.kernel];
        let variant = &kernel.variants[0];
        let mut outputs = Vec::new();
        for (position, (name, value)) in
            kernel.definition.names.iter().zip(&invocation.values).enumerate()
        {
            if let Value::Array(array) = value
                && let Some(held) = regions.iter().find(|held| held.region.holds(array))
                && let effect = variant.effects[held.region.position]
                && (effect.needs_contents || effect.writes)
            {
                let (name, returned) = (
                    name.trim_start_matches(GATHERED).to_owned(),
                    variant.returned.contains(&position),
                );
                outputs.push(Pending {
                    name,
                    array: array.clone(),
                    written: effect.writes,
                    returned,
                });
            }
        }
        let name = kernel.def().name().to_owned();
        let number = *shown.calls.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
        let launch = LaunchNumber { kernel: name, number };
        let is_wanted = shown.wanted.as_ref() == Some(&launch);
        shown.last = Some(LastCall { kernel: invocation.kernel, launch, outputs, regions });
        if is_wanted {
            log.finish(&mut self.devices);
            self.send_results(log)?;
        }
        self.release(Vec::new());
        Ok(())
    }

    pub(super) fn send_counts(&mut self, log: &mut Log<'_>) {
        if let Some(Shown { sent: Some(shown), calls, .. }) = self.shown.take() {
            let last = calls.into_iter().map(|(kernel, number)| LaunchNumber { kernel, number });
            log.send(Event::Counted { shown, last: last.collect() });
        }
    }

    /// Sends the last call's arrays as the run's results, unless it has some. A resident one is as
    /// it is now.
    pub(super) fn send_results(&mut self, log: &mut Log<'_>) -> Result<(), Error> {
        let Some(shown) = self.shown.as_mut().filter(|it| it.sent.is_none()) else { return Ok(()) };
        let Some(last) = shown.last.take() else { return Ok(()) };
        shown.sent = Some(last.launch);
        for buffer in last.regions.iter().filter_map(|held| held.region.buffer) {
            // The script did not ask for this copy, so it is no part of its timeline.
            let mut sink = drop;
            self.residents.get(buffer)?.bring(
                Direction::Download,
                "",
                &mut self.devices,
                &mut Log::new(None, &mut sink),
            )?;
        }
        for Pending { name, array, written, returned } in last.outputs {
            if let Some(held) = last.regions.iter().find(|held| held.region.holds(&array)) {
                let array = Arc::new(held.region.copy_out(&array, held.array.bytes())?);
                log.send(Event::Result(Output { name, array, written, returned }));
            }
        }
        Ok(())
    }
}

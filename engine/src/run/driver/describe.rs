//! Tells a front end about a driver's kernels, each as it was last launched.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::runtime::Runtime;
use super::variants::Kernel;
use crate::diagnostic::{Diagnostic, Lines, Span};
use crate::ir::Language;
use crate::run::compile::source_in;
use crate::run::log::{Log, MOST_TRACED};
use crate::run::{Event, Listing, with_room};

/// A driver that makes kernels in a loop may have thousands. The latest are listed.
const MOST_LISTED: usize = 32;

impl Kernel {
    /// None for a kernel that has not run on the present device.
    fn listing(&self, languages: &[Language]) -> Option<Listing> {
        let plan = &self.variants.first()?.program.plan;
        let lines = Lines::new(&self.definition.text);
        let source = |&language: &Language| {
            let source = with_room(|| source_in(language, plan, &lines));
            // Their places are in the gathered text, which nobody sees.
            let unplaced = |error| Diagnostic { span: Span::NONE, labels: Vec::new(), ..error };
            let source = source.map_err(|errors| errors.into_iter().map(unplaced).collect());
            (language, source.map(|source| self.in_script(source)))
        };
        let Event::Translated { kernel, stages, .. } =
            self.translated(Duration::ZERO, Duration::ZERO)
        else {
            return None;
        };
        Some(Listing { kernel, stages, sources: languages.iter().map(source).collect() })
    }
}

impl Runtime {
    pub(super) fn send_listings(&self, languages: &[Language], log: &mut Log<'_>) {
        let latest = self.kernels.iter().skip(self.kernels.len().saturating_sub(MOST_LISTED));
        for kernel in latest.filter(|_| !languages.is_empty()) {
            kernel.listing(languages).into_iter().for_each(|it| log.send(Event::Listed(it)));
        }
    }

    /// For a notebook. Null for a kernel that has not run.
    pub(super) fn describe(&self, kernel: usize) -> Json {
        let described = self.kernels.get(kernel).and_then(|kernel| {
            let (variant, listing) = (kernel.variants.first()?, kernel.listing(&Language::ALL)?);
            let traced = variant.trace.as_ref().map(|it| it.0.borrow().clone()).unwrap_or_default();
            let steps = traced.iter().take(MOST_TRACED).filter_map(|event| step(event, &listing));
            let sources = listing.sources.iter().map(|(language, source)| match source {
                Ok(source) => json!({ "language": language.name(), "text": source.text }),
                Err(errors) => json!({ "language": language.name(), "refusals": errors }),
            });
            Some(json!({
                "device": variant.device,
                "sources": sources.collect::<Json>(),
                "steps": steps.collect::<Json>(),
                "is_cut_short": traced.len() > MOST_TRACED,
            }))
        });
        described.unwrap_or_default()
    }
}

fn step(event: &Event, listing: &Listing) -> Option<Json> {
    let (start, elapsed, mut step) = match event {
        Event::Transferred { start, elapsed, transfer } => (start, elapsed, json!(transfer)),
        Event::Launched { start, elapsed, stage, tier } => {
            let mut step = json!(listing.stages.get(*stage)?);
            step["tier"] = json!(tier);
            (start, elapsed, step)
        }
        _ => return None,
    };
    step["start"] = json!(start.as_secs_f64());
    step["seconds"] = json!(elapsed.duration.as_secs_f64());
    Some(step)
}

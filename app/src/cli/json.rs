//! Reports for other programs to read. Times are in seconds.

use kiln_engine::diagnostic::{Diagnostic, Span};
use kiln_engine::ir::Literal;
use kiln_engine::run::{Difference, Verdict};
use kiln_engine::worker::Preview;
use serde_json::{Map, Value, json};

use crate::report::{Phase, Record, Step, line_and_column};

pub fn run(record: &Record, previews: &[Preview], source: &str) -> Value {
    let mut times: Map<String, Value> = Phase::ALL
        .into_iter()
        .map(|phase| {
            let seconds = record.times.get(phase).map(|time| time.as_secs_f64());
            (phase.name().to_lowercase().replace(' ', "_"), json!(seconds))
        })
        .collect();
    times.insert("total".into(), json!(record.duration.map(|time| time.as_secs_f64())));
    json!({
        "ok": record.ok,
        "device": record.device,
        "note": record.note,
        "printed": record.printed,
        "arrays": previews.iter().map(array).collect::<Value>(),
        "verdicts": record.verdicts.iter().map(verdict).collect::<Value>(),
        "times": times,
        "tiers": record.times.tiers().collect::<Vec<_>>(),
        "steps": record.steps.iter().map(step).collect::<Value>(),
        "diagnostics": diagnostics(&record.diagnostics, source),
    })
}

pub fn diagnostics(diagnostics: &[Diagnostic], source: &str) -> Value {
    let placed = |span: Span, message: &str| {
        let (line, column) = (!span.is_none()).then(|| line_and_column(source, span.start)).unzip();
        json!({ "message": message, "line": line, "column": column })
    };
    let one = |diagnostic: &Diagnostic| {
        let mut value = placed(diagnostic.span, &diagnostic.message);
        value["severity"] = json!(diagnostic.severity);
        value["help"] = json!(diagnostic.help);
        value["labels"] =
            diagnostic.labels.iter().map(|(span, text)| placed(*span, text)).collect();
        value
    };
    diagnostics.iter().map(one).collect()
}

fn step(step: &Step) -> Value {
    let mut value = json!(step.kind);
    value["start"] = json!(step.start.as_secs_f64());
    value["duration"] = json!(step.duration.as_secs_f64());
    value["clock"] = json!(step.clock);
    step.tier.inspect(|tier| value["tier"] = json!(tier));
    value
}

fn array(preview: &Preview) -> Value {
    json!({
        "name": preview.name,
        "dtype": preview.dtype.name(),
        "shape": preview.shape,
        "written": preview.written,
        "returned": preview.returned,
        "preview_shape": preview.shown,
        "preview": preview.values.iter().copied().map(number).collect::<Value>(),
    })
}

fn verdict(verdict: &Verdict) -> Value {
    let difference = |difference: &Difference| {
        json!({
            "index": difference.index,
            "actual": number(difference.actual),
            "expected": number(difference.expected),
            "error": number(Literal::F64(difference.error)),
        })
    };
    let mut value = json!(verdict);
    value["first"] = json!(verdict.first.as_ref().map(difference));
    value["largest"] = json!(verdict.largest.as_ref().map(difference));
    value
}

/// JSON has no NaN or infinity, so those become the strings that Python's `float` reads.
fn number(value: Literal) -> Value {
    let text = value.to_string();
    match value {
        Literal::Bool(value) => value.into(),
        _ => text.parse().map_or(Value::String(text), Value::Number),
    }
}

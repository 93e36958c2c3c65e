//! `kiln translate`.

use kiln_engine::ir::Language;
use kiln_engine::run::{Job, Translation, translate, translate_to_c};
use serde_json::{Value, json};

use super::{Exit, Failure, JobOptions, console, json};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: JobOptions,
    /// The language to print
    #[arg(long, value_enum, ignore_case = true)]
    to: To,
    /// Print the source, its map to the script's lines and any diagnostics as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    Opencl,
    Cuda,
    Wgsl,
    /// What the native tier of `cpu` builds
    C,
}

pub fn print(options: &Options) -> Result<Exit, Failure> {
    let job = options.job.job(None)?;
    let (translation, source) = match options.to {
        To::Opencl => in_language(&job, Language::OpenCl),
        To::Cuda => in_language(&job, Language::Cuda),
        To::Wgsl => in_language(&job, Language::Wgsl),
        To::C => {
            let (translation, text) = translate_to_c(&job);
            (translation, text.map(|text| json!({ "language": "c", "text": text })))
        }
    };
    for diagnostic in &translation.diagnostics {
        console::diagnostic(diagnostic, &job.source, &options.job.file);
    }
    if options.json {
        console::json(&json!({
            "ok": source.is_some(),
            "source": source,
            "stages": translation.stages,
            "diagnostics": json::diagnostics(&translation.diagnostics, &job.source),
        }));
    } else if let Some(text) = source.as_ref().and_then(|source| source["text"].as_str()) {
        console::result(text);
    }
    Ok(if source.is_some() { Exit::Success } else { Exit::Fault })
}

fn in_language(job: &Job, language: Language) -> (Translation, Option<Value>) {
    let mut translation = translate(job, &[language]);
    let source = translation.sources.pop().and_then(|(_, source)| {
        source.map_err(|refusals| translation.diagnostics.extend(refusals)).ok()
    });
    (translation, source.map(|source| json!(source)))
}

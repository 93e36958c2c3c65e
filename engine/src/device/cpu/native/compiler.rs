//! Builds vector C with the system's compiler, and loads it.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use libloading::Library;
use tempfile::NamedTempFile;

use super::Native;
use crate::device::DeviceError;
use crate::device::cache::{self, Artifact, BuildCache, Compiler};
use crate::device::cpu::simd::Isa;
use crate::vector_c::Printed;

/// The first four keep each operation's meaning, and so the executor's bits.
const OPTIONS: &[&str] = &[
    "-ffp-contract=off",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-O2",
    "-ftree-slp-vectorize",
    "-w",
    "-pipe",
    "-shared",
    #[cfg(unix)]
    "-fPIC",
];

pub fn build(forms: &[Printed], isa: Isa, folder: Option<PathBuf>) -> Result<Native, DeviceError> {
    let options = &[OPTIONS, isa.compiler_options()].concat();
    let private = folder.clone().filter(|folder| cache::make_private(folder).is_ok());
    let work = &private.unwrap_or_else(std::env::temp_dir);
    let mut cache = BuildCache::new(folder);
    let libraries = forms.iter().map(|Printed { source, .. }| {
        let key = cache::key_of(&[std::env::consts::ARCH, &options.join(" "), source]);
        let built = cache.build(key, &System { source, options, work })?;
        cache.program(built.program).cloned()
    });
    Native::new(forms, libraries.collect::<Result<_, _>>()?)
}

struct System<'a> {
    source: &'a str,
    options: &'a [&'a str],
    /// Where files can be made that no one else can change.
    work: &'a Path,
}

impl System<'_> {
    fn start(&self, output: &Path) -> Result<(OsString, Child), String> {
        let chosen = std::env::var_os("KILN_CC").filter(|name| !name.is_empty());
        let usual = ["cc", "clang", "gcc"].map(OsString::from).into_iter().filter(|_| has_tools());
        for name in chosen.clone().map_or(usual.collect(), |name| vec![name]) {
            let mut command = Command::new(&name);
            command.args(self.options).args(["-x", "c", "-", "-o"]).arg(output);
            command.args(cfg!(unix).then_some("-lm"));
            match command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()
            {
                Ok(child) => return Ok((name, child)),
                Err(error) if error.kind() == ErrorKind::NotFound && chosen.is_none() => {}
                Err(error) => return Err(format!("`{}` did not start: {error}", name.display())),
            }
        }
        Err("there is no C compiler".into())
    }

    fn run(&self) -> Result<Vec<u8>, String> {
        let output = self.file().map_err(|error| error.to_string())?.into_temp_path();
        let (name, mut child) = self.start(&output)?;
        let (mut input, source) = (child.stdin.take(), self.source.as_bytes());
        let finished = std::thread::scope(|scope| {
            // A compiler that stops reading says why in its own words.
            scope.spawn(move || input.as_mut().map(|input| input.write_all(source)));
            child.wait_with_output()
        });
        let finished = finished.map_err(|error| error.to_string())?;
        if !finished.status.success() {
            let log = String::from_utf8_lossy(&finished.stderr);
            let log: Vec<_> = log.lines().take(12).collect();
            return Err(format!(
                "`{}` failed ({}): {}",
                name.display(),
                finished.status,
                log.join("\n")
            ));
        }
        std::fs::read(&output).map_err(|error| error.to_string())
    }

    fn file(&self) -> std::io::Result<NamedTempFile> {
        cache::temporary_file(self.work)
    }

    fn open(&self, binary: &[u8]) -> Result<Arc<Library>, String> {
        let written = self.file().and_then(|mut file| file.write_all(binary).map(|()| file));
        let path = written.map_err(|error| error.to_string())?.into_temp_path();
        // SAFETY: It was built from Kiln's own source, which runs nothing when it is loaded.
        let library = unsafe { Library::new(path.as_os_str()) };
        library.map(Arc::new).map_err(|error| format!("its library did not load: {error}"))
    }
}

impl Compiler for System<'_> {
    type Program = Arc<Library>;

    fn compile(&self) -> Result<(Arc<Library>, Artifact), DeviceError> {
        let built = self
            .run()
            .and_then(|binary| Ok((self.open(&binary)?, Artifact { binary, log: String::new() })));
        built.map_err(|cause| {
            DeviceError::Failed(format!(
                "the kernel could not be built for the native tier, because {cause}\nInstall gcc \
                 or clang, name one in KILN_CC, or unset KILN_CPU_TIER to use the lane executor"
            ))
        })
    }

    fn load(&self, binary: &[u8]) -> Option<Arc<Library>> {
        self.open(binary).ok()
    }
}

/// macOS always has a `cc`, which without Apple's tools opens a dialog that offers them.
fn has_tools() -> bool {
    !cfg!(target_os = "macos")
        || Command::new("xcode-select").arg("-p").output().is_ok_and(|it| it.status.success())
}

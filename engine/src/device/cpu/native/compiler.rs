//! Builds vector C with the system's compiler, and loads it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use libloading::Library;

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
    "-Werror=implicit-function-declaration",
    "-pipe",
    "-shared",
    "-fPIC",
];

/// Runs a compiler, given the file for it to write, a name for the finished file, and the command.
/// A short run of Kiln ends before the compiler does, and the next one finds the library there.
const SCRIPT: &str = r#"
trap '' INT
partial=$1 finished=$2
shift 2
"$@" -x c - -lm -o "$partial" && exec 3<"$partial" && mv -f "$partial" "$finished" && exec cat <&3
status=$?
rm -f "$partial"
exit $status
"#;
/// The shell's status for a command that it cannot find.
const NOT_FOUND: i32 = 127;

pub fn build(forms: &[Printed], isa: Isa, folder: Option<PathBuf>) -> Result<Native, DeviceError> {
    let options = &[OPTIONS, isa.compiler_options()].concat();
    let folder = folder.filter(|folder| cache::make_private(folder).is_ok());
    let spare;
    let work = match &folder {
        Some(folder) => folder.as_path(),
        None => {
            spare = tempfile::tempdir().map_err(|error| failure(&error.to_string()))?;
            spare.path()
        }
    };
    let mut cache = BuildCache::new(folder.clone());
    let libraries = forms.iter().map(|Printed { source, .. }| {
        let key = cache::key_of(&[std::env::consts::ARCH, &options.join(" "), source]);
        let finished = cache::path(work, cache::key_of(&[&key.to_hex(), "library"]));
        let built = cache.build(key, &System { source, options, work, finished })?;
        cache.program(built.program).cloned()
    });
    Native::new(forms, libraries.collect::<Result<_, _>>()?)
}

struct System<'a> {
    source: &'a str,
    options: &'a [&'a str],
    /// Where files can be made that no one else can change.
    work: &'a Path,
    finished: PathBuf,
}

impl System<'_> {
    fn run(&self, compiler: &OsString) -> io::Result<Output> {
        let partial = cache::temporary_file(self.work)?.into_temp_path();
        let mut command = Command::new("sh");
        command.args(["-c", SCRIPT, "sh"]).args([&*partial, &self.finished]);
        command.arg(compiler).args(self.options);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // If this process ends first, the part of the source that was sent must not compile.
        let (mut input, source) = (child.stdin.take(), format!("#if 1\n{}#endif\n", self.source));
        std::thread::scope(|scope| {
            // A compiler that stops reading says why in its own words.
            scope.spawn(move || input.as_mut().map(|input| input.write_all(source.as_bytes())));
            child.wait_with_output()
        })
    }

    fn binary(&self) -> Result<Vec<u8>, String> {
        if let Ok(binary) = std::fs::read(&self.finished) {
            return Ok(binary);
        }
        let chosen = std::env::var_os("KILN_CC").filter(|name| !name.is_empty());
        let usual = ["cc", "clang", "gcc"].map(OsString::from).into_iter().filter(|_| has_tools());
        for name in chosen.clone().map_or(usual.collect(), |name| vec![name]) {
            let ran = self.run(&name).map_err(|error| format!("no compiler started: {error}"))?;
            if ran.status.success() {
                return Ok(ran.stdout);
            } else if ran.status.code() != Some(NOT_FOUND) {
                let log = String::from_utf8_lossy(&ran.stderr);
                let log = log.lines().take(12).collect::<Vec<_>>().join("\n");
                return Err(format!("`{}` failed ({}): {log}", name.display(), ran.status));
            }
        }
        Err(chosen.map_or("there is no C compiler".into(), |it| {
            format!("there is no `{}`", it.display())
        }))
    }

    fn open(&self, binary: &[u8]) -> Result<Arc<Library>, String> {
        let written = cache::temporary_file(self.work)
            .and_then(|mut file| file.write_all(binary).map(|()| file));
        let path = written.map_err(|error| error.to_string())?.into_temp_path();
        // SAFETY: It was built from Kiln's own source, which runs nothing when it is loaded.
        let library = unsafe { Library::new(path.as_os_str()) };
        library.map(Arc::new).map_err(|error| format!("its library did not load: {error}"))
    }
}

impl Compiler for System<'_> {
    type Program = Arc<Library>;

    fn compile(&self) -> Result<(Arc<Library>, Artifact), DeviceError> {
        let binary = self.binary().map_err(|cause| failure(&cause))?;
        std::fs::remove_file(&self.finished).ok();
        let library = self.open(&binary).map_err(|cause| failure(&cause))?;
        Ok((library, Artifact { binary, log: String::new() }))
    }

    fn load(&self, binary: &[u8]) -> Option<Arc<Library>> {
        self.open(binary).ok()
    }
}

fn failure(cause: &str) -> DeviceError {
    DeviceError::Failed(format!(
        "the kernel could not be built for the native tier, because {cause}; install gcc or clang, \
         name one in KILN_CC, or unset KILN_CPU_TIER"
    ))
}

/// macOS always has a `cc`, which without Apple's tools opens a dialog that offers them.
fn has_tools() -> bool {
    !cfg!(target_os = "macos")
        || Command::new("xcode-select").arg("-p").output().is_ok_and(|it| it.status.success())
}

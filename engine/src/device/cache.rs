//! Built programs, kept in memory and on disk.
//!
//! The disk cache is only ever a shortcut: whatever goes wrong with it, the program is built from
//! its source.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Built, CacheUse, DeviceError, DeviceInfo, ProgramId};

const MEMORY_ENTRIES: usize = 32;
const DISK_ENTRIES: usize = 512;
const DISK_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "kiln-build";

pub type Key = blake3::Hash;

/// What is kept on disk: the driver's binary, and what it said when it made it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    pub binary: Vec<u8>,
    pub log: String,
}

/// How a back end makes its programs.
pub trait Compiler {
    type Program;

    /// Builds from the source. An artifact with no binary is not kept on disk.
    fn compile(&self) -> Result<(Self::Program, Artifact), DeviceError>;
    fn load(&self, binary: &[u8]) -> Option<Self::Program>;
}

pub struct BuildCache<P> {
    /// With their logs, from the least recently used.
    programs: Vec<(Key, P, String)>,
    folder: Option<PathBuf>,
}

/// Where Kiln keeps what it can make again, unless the user has no such place.
pub fn cache_root() -> Option<PathBuf> {
    let chosen = std::env::var_os("KILN_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kiln")))
}

pub fn builds_folder() -> Option<PathBuf> {
    cache_root().map(|root| root.join("builds"))
}

/// `options` is whatever else the build depends on.
pub fn key(device: &DeviceInfo, options: &str, source: &str) -> Key {
    key_of(&[&device.name, &device.driver, options, source])
}

pub fn key_of(parts: &[&str]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in [env!("CARGO_PKG_VERSION")].iter().chain(parts) {
        hasher.update(&part.len().to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize()
}

impl<P> BuildCache<P> {
    pub fn new(folder: Option<PathBuf>) -> Self {
        BuildCache { programs: Vec::new(), folder }
    }

    pub fn build(
        &mut self,
        key: Key,
        compiler: &impl Compiler<Program = P>,
    ) -> Result<Built, DeviceError> {
        let (program, log, cache) = match self.programs.iter().position(|entry| entry.0 == key) {
            Some(at) => {
                let (_, program, log) = self.programs.remove(at);
                (program, log, CacheUse::Memory)
            }
            None => self.load_or_compile(key, compiler)?,
        };
        if self.programs.len() == MEMORY_ENTRIES {
            self.programs.remove(0);
        }
        self.programs.push((key, program, log.clone()));
        Ok(Built { program: ProgramId(self.programs.len() - 1), cache, log })
    }

    pub fn program(&mut self, id: ProgramId) -> Result<&mut P, DeviceError> {
        self.programs.get_mut(id.0).map(|entry| &mut entry.1).ok_or_else(DeviceError::mismatch)
    }

    fn load_or_compile(
        &self,
        key: Key,
        compiler: &impl Compiler<Program = P>,
    ) -> Result<(P, String, CacheUse), DeviceError> {
        let folder = self.folder.as_deref().filter(|folder| make_private(folder).is_ok());
        if let Some(artifact) = folder.and_then(|folder| read(folder, key))
            && let Some(program) = compiler.load(&artifact.binary)
        {
            return Ok((program, artifact.log, CacheUse::Disk));
        }
        let (program, artifact) = compiler.compile()?;
        if let Some(folder) = folder.filter(|_| !artifact.binary.is_empty()) {
            write(folder, key, &artifact).and_then(|()| evict(folder)).ok();
        }
        Ok((program, artifact.log, CacheUse::Miss))
    }
}

/// A driver runs what it finds in the folder, so no one else may be able to write there.
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // This fails for a folder that belongs to someone else.
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

pub fn path(folder: &Path, key: Key) -> PathBuf {
    folder.join(format!("{key}.{EXTENSION}"))
}

/// Drivers crash on damaged binaries, so each file starts with a checksum.
fn checksum(key: Key, body: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), body)
}

fn read(folder: &Path, key: Key) -> Option<Artifact> {
    let path = path(folder, key);
    let bytes = fs::read(&path).ok()?;
    let (stated, body) = bytes.split_first_chunk()?;
    if checksum(key, body) != *stated {
        return None;
    }
    // Eviction goes by this time.
    fs::File::options()
        .write(true)
        .open(&path)
        .and_then(|it| it.set_modified(SystemTime::now()))
        .ok();
    postcard::from_bytes(body).ok()
}

/// With the extension, a file that a killed process leaves behind is evicted in its turn.
pub fn temporary_file(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)
}

fn write(folder: &Path, key: Key, artifact: &Artifact) -> io::Result<()> {
    let body = postcard::to_stdvec(artifact).map_err(io::Error::other)?;
    let mut file = temporary_file(folder)?;
    file.write_all(checksum(key, &body).as_bytes())?;
    file.write_all(&body)?;
    file.persist(path(folder, key))?;
    Ok(())
}

/// Removes the least recently used entries that are over the limits.
fn evict(folder: &Path) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            let metadata =
                path.metadata().ok().filter(|_| path.extension() == Some(EXTENSION.as_ref()))?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        })
        .collect();
    entries.sort();
    let mut total = 0;
    for (newer, (_, bytes, path)) in entries.into_iter().rev().enumerate() {
        total += bytes;
        if newer >= DISK_ENTRIES || total > DISK_BYTES {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Doubler(u8);

    impl Compiler for Doubler {
        type Program = u8;

        fn compile(&self) -> Result<(u8, Artifact), DeviceError> {
            Ok((self.0 * 2, Artifact { binary: vec![self.0 * 2], log: "a warning".into() }))
        }

        fn load(&self, binary: &[u8]) -> Option<u8> {
            binary.first().copied()
        }
    }

    fn build(cache: &mut BuildCache<u8>, source: usize) -> CacheUse {
        let built = cache.build(blake3::hash(&source.to_le_bytes()), &Doubler(21)).unwrap();
        assert_eq!((*cache.program(built.program).unwrap(), &*built.log), (42, "a warning"));
        built.cache
    }

    #[test]
    fn a_damaged_entry_is_rebuilt() {
        let folder = tempfile::tempdir().unwrap();
        let fresh = || BuildCache::new(Some(folder.path().into()));
        assert_eq!(build(&mut fresh(), 0), CacheUse::Miss);
        assert_eq!(build(&mut fresh(), 0), CacheUse::Disk);
        let entry = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        let mut bytes = fs::read(&entry).unwrap();
        bytes[blake3::OUT_LEN + 1] ^= 1;
        fs::write(&entry, bytes).unwrap();
        assert_eq!(build(&mut fresh(), 0), CacheUse::Miss);
        assert_eq!(build(&mut fresh(), 0), CacheUse::Disk);
    }

    #[test]
    fn an_unusable_folder_leaves_the_cache_in_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut cache = BuildCache::new(Some(file.path().join("builds")));
        assert_eq!([0, 0].map(|it| build(&mut cache, it)), [CacheUse::Miss, CacheUse::Memory]);
    }

    #[test]
    fn both_levels_are_bounded_and_other_files_are_left() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), "").unwrap();
        let mut cache = BuildCache::new(Some(folder.path().into()));
        for source in 0..DISK_ENTRIES + 3 {
            build(&mut cache, source);
        }
        assert_eq!(cache.programs.len(), MEMORY_ENTRIES);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), DISK_ENTRIES + 1);
        assert!(folder.path().join("notes.txt").exists());
    }
}

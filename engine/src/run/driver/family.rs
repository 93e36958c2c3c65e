//! A driver and all that it starts, which end when this process does, however that happens.

use std::io::{self, PipeWriter};
use std::process::{Child, Command};

/// Dropping it ends every member.
#[cfg(unix)]
pub struct Family {
    /// Leads the process group, and kills it when its own input closes. Nothing in this process
    /// could do that once it had been killed or had crashed.
    guard: Child,
}

#[cfg(unix)]
impl Family {
    /// Starts `command`, with the number by which it can open `channel` as its last argument.
    pub fn start(mut command: Command, channel: PipeWriter) -> io::Result<(Family, Child)> {
        use std::os::fd::AsRawFd;
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let guard = Command::new("/bin/sh")
            .args(["-c", "read _; kill -KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let (family, descriptor) = (Family { guard }, channel.as_raw_fd());
        // SAFETY: `fcntl` may be called between `fork` and `exec`, and the descriptor is open.
        unsafe {
            command.pre_exec(move || match libc::fcntl(descriptor, libc::F_SETFD, 0) {
                ..0 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            });
        }
        let child =
            command.arg(descriptor.to_string()).process_group(family.guard.id() as i32).spawn()?;
        Ok((family, child))
    }
}

#[cfg(unix)]
impl Drop for Family {
    fn drop(&mut self) {
        // SAFETY: It touches no memory, and the group is this one while its leader is not reaped.
        unsafe { libc::killpg(self.guard.id() as i32, libc::SIGKILL) };
        self.guard.wait().ok();
    }
}

/// Dropping it ends every member.
#[cfg(windows)]
pub struct Family {
    _job: win32job::Job,
}

#[cfg(windows)]
impl Family {
    /// Starts `command`, with the number by which it can open `channel` as its last argument.
    pub fn start(mut command: Command, channel: PipeWriter) -> io::Result<(Family, Child)> {
        use std::os::windows::io::{AsRawHandle, RawHandle};

        unsafe extern "system" {
            fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
        }
        const INHERIT: u32 = 1;

        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())
            .map_err(io::Error::other)?;
        // SAFETY: The handle is open.
        if unsafe { SetHandleInformation(channel.as_raw_handle(), INHERIT, INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
        let child = command.arg((channel.as_raw_handle() as usize).to_string()).spawn()?;
        job.assign_process(child.as_raw_handle() as isize).map_err(io::Error::other)?;
        Ok((Family { _job: job }, child))
    }
}

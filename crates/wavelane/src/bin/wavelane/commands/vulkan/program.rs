//! Runs the user's program.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::outcome::Failure;

const POLL: Duration = Duration::from_millis(20);

/// Calls `meanwhile` until the program ends, and gives its status as a shell would.
pub fn run(mut command: Command, mut meanwhile: impl FnMut()) -> Result<u8, Failure> {
    #[cfg(unix)]
    let relay = crate::signals::Relay::start();
    let name = command.get_program().to_owned();
    let mut child =
        command.spawn().map_err(|error| Failure::new(format_args!("cannot run {}: {error}", name.display())))?;
    loop {
        #[cfg(unix)]
        relay.pass_to(&child);
        if let Some(status) = child.try_wait()? {
            return Ok(code(status));
        }
        meanwhile();
        std::thread::sleep(POLL);
    }
}

fn code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        crate::console::note(format_args!("wavelane: the program ended with {status}"));
        return 128 + signal as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}

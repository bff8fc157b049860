//! Removes the temporary files when a signal ends the command, or passes the signal on to a program that it runs.

use std::process::Child;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::low_level::emulate_default_handler;
use wavelane::Temporary;

type Signals = SignalsInfo<WithRawSiginfo>;

const STACK_BYTES: usize = 256 << 10;
/// Linux's `SI_KERNEL`: the code of a signal that comes from the terminal, and not from another process.
const FROM_KERNEL: i32 = 0x80;

/// Where the system refuses any of this, the signals keep their usual effect.
pub fn watch() {
    // A write past `ulimit -f` then fails as any other does.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    // A handler cannot be taken back, so there is none until its thread runs.
    let (sender, receiver) = mpsc::channel::<Signals>();
    let watcher = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let Ok(mut signals) = receiver.recv() else { return };
        if let Some(signal) = signals.forever().find(|it| !relay(it.si_signo, it.si_code)).map(|it| it.si_signo) {
            // The shell must see that the signal ended the process, or it would go on with its script.
            Temporary::remove_all_and(|| drop(emulate_default_handler(signal)));
        }
    });
    let ignored = ignored_signals();
    let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    if let Ok(signals) = watcher.and_then(|_| Signals::new(wanted)) {
        let _ = sender.send(signals);
    }
}

/// While there is a [`Relay`], signals go to it.
static RELAY: Mutex<Option<mpsc::Sender<i32>>> = Mutex::new(None);

fn relay(signal: i32, code: i32) -> bool {
    // A key that is pressed at the terminal has signalled the child too.
    let is_from_keyboard = code == FROM_KERNEL && matches!(signal, SIGINT | SIGQUIT);
    let relay = RELAY.lock().unwrap_or_else(PoisonError::into_inner);
    relay.as_ref().is_some_and(|relay| is_from_keyboard || relay.send(signal).is_ok())
}

/// Leaves it to a child whether a signal ends the run, so that the command can still report on it.
pub struct Relay(mpsc::Receiver<i32>);

impl Relay {
    pub fn start() -> Self {
        let (sender, receiver) = mpsc::channel();
        *RELAY.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
        Self(receiver)
    }

    /// Sends the child the signals that have come.
    pub fn pass_to(&self, child: &Child) {
        for signal in self.0.try_iter().filter_map(Signal::from_named_raw) {
            // It fails only if the child has ended.
            let _ = kill_process(Pid::from_child(child), signal);
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        *RELAY.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// A bit for each signal that the parent has this process ignore. Without `/proc`, `nohup` is assumed.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.unwrap_or(1 << (SIGHUP - 1))
}

//! Failures on demand, for the tests of resuming. Release builds have none.
//!
//! With `LEITONG_FAULT=full:N`, the Nth change to the disk and every later one fail as on a full disk. With
//! `LEITONG_FAULT=kill:N`, the process ends there as if killed.

/// Called before every write, rename and removal.
#[cfg(debug_assertions)]
pub(super) fn before_change() -> std::io::Result<()> {
    use std::sync::atomic::{AtomicU64, Ordering};

    static CHANGES: AtomicU64 = AtomicU64::new(0);
    let Ok(fault) = std::env::var("LEITONG_FAULT") else { return Ok(()) };
    let (kind, at) = fault.split_once(':').unwrap_or_default();
    match at.parse() {
        Ok(at) if CHANGES.fetch_add(1, Ordering::Relaxed) < at => Ok(()),
        _ if kind == "kill" => std::process::exit(137),
        _ => Err(std::io::ErrorKind::StorageFull.into()),
    }
}

#[cfg(not(debug_assertions))]
pub(super) fn before_change() -> std::io::Result<()> {
    Ok(())
}

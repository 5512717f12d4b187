//! x
/// x
pub fn remove_stale(_: &crate::store::Place) -> crate::Result<()> {
    Ok(())
}

//! Stands in for `runtime` in a build without the feature `models`.

use super::Piece;
use super::files::About;
use crate::error::{Error, Result};

/// There is none.
pub(super) enum Network {}

pub(super) fn check() -> Result<()> {
    Err(Error::setting("--model", "this leitong was built without models; install it with `--features models`"))
}

impl Network {
    pub fn load(_: &About, _: usize) -> Result<Self> {
        check().map(|()| unreachable!("the check always fails"))
    }

    pub fn can_read(&self, _: &str) -> bool {
        match *self {}
    }

    pub fn pieces(&self, _: &str, _: Option<&str>) -> Result<Vec<Piece>> {
        match *self {}
    }

    pub fn run(&self, _: &[Piece]) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }
}

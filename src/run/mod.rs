//! Runs a job as a plan of stages, each a list of tasks that exchange immutable blobs through one store. The local
//! runner, resuming, the nightly index and Spark are all this code. Only this module knows the order of the stages.

mod archive;
mod block;
mod commit;
mod identity;
mod job;
mod judge;
mod kept;
mod keywords;
mod layout;
mod overlap;
mod plan;
mod prepare;
mod progress;
mod prune;
mod read;
mod rounds;
mod scoring;
mod session;
mod spark;
mod stage;
mod tally;
mod task;
mod write;

pub use job::{Job, Resources};
pub use plan::{Goal, Plan, Request, additions};
pub use progress::Progress;
pub use session::{Outcome, Session};
pub use spark::{DRIVER, submit};
pub use stage::Stage;

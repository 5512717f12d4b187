//! Shows how far a job has come: a bar for each stage on a terminal, and an occasional plain line in a log.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{
    HumanBytes, HumanCount, HumanDuration, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle,
};

use super::stage::Stage;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Where progress goes.
pub struct Progress {
    draws: bool,
    /// When the last line was logged, if any are.
    last_line: Option<Mutex<Instant>>,
}

/// One stage's progress.
pub(super) struct Bar<'a> {
    stage: Stage,
    bar: ProgressBar,
    progress: &'a Progress,
}

impl Progress {
    /// Progress on stderr, unless `quiet`.
    pub fn new(quiet: bool) -> Self {
        let draws = !quiet && std::io::stderr().is_terminal();
        Self { draws, last_line: (!quiet && !draws).then(|| Mutex::new(Instant::now())) }
    }

    /// Starts a stage that has `total` bytes or rows to get through, of which an earlier try did `done`.
    pub(super) fn start(&self, stage: Stage, done: u64, total: u64) -> Bar<'_> {
        let target = if self.draws { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let rate = if stage == Stage::Read { "{decimal_bytes_per_sec:>16}" } else { "{rows_per_sec:>16}" };
        let template =
            format!("{{prefix:>10.bold}} {{bar:30.cyan/blue}} {{percent:>3}}% {rate}  {{elapsed:>3}}, ETA {{eta}}");
        let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let style = style.progress_chars("━╸ ").with_key(
            "rows_per_sec",
            |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
                _ = write!(out, "{} rows/s", HumanCount(state.per_sec() as u64));
            },
        );
        let bar =
            ProgressBar::with_draw_target(Some(total.max(1)), target).with_style(style).with_prefix(stage.to_string());
        Bar { stage, bar: bar.with_position(done).with_finish(ProgressFinish::AndLeave), progress: self }
    }
}

impl Bar<'_> {
    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        // A packed file holds more than its size says.
        let (position, total) = (self.bar.position(), self.bar.length().unwrap_or(1));
        if position > total {
            self.bar.set_length(position + position / 10);
        }
        let Some(last_line) = &self.progress.last_line else { return };
        let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if last_line.elapsed() >= LOG_INTERVAL {
            *last_line = Instant::now();
            let rate = self.bar.per_sec() as u64;
            let rate = if self.stage == Stage::Read {
                HumanBytes(rate).to_string()
            } else {
                format!("{} rows", HumanCount(rate))
            };
            eprintln!(
                "{}: {}%, {rate}/s, about {} left",
                self.stage,
                (100 * position / total).min(99),
                HumanDuration(self.bar.eta())
            );
        }
    }
}

//! The library's one error type. Each message names the file, row or setting, and the remedy.

use std::fmt::Display;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A flag or a key of a pipeline file cannot be used.
    #[error("{setting}: {problem}")]
    Setting {
        /// The flag or key.
        setting: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// A file that the user named is missing or cannot be read as what it should be.
    #[error("{file}: {problem}")]
    Input {
        /// The file, folder or URL.
        file: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// An input lacks a column.
    #[error("{file} has no column {column:?}; its columns are {}. {remedy}", .existing.join(", "))]
    MissingColumn {
        /// The input.
        file: String,
        /// The column that was asked for.
        column: String,
        /// The columns that it has.
        existing: Vec<String>,
        /// The flag that names another.
        remedy: &'static str,
    },
    /// One row of an input cannot be used.
    #[error("{file}, row {}: {problem}", .row + 1)]
    Row {
        /// The input.
        file: String,
        /// The row, counted from 0 as `source_row` is. The message counts from 1.
        row: u64,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// A file that leitong wrote is not as it was written.
    #[error("{file} is damaged ({problem}). {remedy}")]
    Damaged {
        /// The file.
        file: String,
        /// What gave it away.
        problem: String,
        /// What to do.
        remedy: &'static str,
    },
    /// Another process is writing there.
    #[error("{place} is in use by another leitong process; wait for it to finish")]
    Busy {
        /// The index or output folder.
        place: String,
    },
    /// The operating system or an object store refused something.
    #[error("cannot {action} {place}: {cause}")]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        place: String,
        /// The answer.
        cause: String,
    },
    /// A launcher, a model or a library failed for a reason of its own.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// A bad setting.
    pub fn setting(setting: impl Display, problem: impl Display) -> Self {
        Self::Setting { setting: setting.to_string(), problem: problem.to_string() }
    }

    /// A bad input file.
    pub fn input(file: impl Display, problem: impl Display) -> Self {
        Self::Input { file: file.to_string(), problem: problem.to_string() }
    }

    /// A refusal by the system.
    pub fn io(action: &'static str, place: impl Display, cause: impl Display) -> Self {
        Self::Io { action, place: place.to_string(), cause: cause.to_string() }
    }

    /// A library's failure.
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// Blames a failure to read on the user's file, which makes it bad input.
    pub fn as_bad_input(self) -> Self {
        match self {
            Self::Io { place, cause, .. } => Self::input(place, format!("cannot be read: {cause}")),
            other => other,
        }
    }

    /// Whether the user can mend it by changing the command or its inputs. Running the same again would not help.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Setting { .. } | Self::Input { .. } | Self::MissingColumn { .. } | Self::Row { .. })
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        Self::failed(error)
    }
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Self {
        Self::failed(error)
    }
}

//! The crate's one error type.

use std::path::PathBuf;

/// `Result` with teem's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong. Each message is one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument, a parameter or the contents of a file make no sense.
    #[error("{0}")]
    Input(String),

    /// More items were asked for than the device or the machine can hold.
    #[error("{count} {what} need {bytes} bytes, but {limit_name} is {limit}; at most {most} fit")]
    TooLarge {
        /// What was counted, in the plural.
        what: String,
        /// How many were asked for.
        count: u64,
        /// The room that they need.
        bytes: u64,
        /// The limit that stands in the way.
        limit_name: &'static str,
        /// That limit's value.
        limit: u64,
        /// The largest count that fits.
        most: u64,
    },

    /// WGSL that does not compile, or does not match what was bound to it.
    #[error("{location}: {message}")]
    Shader {
        /// `file:line:column`, or the shader's label where no line is to blame.
        location: String,
        /// What is wrong there.
        message: String,
    },

    /// A simulation went wrong while it ran, such as a position that became NaN.
    #[error("{0}")]
    Simulation(String),

    /// No adapter can run compute shaders.
    #[error("no GPU adapter: {0}")]
    NoAdapter(String),

    /// The device was lost, ran out of memory or lacks something that is needed.
    #[error("the GPU device failed: {0}")]
    Device(String),

    /// A window could not be opened.
    #[error("cannot open a window: {0}")]
    Window(String),

    /// The work that held a read-back was dropped, so there is nothing to wait for.
    #[error("this read-back was dropped: its encoder was not submitted, or its step was run again")]
    NotSubmitted,

    /// A file could not be opened, read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
}

impl Error {
    /// Refuses `count` items of `each` bytes if they pass `limit` bytes.
    pub(crate) fn check_fits(
        what: &str,
        count: u64,
        each: u64,
        (limit_name, limit): (&'static str, u64),
    ) -> Result<()> {
        let (bytes, most) = (count.saturating_mul(each), limit / each);
        if bytes <= limit {
            return Ok(());
        }
        Err(Self::TooLarge { what: what.to_owned(), count, bytes, limit_name, limit, most })
    }
}

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

//! Where modules send warnings and progress, since they never print.

/// What a task's progress is counted in.
#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    Steps,
}

pub trait Sink: Sync {
    fn warn(&self, message: &str);

    /// Tells of something that was done on purpose, and is no cause for doubt.
    fn note(&self, message: &str) {
        self.warn(message);
    }

    /// Shows a task of `total` units until the returned value is dropped.
    fn progress(&self, task: &str, total: u64, unit: Unit) -> Box<dyn Progress>;
}

pub trait Progress: Send + Sync {
    fn advance(&self, units: u64);
}

/// Shows nothing.
impl Progress for () {
    fn advance(&self, _: u64) {}
}

/// Drops all that it is sent.
pub struct Quiet;

impl Sink for Quiet {
    fn warn(&self, _: &str) {}

    fn progress(&self, _: &str, _: u64, _: Unit) -> Box<dyn Progress> {
        Box::new(())
    }
}

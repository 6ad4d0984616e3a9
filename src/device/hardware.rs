//! The hardware that a figure belongs to.

/// What a figure was measured on.
#[derive(Clone, Debug, PartialEq)]
pub struct Hardware {
    pub name: String,
    /// A GPU's UUID, or `cpu`.
    pub id: String,
    /// The most that the measured path can carry, where that is known.
    pub peak_gb_per_s: Option<f64>,
}

impl Hardware {
    /// The CPU, or a path that it drives.
    pub fn on_host(name: impl Into<String>) -> Self {
        Self { name: name.into(), id: "cpu".to_owned(), peak_gb_per_s: None }
    }
}

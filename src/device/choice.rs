//! What `--device` asks for.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Auto,
    Cpu,
    /// `gpu` is the first GPU to a compute command and every GPU to a node command.
    Gpu(Option<usize>),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(None)),
            _ => {
                let ordinal = text.strip_prefix("gpu:").and_then(|ordinal| ordinal.parse().ok());
                ordinal.map(|ordinal| Self::Gpu(Some(ordinal))).ok_or("expected auto, cpu, gpu or gpu:N")
            }
        }
    }
}

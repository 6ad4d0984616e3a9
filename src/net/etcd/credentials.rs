//! A user of etcd's accounts. The password never comes from the command line, which all users of a host can read.

use std::env;
use std::path::Path;

use crate::error::{Context, Result, bail};

/// etcdctl's own: `NAME:PASSWORD`, or a name and then its password.
pub(super) const VARIABLES: [&str; 2] = ["ETCDCTL_USER", "ETCDCTL_PASSWORD"];

#[derive(Clone)]
pub struct Credentials {
    pub(super) name: String,
    pub(super) password: String,
}

impl Credentials {
    /// From `file`, or else from the environment. No message repeats what was read.
    pub fn find(file: Option<&Path>) -> Result<Option<Self>> {
        if let Some(file) = file {
            return crate::data::with_text(file, &Self::parse).with_context(|| crate::input::name(file)).map(Some);
        }
        match VARIABLES.map(|name| env::var(name).ok().filter(|value| !value.is_empty())) {
            [None, _] => Ok(None),
            [Some(name), Some(password)] => Ok(Some(Self { name, password })),
            [Some(both), None] => {
                Self::parse(both.as_bytes()).context("ETCDCTL_USER, without ETCDCTL_PASSWORD").map(Some)
            }
        }
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let lines: Vec<_> =
            str::from_utf8(text).unwrap_or_default().lines().filter(|line| !line.trim().is_empty()).collect();
        match lines.first().and_then(|line| line.split_once(':')) {
            Some((name, password)) if lines.len() == 1 && !name.trim().is_empty() => {
                Ok(Self { name: name.trim().to_owned(), password: password.to_owned() })
            }
            _ => bail!("expected one line of NAME:PASSWORD, in UTF-8"),
        }
    }
}

//! Which back end carries a run.

use std::collections::HashSet;
use std::env;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Dtype, Job};
use crate::device::{Choice, Gpu, Info, gpu_count};
use crate::error::{Error, Result, bail};
use crate::net::group::{Agreement, Group};
use crate::net::nccl::Nccl;

const DEFAULT_RANKS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    Mpi,
    Nccl,
    Builtin,
}

impl Over {
    pub const ALL: &[Self] = &[Self::Mpi, Self::Nccl, Self::Builtin];
}

impl Display for Over {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the user asked for.
pub struct Wish {
    pub over: Option<Over>,
    pub device: Choice,
    pub np: Option<usize>,
    pub mpi_library: Option<PathBuf>,
    pub nccl_library: Option<PathBuf>,
}

/// What to do when no launcher has started any ranks.
pub enum Alone {
    Builtin { ranks: usize, why_not_nccl: Option<String> },
    Nccl { ranks: usize, shares_gpus: bool },
    Mpi,
}

/// A rank that can use NCCL.
pub(super) struct Equipped {
    pub nccl: Nccl,
    pub ordinal: usize,
    /// Whether any two ranks have the same GPU.
    pub shares_gpus: bool,
}

impl Wish {
    /// Takes the back end that the other flags imply, and refuses flags that contradict it.
    pub fn settle(mut self, job: &Job) -> Result<Self> {
        let needs_nccl = self.nccl_library.is_some() || job.dtype == Dtype::Bf16;
        let implied = if needs_nccl { Some(Over::Nccl) } else { self.mpi_library.as_ref().map(|_| Over::Mpi) };
        self.over = self.over.or(implied);
        match (self.over, self.device) {
            (Some(Over::Mpi | Over::Builtin), _) if job.dtype == Dtype::Bf16 => {
                bail!("only NCCL takes bf16"; "use --dtype f32 or i32, or --over nccl")
            }
            (Some(Over::Nccl), Choice::Cpu) => bail!("NCCL works only on GPUs"; "leave out --device cpu"),
            (Some(Over::Builtin), Choice::Gpu(_)) => bail!("built-in ranks use no GPU"; "use --over nccl"),
            (Some(Over::Mpi), _) if self.np.is_some() => {
                bail!("--np cannot start MPI's ranks"; "start them with mpirun or srun")
            }
            _ => Ok(self),
        }
    }

    pub fn alone(&self) -> Result<Alone> {
        let builtin = |why_not_nccl| Ok(Alone::Builtin { ranks: self.np.unwrap_or(DEFAULT_RANKS), why_not_nccl });
        match (self.over, self.device) {
            (Some(Over::Mpi), _) => Ok(Alone::Mpi),
            (Some(Over::Builtin), _) | (None, Choice::Cpu) => builtin(None),
            (Some(Over::Nccl), _) | (None, Choice::Gpu(_)) => self.nccl_alone(),
            (None, Choice::Auto) => match self.nccl_alone() {
                Ok(Alone::Nccl { shares_gpus: true, .. }) => builtin(Some("there are more ranks than GPUs".to_owned())),
                Err(error) => builtin(Some(error.message)),
                found => found,
            },
        }
    }

    fn nccl_alone(&self) -> Result<Alone> {
        let gpus = self.nccl_and(|| self.device.ordinals())?.1.len();
        let ranks = self.np.unwrap_or(gpus);
        Ok(Alone::Nccl { ranks, shares_gpus: ranks > gpus })
    }

    /// A library that was named is the likelier mistake, and one that must be searched for is the slower to find.
    fn nccl_and<T>(&self, gpus: impl FnOnce() -> Result<T>) -> Result<(Nccl, T)> {
        let named = self.nccl_library.as_deref().map(|path| Nccl::find(Some(path))).transpose()?;
        let gpus = gpus()?;
        Ok((named.map_or_else(|| Nccl::find(None), Ok)?, gpus))
    }

    pub fn may_use_nccl(&self) -> bool {
        self.over == Some(Over::Nccl) || self.over.is_none() && self.device != Choice::Cpu
    }

    /// The ranks of a host take its GPUs in turn. Where the launcher shows each only its own, that is the first.
    pub(super) fn ordinal(&self, local_rank: usize) -> Result<usize> {
        match self.device {
            Choice::Gpu(Some(ordinal)) => Ok(ordinal),
            _ => Ok(local_rank % gpu_count()?),
        }
    }

    /// The GPU for MPI's buffers, if they are to be on one.
    pub(super) fn gpu_for_mpi(&self, local_rank: usize) -> Result<Option<Gpu>> {
        matches!(self.device, Choice::Gpu(_)).then(|| Gpu::open(self.ordinal(local_rank)?)).transpose()
    }

    /// Whether every rank has NCCL and a GPU. If not, all have the same reason.
    pub(super) fn equip(&self, group: &mut dyn Group) -> Result<Equipped> {
        let found = self.nccl_and(|| Info::query(self.ordinal(local_rank(group))?));
        let (nccl, info) = group.agree(found)?;
        // NCCL lets ranks share a GPU only if it takes them for different hosts.
        let claims = group.exchange(&(info.hardware().id, env::var("NCCL_HOSTID").ok()))?;
        let claims: Vec<_> = group.hosts().iter().zip(claims).collect();
        let mut seen = HashSet::new();
        if let Some(rank) = claims.iter().position(|claim| !seen.insert(claim)) {
            let first = claims.iter().position(|claim| *claim == claims[rank]).unwrap_or(0);
            let error = Error::unavailable(format!("ranks {first} and {rank} on {} have the same GPU", claims[rank].0));
            return Err(error.hint("start one rank a GPU; without a launcher, --np can put several on one"));
        }
        let gpus: HashSet<_> = claims.iter().map(|(host, (gpu, _))| (host, gpu)).collect();
        Ok(Equipped { nccl, ordinal: info.ordinal, shares_gpus: gpus.len() < claims.len() })
    }
}

fn local_rank(group: &dyn Group) -> usize {
    let (before, own) = (&group.hosts()[..group.rank()], &group.hosts()[group.rank()]);
    before.iter().filter(|&host| host == own).count()
}

//! The back end that calls the site's MPI.

use std::path::Path;

use super::{Group, Layout};
use crate::error::Result;
use crate::net::mpi::World;

pub struct OverMpi {
    world: World,
    layout: Layout,
    message: Pages,
}

impl OverMpi {
    pub fn join(library: Option<&Path>, root: usize) -> Result<Self> {
        let world = World::join(library)?;
        let layout = Layout {
            ranks: world.size(),
            backend: "mpi",
            library: Some(world.identity().clone()),
            root,
            hosts: world.hosts().to_vec(),
            oversubscribed: world.oversubscribed(),
        };
        Ok(Self { world, layout, message: Pages::default() })
    }
}

impl Group for OverMpi {
    fn rank(&self) -> usize {
        self.world.rank()
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn message(&mut self, length: usize) -> &mut [u8] {
        self.message.first(length)
    }

    #[inline(always)]
    fn barrier(&mut self) -> Result<()> {
        self.world.barrier()
    }

    #[inline(always)]
    fn broadcast(&mut self, length: usize) -> Result<()> {
        self.world.broadcast(self.message.first(length), self.layout.root)
    }

    fn all_gather(&mut self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.world.all_gather_uneven(mine)
    }

    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>> {
        self.world.maximum(mine)
    }

    fn is_broken(&self) -> bool {
        self.world.is_broken()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.world.finish()
    }
}

/// A message buffer that starts on a page, as OSU's do, and grows when more of it is asked for.
#[derive(Default)]
struct Pages(Vec<u8>);

impl Pages {
    #[inline(always)]
    fn first(&mut self, length: usize) -> &mut [u8] {
        const PAGE: usize = 4096;
        if self.0.len() < length + PAGE {
            self.0 = vec![0; length + PAGE];
        }
        let start = self.0.as_ptr().align_offset(PAGE);
        &mut self.0[start..start + length]
    }
}

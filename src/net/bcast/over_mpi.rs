//! The back end that calls the site's MPI.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Broadcaster;
use crate::error::{Result, Status};
use crate::net::group::{Group, Layout};
use crate::net::mpi::{Pages, World};
use crate::sink::Sink;

pub struct OverMpi {
    world: World,
    layout: Layout,
    message: Pages,
}

impl OverMpi {
    pub fn join(library: Option<&Path>, root: usize) -> Result<Self> {
        let world = World::join(library)?;
        Ok(Self { layout: world.layout(root), world, message: Pages::default() })
    }
}

impl Broadcaster for OverMpi {
    fn group(&mut self) -> &mut dyn Group {
        &mut self.world
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn message(&mut self, length: usize) -> &mut [u8] {
        self.message.first(length)
    }

    #[inline(always)]
    fn broadcast(&mut self, length: usize) -> Result<()> {
        self.world.broadcast(self.message.first(length), self.layout.root)
    }

    fn time_broadcast(&mut self, length: usize) -> Result<Duration> {
        self.world.barrier()?;
        let start = Instant::now();
        self.broadcast(length)?;
        Ok(start.elapsed())
    }

    fn time_round_trip(&mut self, [first, second]: [usize; 2], length: usize) -> Result<Duration> {
        self.world.barrier()?;
        let (start, message) = (Instant::now(), self.message.first(length));
        if self.world.rank() == first {
            self.world.send(message, second)?;
            self.world.receive(message, second)?;
            return Ok(start.elapsed());
        }
        if self.world.rank() == second {
            self.world.receive(message, first)?;
            self.world.send(message, first)?;
        }
        Ok(Duration::ZERO)
    }

    fn finish(self: Box<Self>, status: Status, sink: &dyn Sink) -> Result<Status> {
        self.world.finish(sink, || Ok(status))
    }
}

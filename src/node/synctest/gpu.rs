//! What the host pays to start work on a GPU and to learn that it has ended.

use std::ptr::null_mut;

use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
use cudarc::driver::sys::{CUgraph, CUgraphExec};

use super::sample;
use crate::device::{Gpu, Hardware, Module, cuda, module};
use crate::error::{Error, Result};
use crate::report::Measurement;
use crate::timing::timed;

static KERNELS: Module = module!("synctest_kernels");

#[derive(Clone, Copy)]
pub enum Wait {
    /// The launch call alone, on an idle stream.
    Launch,
    /// A launch, until the stream's synchronisation returns.
    Stream,
    /// A launch and an event, until the event's synchronisation returns.
    Event,
    /// The launch of a graph of one kernel, until the stream's synchronisation returns.
    Graph,
}

impl Wait {
    pub const ALL: [Self; 4] = [Self::Launch, Self::Stream, Self::Event, Self::Graph];

    pub fn measure(self, gpu: &Gpu, trials: Option<usize>) -> Result<Measurement> {
        let (kernel, count, event) = (gpu.kernel(&KERNELS, "tick")?, gpu.zeros::<u64>(1)?, gpu.event()?);
        // SAFETY: the kernel takes one counter.
        let launch = || unsafe { kernel.launch(1, 1, &[&count]) };
        let (stream, mut launches) = (&gpu.stream, 0);
        let mut time = |job: &dyn Fn() -> Result<()>| {
            sample(&format!("launches on gpu:{}", gpu.info.ordinal), trials, || {
                launches += 1;
                stream.synchronize()?;
                Ok(timed(job)?.1)
            })
        };
        let (name, stats) = match self {
            Self::Launch => ("launch", time(&launch)?),
            Self::Stream => ("stream-sync", time(&|| launch().and_then(|()| stream.synchronize()))?),
            Self::Event => {
                let job = || launch().and_then(|()| stream.record(&event)).and_then(|()| event.synchronize());
                ("event-sync", time(&job)?)
            }
            Self::Graph => {
                let graph = Graph::capture(gpu, launch)?;
                ("graph-launch", time(&|| graph.launch().and_then(|()| stream.synchronize()))?)
            }
        };
        let ran = gpu.download(count.span())?[0];
        if ran != launches {
            return Err(Error::no(format!(
                "wrong result: {launches} kernels were launched, and the GPU counted {ran}"
            )));
        }
        Ok(Measurement::verified(name, 1, 0, &Hardware { peak_gb_per_s: None, ..gpu.info.hardware() }, stats))
    }
}

struct Graph<'a> {
    gpu: &'a Gpu,
    ready: CUgraphExec,
}

impl<'a> Graph<'a> {
    /// Records the work that `queue` puts on the GPU's stream, without running it.
    fn capture(gpu: &'a Gpu, queue: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (mut graph, mut ready): (CUgraph, CUgraphExec) = (null_mut(), null_mut());
        gpu.bind()?;
        // SAFETY: the stream is alive, the outputs outlive the calls, and an instance does not need its graph.
        unsafe {
            cuda!(cuStreamBeginCapture_v2(gpu.stream.raw, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))?;
            let queued = queue();
            queued.and(cuda!(cuStreamEndCapture(gpu.stream.raw, &mut graph)))?;
            let made = cuda!(cuGraphInstantiateWithFlags(&mut ready, graph, 0));
            made.and(cuda!(cuGraphDestroy(graph)))?;
        }
        Ok(Self { gpu, ready })
    }

    fn launch(&self) -> Result<()> {
        // SAFETY: the instance and the stream are alive.
        unsafe { cuda!(cuGraphLaunch(self.ready, self.gpu.stream.raw)) }
    }
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        let _ = unsafe { cuda!(cuGraphExecDestroy(self.ready)) };
    }
}

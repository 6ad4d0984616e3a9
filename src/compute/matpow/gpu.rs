//! Matrix powers on a GPU: one fused launch where the matrix fits a block, and else a chain of products.

use super::cublas::Cublas;
use super::tuning::{FUSED_PITCH, FUSED_SIDE, FUSED_THREADS, MMA_TERMS, NORMALISED_ROWS, TILE_SIDE, TILED_THREADS};
use super::{Engine, Power, Real, Step};
use crate::device::{Buffer, Gpu, Kernel, Module, Pinned, Span, module};
use crate::error::Result;
use crate::sink::Sink;

static FUSED: Module = module!("matpow_fused", 90);
static TILED: Module = module!("matpow_tiled");

enum Method<'a> {
    Fused(Kernel<'a>),
    Chain { multiplier: Multiplier<'a>, normalise: Option<Kernel<'a>> },
}

enum Multiplier<'a> {
    Cublas(Cublas<'a>),
    Tiled(Kernel<'a>),
}

/// All that one power needs on the GPU, ready to be used many times. The exponent must not be 0.
pub struct Plan<'a, T> {
    gpu: &'a Gpu,
    power: Power,
    method: Method<'a>,
    base: Buffer<T>,
    products: [Buffer<T>; 2],
}

/// A matrix and its power in pinned host memory.
pub struct Staging<T> {
    pub base: Pinned<T>,
    pub result: Pinned<T>,
}

impl<T: Real> Staging<T> {
    pub fn new(gpu: &Gpu, power: Power) -> Result<Self> {
        power.require_memory::<T>(2)?;
        Ok(Self { base: gpu.pinned(power.side.pow(2))?, result: gpu.pinned(power.side.pow(2))? })
    }
}

impl<'a, T: Real> Plan<'a, T> {
    pub fn new(gpu: &'a Gpu, power: Power, sink: &dyn Sink) -> Result<Self> {
        let shared_bytes = (FUSED_SIDE + power.side.next_multiple_of(MMA_TERMS)) * FUSED_PITCH * size_of::<T>();
        if power.side <= FUSED_SIDE && shared_bytes <= gpu.info.shared_bytes {
            let kernel = gpu.kernel(&FUSED, &format!("power_{}", T::DTYPE))?.with_shared(shared_bytes)?;
            return Self::with(gpu, power, Method::Fused(kernel));
        }
        let cublas = Cublas::open(gpu).inspect_err(|why| sink.warn(&format!("using our slower tiled kernel: {why}")));
        Self::chain(gpu, power, cublas.ok())
    }

    pub(super) fn chain(gpu: &'a Gpu, power: Power, cublas: Option<Cublas<'a>>) -> Result<Self> {
        let kernel = |name: &str| gpu.kernel(&TILED, &format!("{name}_{}", T::DTYPE));
        let multiplier = match cublas {
            Some(cublas) => Multiplier::Cublas(cublas),
            None => Multiplier::Tiled(kernel("multiply")?),
        };
        let normalise = power.stochastic.then(|| kernel("normalise")).transpose()?;
        Self::with(gpu, power, Method::Chain { multiplier, normalise })
    }

    fn with(gpu: &'a Gpu, power: Power, method: Method<'a>) -> Result<Self> {
        let n = power.side;
        gpu.require_memory(3 * power.matrix_bytes::<T>(), format_args!("a power of a {n} x {n} matrix"))?;
        Ok(Self { gpu, power, method, base: gpu.alloc(n * n)?, products: [gpu.alloc(n * n)?, gpu.alloc(n * n)?] })
    }

    pub fn engine(&self) -> Engine {
        match self.method {
            Method::Fused(_) => Engine::Fused,
            Method::Chain { multiplier: Multiplier::Cublas(_), .. } => Engine::Cublas,
            Method::Chain { multiplier: Multiplier::Tiled(_), .. } => Engine::Tiled,
        }
    }

    pub fn raise(&self, base: &[T]) -> Result<Vec<T>> {
        self.power.require_memory::<T>(1)?;
        self.gpu.write(self.base.span(), base)?;
        self.gpu.download(self.queue()?)
    }

    /// Queues the power of the matrix that [`raise`](Self::raise) last sent, and says where it will be.
    pub fn queue(&self) -> Result<Span<'_, T>> {
        let (base, n) = (self.base.span(), self.power.side);
        let (multiplier, normalise) = match &self.method {
            Method::Fused(kernel) => {
                let result = self.products[0].span();
                // SAFETY: both buffers hold a matrix.
                unsafe { self.launch_fused(kernel, base.address(), result.address())? };
                return Ok(result);
            }
            Method::Chain { multiplier, normalise } => (multiplier, normalise),
        };
        let mut now = base;
        for (step, product) in self.power.steps().zip(self.products.iter().cycle()) {
            let (product, right) = (product.span(), if step == Step::Square { now } else { base });
            match multiplier {
                Multiplier::Cublas(cublas) => cublas.multiply(product, now, right, n)?,
                // SAFETY: each span holds n × n cells of the kernel's type.
                Multiplier::Tiled(kernel) => unsafe {
                    kernel.launch(
                        n.div_ceil(TILE_SIDE).pow(2),
                        TILED_THREADS,
                        &[&product, &now, &right, &(n as u32)],
                    )?;
                },
            }
            if let Some(kernel) = normalise {
                // SAFETY: as above.
                unsafe { kernel.launch(n.div_ceil(NORMALISED_ROWS), TILED_THREADS, &[&product, &(n as u32)])? };
            }
            now = product;
        }
        Ok(now)
    }

    /// Queues the whole way from `staging.base` to `staging.result`.
    ///
    /// # Safety
    /// `staging` must be left alone until the stream has been waited for.
    pub unsafe fn queue_staged(&self, staging: &mut Staging<T>) -> Result<()> {
        assert_eq!(staging.base.len(), self.base.len());
        // SAFETY: the caller keeps both matrices, and a GPU reaches pinned memory at its host address.
        unsafe {
            // So small a matrix crosses the link sooner as the kernel's own loads and stores than as two copies.
            if let Method::Fused(kernel) = &self.method {
                return self.launch_fused(kernel, staging.base.as_ptr() as u64, staging.result.as_mut_ptr() as u64);
            }
            self.gpu.stream.send(self.base.span(), &staging.base)?;
            self.gpu.stream.receive(&mut staging.result, self.queue()?)
        }
    }

    /// Takes `staging.base` to `staging.result`.
    pub fn raise_staged(&self, staging: &mut Staging<T>) -> Result<()> {
        // SAFETY: the stream is waited for before `staging` is given back.
        let queued = unsafe { self.queue_staged(staging) };
        self.gpu.stream.synchronize().and(queued)
    }

    /// # Safety
    /// The GPU must reach a whole matrix at each address.
    unsafe fn launch_fused(&self, kernel: &Kernel, base: u64, result: u64) -> Result<()> {
        let Power { side, exponent, stochastic } = self.power;
        // SAFETY: the caller vouches for the addresses, and the side fits the block's shared memory.
        unsafe { kernel.launch(1, FUSED_THREADS, &[&base, &result, &(side as u32), &exponent, &u32::from(stochastic)]) }
    }
}

//! The work of products.cu and hopper.cu, and its exact answers.

use super::operands::{BF16, E4M3, E5M2, F16, F64, I8, Numbers, Operands, TF32, Type};
use super::tuning::{ANSWER_WORDS, GROUP_STEPS, GROUP_TILES, SIDE, WARP_STEPS, WARP_TILES, WARPS};
use super::visit::{Answer, Work, fold, fold_f64};
use crate::device::{Arg, Gpu, Module, module};
use crate::error::Result;

pub static BY_WARPS: Module = module!("cores_products", 75, 80);
static BY_GROUPS: Module = module!("cores_hopper", only 90);

/// A pass of full load adds up no more rounds, which keeps sums of whole numbers within the 24 bits of an f32.
const MOST_ROUNDS: u32 = 128;

/// One family of instructions for the tensor cores.
#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub module: &'a Module,
    pub types: &'static [Type],
    /// Under full load: the right operands of a step, and the steps of a round.
    tiles: usize,
    steps: usize,
}

impl Engine<'_> {
    /// Those of a card with this compute capability. The last is the fastest.
    pub fn all(capability: u32) -> Vec<Self> {
        let types: &[Type] = match capability {
            ..75 => &[F16],
            75..80 => &[F16, I8],
            80.. => &[BF16, F16, TF32, I8, F64],
        };
        let mut engines = vec![Self { module: &BY_WARPS, types, tiles: WARP_TILES, steps: WARP_STEPS }];
        if capability == 90 {
            let types = &[BF16, F16, TF32, I8, E4M3, E5M2];
            engines.push(Self { module: &BY_GROUPS, types, tiles: GROUP_TILES, steps: GROUP_STEPS });
        }
        engines
    }

    pub fn fastest(gpu: &Gpu) -> Self {
        Self::all(gpu.info.compute_capability).pop().expect("every card has one")
    }

    /// The type of full load: bf16, or f16 on cards without it.
    pub fn main_type(&self) -> Type {
        self.types[0]
    }

    /// Signs each of `steps` products.
    pub fn products<'g>(&self, gpu: &'g Gpu, kind: Type, numbers: Numbers, seed: u32, steps: u32) -> Result<Work<'g>> {
        let operands = Operands::new(kind, numbers, 2 * steps as usize, seed);
        let arguments: Vec<Box<dyn Arg>> =
            vec![Box::new(kind.code), Box::new(gpu.upload(&operands.words)?), Box::new(steps)];
        // SAFETY: these are the kernel's parameters, and each step has its two operands.
        let mut work = unsafe { Work::new(gpu, self.module, "products", arguments)? };
        work.exact = (0..steps as usize).try_fold(vec![0; ANSWER_WORDS], |signatures, step| {
            // Sums start afresh at every second step.
            let summed = (step - step % 2..=step).map(|step| (2 * step, 2 * step + 1));
            Some(sign(&signatures, &operands.sum_of_products(summed)?, kind))
        });
        Ok(work)
    }

    /// Keeps the tensor cores at full load for `passes`.
    pub fn load<'g>(&self, gpu: &'g Gpu, numbers: Numbers, passes: u32) -> Result<Work<'g>> {
        let (kind, of_a_step) = (self.main_type(), 1 + self.tiles);
        let operands = Operands::new(kind, numbers, self.steps * of_a_step, 0);
        let rounds = rounds(gpu);
        let arguments: Vec<Box<dyn Arg>> =
            vec![Box::new(kind.code), Box::new(gpu.upload(&operands.words)?), Box::new(rounds), Box::new(passes)];
        // SAFETY: these are the kernel's parameters, and each step has its left operand and its right ones.
        let mut work = unsafe { Work::new(gpu, self.module, "load", arguments)? };
        let sums_of_a_pass = |tile: usize| {
            let pairs = (0..self.steps).map(|step| (step * of_a_step, step * of_a_step + 1 + tile));
            Some(operands.sum_of_products(pairs)?.iter().map(|sum| sum * rounds as i32).collect())
        };
        let tiles: Option<Vec<Vec<i32>>> = (0..self.tiles).map(sums_of_a_pass).collect();
        work.exact = tiles.map(|tiles| {
            let signed = (0..passes).flat_map(|_| &tiles);
            signed.fold(vec![0; ANSWER_WORDS], |signatures, sums| sign(&signatures, sums, kind))
        });
        Ok(work)
    }

    /// The multiplications and additions of one pass of [`load`](Self::load), on the whole GPU.
    pub fn operations_of_a_pass(&self, gpu: &Gpu) -> u64 {
        let products = gpu.info.multiprocessors * WARPS * rounds(gpu) as usize * self.steps * self.tiles;
        2 * (products * SIDE.pow(3)) as u64
    }
}

fn rounds(gpu: &Gpu) -> u32 {
    MOST_ROUNDS.min(gpu.info.multiprocessors as u32)
}

fn sign(signatures: &[u32], sums: &[i32], kind: Type) -> Answer {
    let signed = |(&signature, &sum): (&u32, &i32)| match kind {
        I8 => fold(signature, sum as u32),
        F64 => fold_f64(signature, sum.into()),
        _ => fold(signature, (sum as f32).to_bits()),
    };
    signatures.iter().zip(sums).map(signed).collect()
}

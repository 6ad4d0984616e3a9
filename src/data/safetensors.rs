//! The safetensors format of checkpoints: a JSON header that names each tensor, and then their items.

use std::sync::Arc;

use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::tensor::{Order, Tensor};
use super::{DType, Stored};
use crate::error::{Result, bail};
use crate::input::Contents;

/// The bytes that give the header's length.
const LENGTH_BYTES: usize = 8;

pub struct Checkpoint {
    contents: Arc<Contents>,
    metadata: Metadata,
    /// Where the items start.
    start: usize,
    /// In the file's order.
    pub names: Vec<String>,
}

pub fn is_checkpoint(head: &[u8]) -> bool {
    matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

impl Checkpoint {
    pub fn parse(contents: Contents) -> Result<Self> {
        use SafeTensorError::{HeaderTooSmall, InvalidHeaderLength, MetadataIncompleteBuffer};
        let (length, metadata) = match SafeTensors::read_metadata(&contents) {
            Ok(read) => read,
            Err(_) if contents.starts_with(b"version https://git-lfs") => {
                bail!("it is a Git LFS pointer, not the checkpoint"; "fetch the file with `git lfs pull`")
            }
            Err(HeaderTooSmall | InvalidHeaderLength | MetadataIncompleteBuffer) => {
                bail!("the file is cut off, or longer than its safetensors header says"; "copy or save it again")
            }
            Err(cause) => bail!("the safetensors header is damaged: {cause}"; "copy or save it again"),
        };
        Ok(Self { contents: Arc::new(contents), names: metadata.offset_keys(), metadata, start: LENGTH_BYTES + length })
    }

    pub fn tensor(&self, index: usize) -> Result<Tensor> {
        let info = self.metadata.info(&self.names[index]).expect("the names are the header's");
        let stored = match info.dtype {
            Dtype::BOOL => Stored::Bool,
            Dtype::U8 => Stored::U8,
            Dtype::I8 => Stored::I8,
            Dtype::U16 => Stored::U16,
            Dtype::I16 => Stored::I16,
            Dtype::F8_E4M3 => Stored::F8E4M3,
            Dtype::F8_E5M2 => Stored::F8E5M2,
            Dtype::F16 => Stored::F16,
            Dtype::BF16 => Stored::Bf16,
            Dtype::U32 => Stored::Plain(DType::U32),
            Dtype::I32 => Stored::Plain(DType::I32),
            Dtype::F32 => Stored::Plain(DType::F32),
            Dtype::U64 => Stored::Plain(DType::U64),
            Dtype::I64 => Stored::Plain(DType::I64),
            Dtype::F64 => Stored::Plain(DType::F64),
            other => return Err(super::npy::foreign(&format!("items of type {other}"))),
        };
        Ok(Tensor::new(
            self.contents.clone(),
            self.start + info.data_offsets.0,
            stored,
            info.shape.clone(),
            Order::default(),
        ))
    }
}

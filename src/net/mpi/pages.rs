//! Host memory for messages.

use crate::process::page_size;

/// A buffer that starts on a page, as OSU's do, and grows when more of it is asked for.
#[derive(Default)]
pub struct Pages {
    bytes: Vec<u8>,
    start: usize,
}

impl Pages {
    #[inline(always)]
    pub fn first(&mut self, length: usize) -> &mut [u8] {
        if self.bytes.len() <= self.start + length {
            self.bytes = vec![0; length + page_size()];
            self.start = self.bytes.as_ptr().align_offset(page_size());
        }
        &mut self.bytes[self.start..self.start + length]
    }
}

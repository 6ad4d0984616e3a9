//! Copying past the caches, which spares reading each line before it is written.

pub struct Streamer(());

/// What `work` copies has reached memory when this returns.
pub fn streaming(work: impl FnOnce(&Streamer)) {
    work(&Streamer(()));
    // SAFETY: no preconditions.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

impl Streamer {
    /// # Safety
    /// Nothing may use the bytes of `to` until [`streaming`] returns.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub unsafe fn copy(&self, from: &[u8], to: &mut [u8]) {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};
        assert_eq!(to.len(), from.len());
        // SAFETY: any bytes are a vector, each load lies within `from`, and the caller waits for the fence.
        unsafe {
            let (head, vectors, tail) = to.align_to_mut::<__m128i>();
            if !head.is_empty() || !tail.is_empty() {
                head.copy_from_slice(&from[..head.len()]);
                tail.copy_from_slice(&from[from.len() - tail.len()..]);
            }
            let source = from[head.len()..].as_ptr().cast::<__m128i>();
            vectors.iter_mut().enumerate().for_each(|(at, to)| _mm_stream_si128(to, _mm_loadu_si128(source.add(at))));
        }
    }

    /// # Safety
    /// As on x86-64, though here it is a plain copy.
    #[cfg(not(target_arch = "x86_64"))]
    pub unsafe fn copy(&self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
    }
}

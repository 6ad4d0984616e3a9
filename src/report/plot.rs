//! Sweeps drawn as SVG.

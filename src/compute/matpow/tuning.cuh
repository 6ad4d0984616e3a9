// @generated from tuning.rs by src/device/build_ptx.py; do not edit.
#pragma once
#include "device/warp.cuh"

constexpr u32 FUSED_SIDE = 64;
constexpr u32 MMA_ROWS = 16;
constexpr u32 MMA_COLUMNS = 8;
constexpr u32 MMA_TERMS = 4;
constexpr u32 FUSED_PITCH = FUSED_SIDE + 4;
constexpr u32 FUSED_THREADS = 32 * FUSED_SIDE / MMA_ROWS;
constexpr u32 THREADS_A_SIDE = 16;
constexpr u32 TILED_THREADS = THREADS_A_SIDE * THREADS_A_SIDE;
constexpr u32 TILE_SIDE = 64;
constexpr u32 NORMALISED_ROWS = TILED_THREADS / 32;

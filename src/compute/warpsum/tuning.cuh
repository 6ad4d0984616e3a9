// @generated from tuning.rs by src/device/build_ptx.py; do not edit.
#pragma once
#include "device/warp.cuh"

constexpr u32 GROUP = 32;
constexpr u32 ROWS = 8;
constexpr u32 ROW_BYTES = 512;
constexpr u32 TILE_BYTES = ROWS * ROW_BYTES;
constexpr u32 WARPS = 8;
constexpr u32 THREADS = 32 * WARPS;
constexpr u32 FAN_IN = 128;
constexpr u32 WANTED_BLOCKS = 8192;

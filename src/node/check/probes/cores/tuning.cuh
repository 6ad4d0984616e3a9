// @generated from tuning.rs by src/device/build_ptx.py; do not edit.
#pragma once
#include "device/warp.cuh"

constexpr u32 THREADS = 256;
constexpr u32 WARPS = THREADS / 32;
constexpr u32 ANSWER_WORDS = 256;
struct Visit {
  u32 multiprocessor;
  u32 nanoseconds;
  u32 answers[WARPS * ANSWER_WORDS];
};
constexpr u32 FOLD_FACTOR = 0x9E3779B1;
constexpr u32 INTEGERS = 0;
constexpr u32 FLOATS = 1;
constexpr u32 DOUBLES = 2;
constexpr u32 HALVES = 3;
constexpr u32 SPECIAL_FUNCTIONS = 4;
constexpr u32 SHUFFLES = 5;
constexpr u32 SHARED_MEMORY = 6;
constexpr u32 ATOMICS = 7;
constexpr u32 F16 = 0;
constexpr u32 BF16 = 1;
constexpr u32 TF32 = 2;
constexpr u32 I8 = 3;
constexpr u32 F64 = 4;
constexpr u32 E4M3 = 5;
constexpr u32 E5M2 = 6;
constexpr u32 SIDE = 16;
constexpr u32 ROW_WORDS = 8;
constexpr u32 OPERAND_WORDS = SIDE * ROW_WORDS;
constexpr u32 WARP_TILES = 4;
constexpr u32 WARP_STEPS = 4;
constexpr u32 GROUP_TILES = 8;
constexpr u32 GROUP_STEPS = 8;

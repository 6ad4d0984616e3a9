// The reductions for keys of 64 bits, apart from the others so that the driver compiles only what is used.
#include "reduce.cuh"

KERNELS(u64)

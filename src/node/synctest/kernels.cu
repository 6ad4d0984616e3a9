// As near to empty as a kernel can be while leaving proof that it ran.
extern "C" __global__ void tick(unsigned long long *count) { atomicAdd(count, 1ull); }

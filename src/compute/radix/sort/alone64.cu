typedef unsigned long long Key;
#include "alone.cuh"

typedef unsigned long long Key;
#include "stable.cuh"

typedef unsigned long long Key;
#include "rounds.cuh"

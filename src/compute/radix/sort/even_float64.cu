typedef unsigned long long Key;
constexpr bool IS_FLOAT = true;
#include "even.cuh"

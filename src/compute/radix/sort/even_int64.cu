typedef unsigned long long Key;
constexpr bool IS_FLOAT = false;
#include "even.cuh"

typedef unsigned Key;
constexpr bool IS_FLOAT = true;
#include "even.cuh"

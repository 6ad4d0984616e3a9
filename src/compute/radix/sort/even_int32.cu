typedef unsigned Key;
constexpr bool IS_FLOAT = false;
#include "even.cuh"

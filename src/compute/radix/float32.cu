typedef unsigned Key;
constexpr bool IS_FLOAT = true;
#include "unstable.cuh"

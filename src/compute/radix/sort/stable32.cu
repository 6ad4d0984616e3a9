typedef unsigned Key;
#include "stable.cuh"

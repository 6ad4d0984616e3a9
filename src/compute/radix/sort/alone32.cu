typedef unsigned Key;
#include "alone.cuh"

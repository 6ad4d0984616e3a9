typedef unsigned Key;
#include "rounds.cuh"

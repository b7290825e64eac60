#pragma once
#if __has_include(<math.h>)
#include <math.h>
#endif
#if __has_include(<complex.h>)
#include <complex.h>
#endif

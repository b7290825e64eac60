#pragma once
#ifdef _M_ARM64
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif
#include <stddef.h>

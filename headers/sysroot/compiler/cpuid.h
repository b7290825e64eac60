#pragma once
#if !defined(__x86_64__) && !defined(_M_X64)
#error "this header is for x86 targets"
#endif

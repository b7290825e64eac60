#pragma once
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
#if defined(_WIN32) || defined(__APPLE__)
typedef double max_align_t;
#else
typedef struct { long long whole; long double real; } max_align_t;
#endif
#if __STDC_VERSION__ > 201710L
typedef __typeof__(nullptr) nullptr_t;
#endif
#undef NULL
#define NULL ((void*)0)
#define offsetof(type, member) __builtin_offsetof(type, member)

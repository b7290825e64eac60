/* The C library asks for parts of this header by defining __need_NAME. Other headers test the
   macros beside each type to learn whether it exists. */
#if !defined(__need_size_t) && !defined(__need_ptrdiff_t) && !defined(__need_wchar_t) && \
    !defined(__need_NULL) && !defined(__need_wint_t)
#define __need_size_t
#define __need_ptrdiff_t
#define __need_wchar_t
#define __need_NULL
#define _STDDEF_H
#define _STDDEF_H_
#define _ANSI_STDDEF_H
#undef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#ifndef _GCC_MAX_ALIGN_T
#define _GCC_MAX_ALIGN_T
#if defined(__APPLE__) && defined(__x86_64__)
typedef long double max_align_t;
#elif defined(_WIN32) || defined(__APPLE__)
typedef double max_align_t;
#else
typedef struct { long long whole; long double real; } max_align_t;
#endif
#endif
#if __STDC_VERSION__ > 201710L
typedef __typeof__(nullptr) nullptr_t;
#endif
#endif

#ifdef __need_size_t
typedef __SIZE_TYPE__ size_t;
#define _SIZE_T
#define _SIZE_T_
#define _SIZE_T_DECLARED
#define _SIZE_T_DEFINED
#define __DEFINED_size_t
#endif

#ifdef __need_ptrdiff_t
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define _PTRDIFF_T
#define _PTRDIFF_T_
#define _PTRDIFF_T_DECLARED
#define __DEFINED_ptrdiff_t
#endif

#ifdef __need_wchar_t
typedef __WCHAR_TYPE__ wchar_t;
#define _WCHAR_T
#define _WCHAR_T_
#define _WCHAR_T_DECLARED
#define _WCHAR_T_DEFINED
#define __DEFINED_wchar_t
#endif

#ifdef __need_wint_t
typedef __WINT_TYPE__ wint_t;
#define _WINT_T
#endif

#ifdef __need_NULL
#undef NULL
#define NULL ((void*)0)
#endif

#undef __need_size_t
#undef __need_ptrdiff_t
#undef __need_wchar_t
#undef __need_wint_t
#undef __need_NULL

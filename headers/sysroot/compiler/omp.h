#pragma once
#if defined(__clang__) || defined(_MSC_VER)
typedef struct { void *lock; } omp_lock_t;
typedef struct { void *lock; } omp_nest_lock_t;
#elif defined(__linux__)
typedef struct { _Alignas(4) unsigned char lock[4]; } omp_lock_t;
typedef struct { _Alignas(void *) unsigned char lock[8 + sizeof(void *)]; } omp_nest_lock_t;
#endif
typedef enum omp_sched_t {
  omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto,
  omp_sched_monotonic = 0x80000000U
} omp_sched_t;
typedef enum omp_proc_bind_t {
  omp_proc_bind_false, omp_proc_bind_true, omp_proc_bind_primary, omp_proc_bind_master = 2,
  omp_proc_bind_close, omp_proc_bind_spread
} omp_proc_bind_t;
typedef __UINTPTR_TYPE__ omp_uintptr_t;

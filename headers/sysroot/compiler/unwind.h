#pragma once
typedef __UINTPTR_TYPE__ _Unwind_Word, _Unwind_Ptr;
typedef __INTPTR_TYPE__ _Unwind_Sword;
typedef int _Unwind_Action;
struct _Unwind_Context;
/* Arm's 32-bit ABI has codes and an exception record of its own. */
#ifndef __arm__
typedef __UINT64_TYPE__ _Unwind_Exception_Class;
typedef enum {
  _URC_NO_REASON, _URC_FOREIGN_EXCEPTION_CAUGHT, _URC_FATAL_PHASE2_ERROR, _URC_FATAL_PHASE1_ERROR,
  _URC_NORMAL_STOP, _URC_END_OF_STACK, _URC_HANDLER_FOUND, _URC_INSTALL_CONTEXT,
  _URC_CONTINUE_UNWIND
} _Unwind_Reason_Code;
struct _Unwind_Exception;
typedef void (*_Unwind_Exception_Cleanup_Fn)(_Unwind_Reason_Code, struct _Unwind_Exception *);
#ifndef _WIN32
struct __attribute__((__aligned__)) _Unwind_Exception {
  _Unwind_Exception_Class exception_class;
  _Unwind_Exception_Cleanup_Fn exception_cleanup;
  _Unwind_Word private_1, private_2;
};
#endif
#else
typedef enum {
  _URC_OK, _URC_FOREIGN_EXCEPTION_CAUGHT, _URC_END_OF_STACK = 5, _URC_HANDLER_FOUND,
  _URC_INSTALL_CONTEXT, _URC_CONTINUE_UNWIND, _URC_FAILURE
} _Unwind_Reason_Code;
#define _URC_NO_REASON _URC_OK
#endif
typedef _Unwind_Reason_Code (*_Unwind_Trace_Fn)(struct _Unwind_Context *, void *);

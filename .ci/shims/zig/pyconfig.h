// As much of another system's pyconfig.h as Python's headers need.
#pragma once

#define SIZEOF_INT 4
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG 8
#define SIZEOF_SIZE_T 8
#define SIZEOF_VOID_P 8
#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
#define ALIGNOF_LONG __SIZEOF_LONG__
#define ALIGNOF_SIZE_T 8
#define HAVE_SSIZE_T 1
#define HAVE_WCHAR_H 1

#if defined(_WIN32)
#define MS_WINDOWS
#define NT_THREADS
#define HAVE_DECLSPEC_DLL
#define Py_ENABLE_SHARED 1
#else
#define HAVE_PTHREAD_H 1
#define HAVE_UNISTD_H 1
#endif

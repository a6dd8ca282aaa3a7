/* Stand-ins for the entry points of libcuda and libcublas that keel calls by ctypes, with their true prototypes.
   The cuBLAS ones pass their arguments to fake_cublas.py, each widened to 64 bits. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int started;

int cuInit(unsigned flags) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  started = !visible ? 2 : visible[0] != '0' && visible[0] != '1' ? 0 : visible[1] == ',' ? 2 : 1;
  return flags ? 1 : started ? 0 : 100;
}

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = started, started ? 0 : 3; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, ordinal < started ? 0 : 101; }
int cuDeviceGetName(char* name, int length, int device) { return snprintf(name, length, "Emulated GPU"), 0; }

int (*forward)(const char* name, const int64_t* arguments, int count);

#define P (int64_t)
#define FORWARD(name, ...) \
  const int64_t all[] = {__VA_ARGS__}; \
  return forward(name, all, sizeof all / sizeof *all);

int cublasCreate_v2(void** handle) { FORWARD("create", P handle) }
int cublasSetStream_v2(void* handle, void* stream) { FORWARD("set_stream", P handle, P stream) }
int cublasSetWorkspace_v2(void* handle, void* at, size_t bytes) { FORWARD("set_workspace", P handle, P at, bytes) }
int cublasSetMathMode(void* handle, int mode) { FORWARD("set_math_mode", P handle, mode) }

const char* cublasGetStatusName(int status) {
  return status == 3 ? "CUBLAS_STATUS_ALLOC_FAILED" : "CUBLAS_STATUS_INVALID_VALUE";
}

#define GEMMS(suffix, Size) \
  int cublasGemmEx##suffix(void* handle, int ta, int tb, Size m, Size n, Size k, const void* alpha, const void* a, \
      int a_type, Size lda, const void* b, int b_type, Size ldb, const void* beta, void* c, int c_type, Size ldc, \
      int compute, int algorithm) { \
    FORWARD("gemm", P handle, ta, tb, m, n, k, 1, P alpha, P beta, compute, algorithm, \
        P a, a_type, lda, 0, P b, b_type, ldb, 0, P c, c_type, ldc, 0) \
  } \
  int cublasGemmStridedBatchedEx##suffix(void* handle, int ta, int tb, Size m, Size n, Size k, const void* alpha, \
      const void* a, int a_type, Size lda, long long a_stride, const void* b, int b_type, Size ldb, \
      long long b_stride, const void* beta, void* c, int c_type, Size ldc, long long c_stride, Size batch, \
      int compute, int algorithm) { \
    FORWARD("gemm", P handle, ta, tb, m, n, k, batch, P alpha, P beta, compute, algorithm, \
        P a, a_type, lda, a_stride, P b, b_type, ldb, b_stride, P c, c_type, ldc, c_stride) \
  }

GEMMS(, int)
GEMMS(_64, int64_t)

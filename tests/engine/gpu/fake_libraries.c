/* Stand-ins for the entry points of libcuda and libcublas that keel calls by ctypes, with their true prototypes.
   The cuBLAS ones pass their arguments to fake_cublas.py, each widened to 64 bits. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int started;

int cuInit(unsigned flags) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  started = !visible ? 2 : visible[0] != '0' && visible[0] != '1' ? 0 : visible[1] == ',' ? 2 : 1;
  return flags ? 1 : started ? 0 : 100;
}

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = started, started ? 0 : 3; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, ordinal < 2 ? 0 : 101; }
int cuDeviceGetName(char* name, int length, int device) { return snprintf(name, length, "Emulated GPU"), 0; }

#ifndef WITH_HEADERS
typedef struct { char bytes[16]; } CUuuid;
#endif

/* The same for one card, whichever number a process knows it by. */
int cuDeviceGetUuid(CUuuid* uuid, int device) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  *uuid = (CUuuid){{0, visible && strlen(visible) > 2u * device ? visible[2 * device] : '0' + device}};
  return 0;
}

#ifndef WITH_HEADERS
typedef void *cublasHandle_t, *cudaStream_t;
typedef int cublasStatus_t, cublasMath_t, cublasOperation_t, cublasComputeType_t, cublasGemmAlgo_t, cudaDataType;
#endif

int (*forward)(const char* name, const int64_t* arguments, int count);

#define P (int64_t)
#define FORWARD(name, ...) \
  const int64_t all[] = {__VA_ARGS__}; \
  return forward(name, all, sizeof all / sizeof *all);

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) { FORWARD("create", P handle) }
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  FORWARD("set_stream", P handle, P stream)
}
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* at, size_t bytes) {
  FORWARD("set_workspace", P handle, P at, bytes)
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) { FORWARD("set_math_mode", P handle, mode) }

const char* cublasGetStatusName(cublasStatus_t status) {
  return status == 3 ? "CUBLAS_STATUS_ALLOC_FAILED" : "CUBLAS_STATUS_INVALID_VALUE";
}

#define GEMM_HEAD(Size) \
  cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb, Size m, Size n, Size k, const void* alpha
#define GEMM_TAIL cublasComputeType_t compute, cublasGemmAlgo_t algorithm

#define GEMMS(suffix, Size) \
  cublasStatus_t cublasGemmEx##suffix(GEMM_HEAD(Size), const void* a, cudaDataType a_type, Size lda, \
      const void* b, cudaDataType b_type, Size ldb, const void* beta, void* c, cudaDataType c_type, Size ldc, \
      GEMM_TAIL) { \
    FORWARD("gemm", P handle, ta, tb, m, n, k, 1, P alpha, P beta, compute, algorithm, \
        P a, a_type, lda, 0, P b, b_type, ldb, 0, P c, c_type, ldc, 0) \
  } \
  cublasStatus_t cublasGemmStridedBatchedEx##suffix(GEMM_HEAD(Size), \
      const void* a, cudaDataType a_type, Size lda, long long a_stride, \
      const void* b, cudaDataType b_type, Size ldb, long long b_stride, \
      const void* beta, void* c, cudaDataType c_type, Size ldc, long long c_stride, Size batch, GEMM_TAIL) { \
    FORWARD("gemm", P handle, ta, tb, m, n, k, batch, P alpha, P beta, compute, algorithm, \
        P a, a_type, lda, a_stride, P b, b_type, ldb, b_stride, P c, c_type, ldc, c_stride) \
  }

GEMMS(, int)
GEMMS(_64, int64_t)

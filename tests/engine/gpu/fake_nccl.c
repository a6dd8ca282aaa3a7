/* Stand-ins for the entry points of NCCL that keel calls, with their true prototypes. They pass their arguments to
   fake_nccl.py, each widened to 64 bits. */

#include <stddef.h>
#include <stdint.h>

#ifndef WITH_HEADERS
typedef void *ncclComm_t, *cudaStream_t;
typedef int ncclResult_t, ncclDataType_t, ncclRedOp_t;
typedef struct { char internal[128]; } ncclUniqueId;
#endif

int (*forward)(const char* name, const int64_t* arguments, int count);
char last_error[512];

#define P (int64_t)
#define FORWARD(name, ...) \
  const int64_t all[] = {__VA_ARGS__}; \
  return forward(name, all, sizeof all / sizeof *all);
#define QUEUE ncclComm_t comm, cudaStream_t stream

ncclResult_t ncclGetVersion(int* version) { return *version = 0, 0; }
const char* ncclGetErrorString(ncclResult_t result) { return result == 6 ? "remote process exited" : "invalid usage"; }
const char* ncclGetLastError(ncclComm_t comm) { return last_error; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) { FORWARD("unique_id", P id) }
ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  FORWARD("join", P comm, size, P &id, rank)
}
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* status) { FORWARD("status", P comm, P status) }
ncclResult_t ncclCommDestroy(ncclComm_t comm) { FORWARD("destroy", P comm) }
ncclResult_t ncclCommAbort(ncclComm_t comm) { FORWARD("abort", P comm) }
ncclResult_t ncclGroupStart(void) { return forward("start_group", 0, 0); }
ncclResult_t ncclGroupEnd(void) { return forward("end_group", 0, 0); }

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t op, QUEUE) {
  FORWARD("all_reduce", P from, P to, count, type, op, P comm, P stream)
}
ncclResult_t ncclReduceScatter(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t op, QUEUE) {
  FORWARD("reduce_scatter", P from, P to, count, type, op, P comm, P stream)
}
ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type, QUEUE) {
  FORWARD("all_gather", P from, P to, count, type, P comm, P stream)
}
ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, QUEUE) {
  FORWARD("send", P from, count, type, peer, P comm, P stream)
}
ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, QUEUE) {
  FORWARD("receive", P to, count, type, peer, P comm, P stream)
}
